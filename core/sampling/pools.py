"""The cells that null sets are drawn from."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Ints, Numbers
from ..errors import NicheCheckError
from .cells import Cells, check_weights
from .samples import sample_cells

REDRAWS = 30


class Pool:
    """Cells to draw without replacement, equally or in proportion to their weights.

    The weights are the cells' own, unless others are given. Cells of weight 0 are left out. `size`
    is how many cells the pool has, if `cells` is only a sample of them.
    """

    def __init__(self, cells: Cells, weights: Numbers | None = None, size: int | None = None):
        weights = cells.weights if weights is None else weights
        if weights is not None:
            weights = np.asarray(weights)
            if weights.shape != cells.ids.shape:
                raise NicheCheckError(f"A pool of {len(cells)} cells has {weights.size} weights.")
            check_weights(weights)
            if not weights.all():
                cells, weights = cells.take(np.flatnonzero(weights)), weights[weights > 0]
        if not len(cells):
            raise NicheCheckError("A pool needs at least one cell with a weight above 0.")
        self.cells = cells
        self.size = size or len(cells)
        self.weights = weights
        self._cumulative = None if weights is None else np.cumsum(weights, dtype=np.float64)

    def take(self, positions: Ints) -> Pool:
        """Some of the cells, with their weights."""
        weights = None if self.weights is None else self.weights[positions]
        return Pool(self.cells.take(positions), weights)

    def even(self) -> Pool:
        """The pool with cells counting equally. In a weighted sample, heavy ones count less."""
        weights = None if self.weights is None else self.weights / self.cells.counted
        return Pool(replace(self.cells, weights=None), weights, self.size)

    def background(self, size: int, seed: int) -> Cells:
        """At most so many cells, with weights under which they stand for the pool.

        Whole-number weights stay, since they equal repeated rows. Others get a mean of 1, which is
        the weight of a presence that joins the background.
        """
        weights = self.weights
        if weights is not None and (weights % 1).any():
            weights = weights / weights.mean(dtype=float)
        return sample_cells(replace(self.cells, weights=weights), size, seed)

    def draw(self, rng: np.random.Generator, sets: int, like: Cells | int) -> Ints:
        """(sets, cells) ascending positions in the pool, as many per set as `like` has."""
        count = like if isinstance(like, int) else len(like)
        # Redrawing the repeats is the same as drawing one cell at a time from those left.
        drawn = np.zeros((sets, count), np.intp)
        repeated = np.ones(drawn.shape, bool)
        for _ in range(REDRAWS):
            drawn[repeated] = self._with_replacement(rng, int(repeated.sum()))
            drawn.sort(axis=1)
            repeated = np.diff(drawn, axis=1, prepend=-1) == 0
            if not repeated.any():
                break
        for row in np.flatnonzero(repeated.any(axis=1)):
            left = np.ones(len(self.cells)) * (1 if self.weights is None else self.weights)
            left[drawn[row]] = 0
            missing = int(repeated[row].sum())
            drawn[row, repeated[row]] = rng.choice(len(left), missing, False, left / left.sum())
            drawn[row].sort()
        return drawn

    def _with_replacement(self, rng: np.random.Generator, count: int) -> Ints:
        if self._cumulative is None:
            return rng.integers(len(self.cells), size=count)
        return self._cumulative.searchsorted(rng.random(count) * self._cumulative[-1])
