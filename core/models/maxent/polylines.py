"""A broken line through the knots of each predictor, and its values at the background cells.

A cell's value is a blend of the two nodes around it. The same shares, read backwards, pile the
cells' mass on the nodes. Tables here are (nodes + 1, predictors, sets): the last row belongs to
the sag, by which a parabola hangs below the broken line through it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from .intervals import Intervals, tally
from .sparse import rows_matrix

FEW_VALUES = 0.3
"""With fewer distinct values per cell than this, it pays to blend each value only once."""

RUN = 512
"""A common value's cells are summed in runs of about so many, or float32 sums would drift."""

MARGIN = 0.1
"""Presences can lie beyond the background. A narrow last interval would give them huge shares."""


class Polylines:
    """The nodes of a predictor are its knots, and one beyond each end of its range."""

    def __init__(self, plain: Floats, knots: list[Floats]) -> None:
        from scipy import sparse

        self._intervals = intervals = Intervals(knots)
        first, last = plain.min(axis=1) - MARGIN, plain.max(axis=1) + MARGIN
        others = np.where(intervals.is_knot, intervals.knots, last)
        self.nodes = np.vstack([first, others]).astype(np.float32)
        self.shape = (len(self.nodes) + 1, len(plain))
        rows, shares = self.blend(plain)
        own = map(self._factors, plain, rows.swapaxes(0, 1) // len(plain), shares.swapaxes(0, 1))
        outer, inner = zip(*own)
        by_node = np.arange(np.prod(self.shape)).reshape(self.shape[::-1]).T.ravel()
        outer, inner = sparse.hstack(outer), sparse.block_diag(inner, "csc")
        # All by columns: then no step of a product waits for the sum of the step before it.
        self._to_cells = outer.tocsc(), inner
        self._to_nodes = outer.T.tocsc(), inner[:, by_node].T.tocsc()

    def blend(self, values: Floats) -> tuple[Ints, Floats]:
        """For (..., predictors, cells) values, three rows of a flat table each, and their shares.

        They lie on a new axis before the predictors: the node below, the node above and the sag.
        """
        count, predictors = self.nodes.shape
        below = self._intervals.find(values)
        above = below + predictors
        lower, upper = values - self.nodes.take(below), self.nodes.take(above) - values
        sag = np.broadcast_to(count * predictors + np.arange(predictors)[:, None], below.shape)
        gap = lower + upper
        shares = [upper / gap, lower / gap, lower * upper]
        return np.stack([below, above, sag], axis=-3), np.stack(shares, axis=-3)

    def at_cells(self, heights: Floats) -> Floats:
        """(cells, sets) sums of the lines with these (predictors, sets, nodes + 1) heights."""
        outer, inner = self._to_cells
        return outer @ (inner @ heights.swapaxes(1, 2).reshape(-1, heights.shape[1]))

    def pile_background(self, mass: Floats) -> Floats:
        """The table of a (cells, sets) mass."""
        outer, inner = self._to_nodes
        return (inner @ (outer @ mass)).reshape(*self.shape, -1)

    def pile(self, rows: Ints, mass: Floats) -> Floats:
        """The table of any cells' mass, by rows that have the sets on the first axis."""
        return tally(rows, mass, self.shape)

    def _factors(self, column: Floats, rows: Ints, shares: Floats) -> tuple[Any, Any]:
        """Two matrices whose product takes one predictor's part of a table to the cells."""
        from scipy import sparse

        cells, length = len(column), self.shape[0]
        blends = rows_matrix(
            np.repeat(np.arange(cells), 3), rows.T.ravel(), shares.T.ravel(), (cells, length)
        )
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        run = np.arange(cells, dtype=np.int64) * (counts[value] // RUN + 1) // cells
        _, first, which = np.unique(run * cells + value, return_index=True, return_inverse=True)
        if len(first) < FEW_VALUES * cells:
            return sparse.identity(len(first), np.float32, "csr")[which], blends[first]
        return blends, sparse.identity(length, np.float32)
