"""The range of each column over the cells that count in each fit."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints, pick

FIRST_STEP = 4


class Ranges:
    """For (columns, background cells) values."""

    def __init__(self, columns: Floats) -> None:
        self.columns = columns
        self._whole = np.stack([columns.min(axis=1), columns.max(axis=1)])[:, None]

    def over(self, weights: Floats, presences: Floats) -> Floats:
        """(2, sets, columns) lowest and highest values of the presences and weighted cells.

        `weights` is (sets, background cells) or one row for all, and `presences` is
        (sets, columns, cells).

        >>> ranges = Ranges(np.array([[1.0, 2, 3, 4]]))
        >>> ranges.over(np.array([[0, 1, 1, 0]]), np.array([[[3.5]]])).ravel().tolist()
        [2.0, 3.5]
        """
        lowest, highest = self._whole
        if not weights.all():
            lowest = self._first_with_weight(self._order, weights, np.inf)
            highest = self._first_with_weight(self._order[:, ::-1], weights, -np.inf)
        lowest = np.minimum(lowest, presences.min(axis=2))
        return np.stack([lowest, np.maximum(highest, presences.max(axis=2))])

    @cached_property
    def _order(self) -> Ints:
        return np.array([column.argsort().astype(np.int32) for column in self.columns])

    def _first_with_weight(self, order: Ints, weights: Floats, otherwise: float) -> Floats:
        """Walk along each column's order in growing steps, since most walks end at once."""
        found = np.full((len(weights), len(order)), otherwise, self.columns.dtype)
        sets, columns = np.indices(found.shape).reshape(2, -1)
        start, step = 0, FIRST_STEP
        while len(sets) and start < order.shape[1]:
            cells = order[columns, start : start + step].astype(np.intp)
            counts = pick(weights, sets, cells) > 0
            ended = counts.any(axis=1)
            first = cells[ended, counts[ended].argmax(axis=1)]
            found[sets[ended], columns[ended]] = self.columns[columns[ended], first]
            sets, columns, start, step = sets[~ended], columns[~ended], start + step, 4 * step
        return found
