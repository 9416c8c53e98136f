"""Cells sorted into the intervals between knots, for hinges and thresholds.

Tables here are (intervals, predictors, sets), so that every step works on long runs of memory.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints

BLOCK = 16


def midpoints(column: Floats) -> Floats:
    """The jar's knots: one between every two neighbouring distinct values."""
    distinct = np.unique(column)
    middle = (distinct[:-1] + distinct[1:]) / 2
    return middle[(middle > distinct[:-1]) & (middle < distinct[1:])]


class Intervals:
    """Each predictor's knots, padded to one length. Interval i ends at knot i."""

    def __init__(self, knots: list[Floats]) -> None:
        self._knots = knots
        self.predictors = len(knots)
        self.count = (max(map(len, knots)) // BLOCK + 1) * BLOCK
        self.is_knot = np.arange(self.count)[:, None] < [len(own) for own in knots]
        self.knots = np.zeros(self.is_knot.shape)
        self.knots.T[self.is_knot.T] = np.concatenate(knots)

    def find(self, columns: Floats) -> Ints:
        """For (..., predictors, cells) values, their rows in a flattened table."""
        found = [own.searchsorted(columns[..., i, :]) for i, own in enumerate(self._knots)]
        return np.stack(found, axis=-2) * self.predictors + np.arange(self.predictors)[:, None]

    def tally(self, rows: Ints, weights: Floats) -> Floats:
        """Sum weights into a table, by their (sets, predictors, cells) rows."""
        sets = len(rows)
        positions = rows * sets + np.arange(sets)[:, None, None]
        flat = np.broadcast_to(weights, rows.shape).ravel()
        table = np.bincount(positions.ravel(), flat, self.knots.size * sets)
        return table.astype(np.float64, copy=False).reshape(*self.knots.shape, sets)


def accumulate(table: Floats) -> Floats:
    """Running sums down the first axis, in place. Blocks make it far faster than np.cumsum."""
    blocks = table.reshape(-1, BLOCK, *table.shape[1:])
    for row in range(1, BLOCK):
        blocks[:, row] += blocks[:, row - 1]
    blocks[1:] += np.cumsum(blocks[:-1, -1:], axis=0)
    return table
