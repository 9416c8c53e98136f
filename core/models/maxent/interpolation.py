"""Linear interpolation between the knots of each predictor, and its transpose.

Between nodes a and b, a cell at x has the shares (b - x) / (b - a) and (x - a) / (b - a). The
transpose gives the cell's density to the nodes in the same shares. The square x^2 is its own
interpolation less the quadratic correction (x - a)(b - x), which is carried as a third share.

Tables here are (nodes + 1, predictors, sets), and the last row belongs to the correction.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from .intervals import Intervals, tally
from .sparse import rows_matrix

FEW_VALUES = 0.3
"""With fewer distinct values per cell than this, it pays to interpolate each value only once."""

CELLS_AT_ONCE = 2400
"""Scores are turned from cells by sets to sets by cells in such runs, which stay in the cache."""

RUN = 512
"""A common value's cells are summed in runs of about so many, or float32 sums would drift."""

MARGIN = 0.1
"""Presences can lie beyond the background. A narrow last interval would give them huge shares."""


class Interpolation:
    """The nodes of a predictor are its knots, and one beyond each end of its range."""

    def __init__(self, plain: Floats, knots: list[Floats]) -> None:
        from scipy import sparse

        self._intervals = intervals = Intervals(knots)
        first, last = plain.min(axis=1) - MARGIN, plain.max(axis=1) + MARGIN
        others = np.where(intervals.is_knot, intervals.knots, last)
        self.nodes = np.vstack([first, others]).astype(np.float32)
        self.shape = (len(self.nodes) + 1, len(plain))
        rows, shares = self.shares_of(plain)
        factors = map(
            self._factors, plain, rows.swapaxes(0, 1) // len(plain), shares.swapaxes(0, 1)
        )
        outer, inner = zip(*factors)
        by_node = np.arange(np.prod(self.shape)).reshape(self.shape[::-1]).T.ravel()
        outer, inner = sparse.hstack(outer).tocsr(), sparse.block_diag(inner, "csc")
        self._cells = plain.shape[1]
        runs = [slice(at, at + CELLS_AT_ONCE) for at in range(0, self._cells, CELLS_AT_ONCE)]
        self._to_cells = [(run, outer[run]) for run in runs], inner
        # By columns: then no step of a product waits for the sum of the step before it.
        self._to_nodes = outer.T.tocsc(), inner[:, by_node].T.tocsc()

    def shares_of(self, values: Floats) -> tuple[Ints, Floats]:
        """For (..., predictors, cells) values, three rows of a flat table, and their shares.

        A new axis before the predictors has the node below, the node above and the correction.
        """
        count, predictors = self.nodes.shape
        below = self._intervals.find(values)
        above = below + predictors
        lower, upper = values - self.nodes.take(below), self.nodes.take(above) - values
        correction = np.broadcast_to(
            count * predictors + np.arange(predictors)[:, None], below.shape
        )
        gap = lower + upper
        shares = [upper / gap, lower / gap, lower * upper]
        return np.stack([below, above, correction], axis=-3), np.stack(shares, axis=-3)

    def to_cells(self, heights: Floats) -> Floats:
        """(sets, cells) sums over predictors, from (predictors, sets, nodes + 1) heights."""
        outer, inner = self._to_cells
        at_values = inner @ heights.swapaxes(1, 2).reshape(-1, heights.shape[1])
        sums = np.empty((heights.shape[1], self._cells), np.float32)
        for run, part in outer:
            sums[:, run] = (part @ at_values).T
        return sums

    def background_to_nodes(self, density: Floats) -> Floats:
        """The table of a (sets, cells) density."""
        outer, inner = self._to_nodes
        return (inner @ (outer @ density.T)).reshape(*self.shape, -1)

    def to_nodes(self, rows: Ints, density: Floats) -> Floats:
        """The table of any cells' density, by rows that have the sets on the first axis."""
        return tally(rows, density, self.shape)

    def _factors(self, column: Floats, rows: Ints, shares: Floats) -> tuple[Any, Any]:
        """Two matrices whose product takes one predictor's part of a table to the cells."""
        from scipy import sparse

        cells, length = len(column), self.shape[0]
        interpolated = rows_matrix(
            np.repeat(np.arange(cells), 3), rows.T.ravel(), shares.T.ravel(), (cells, length)
        )
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        run = np.arange(cells, dtype=np.int64) * (counts[value] // RUN + 1) // cells
        _, first, which = np.unique(run * cells + value, return_index=True, return_inverse=True)
        if len(first) < FEW_VALUES * cells:
            return sparse.identity(len(first), np.float32, "csr")[which], interpolated[first]
        return interpolated, sparse.identity(length, np.float32)
