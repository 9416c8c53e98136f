"""Cells sorted into the intervals between knots, for hinges and thresholds.

Tables here are (intervals, predictors, sets), so that every step works on long runs of memory.
"""

from __future__ import annotations

import math

import numpy as np

from ...arrays import Floats, Ints, count_below

BLOCK = 16


def midpoints(column: Floats) -> Floats:
    """The jar's knots: one between every two neighbouring distinct values.

    A constant gets one at its value, from which presences that join the background can depart.
    """
    distinct = np.unique(column)
    if len(distinct) == 1:
        return distinct
    middle = (distinct[:-1] + distinct[1:]) / 2
    return middle[(middle > distinct[:-1]) & (middle < distinct[1:])]


class Intervals:
    """Each predictor's knots, padded to one length. Interval i ends at knot i."""

    def __init__(self, knots: list[Floats]) -> None:
        count = (max(map(len, knots)) // BLOCK + 1) * BLOCK
        self.is_knot = np.arange(count)[:, None] < [len(row) for row in knots]
        self.knots = np.zeros(self.is_knot.shape)
        self.knots.T[self.is_knot.T] = np.concatenate(knots)
        self._sorted = np.where(self.is_knot, self.knots, np.inf).T.astype(np.float32, "C")

    def find(self, columns: Floats) -> Ints:
        """For (..., predictors, cells) values, their rows in a flattened table."""
        found = count_below(self._sorted, np.ascontiguousarray(columns))
        predictors = len(self._sorted)
        return found * predictors + np.arange(predictors)[:, None]


def tally(rows: Ints, weights: Floats, shape: tuple[int, ...]) -> Floats:
    """Sum weights into a (*shape, sets) table, by rows that have the sets on the first axis."""
    from scipy.sparse import csr_matrix

    sets, size = len(rows), math.prod(shape) * len(rows)
    positions = rows.reshape(sets, -1).astype(np.int32)
    positions *= sets
    positions += np.arange(sets, dtype=np.int32)[:, None]
    flat = np.broadcast_to(weights, rows.shape).ravel()
    # Unlike np.bincount, this keeps the weights' precision and lets the other threads run.
    entries = csr_matrix((flat, positions.ravel(), [0, len(flat)]), shape=(1, size))
    return entries.toarray().astype(np.float32, copy=False).reshape(*shape, sets)


def accumulate(table: Floats) -> Floats:
    """Running sums down the first axis, in place: first of the pairs of rows, then of the rest.

    It is far faster than np.cumsum, which goes down one column at a time.

    >>> accumulate(np.arange(1, 8)).tolist()
    [1, 3, 6, 10, 15, 21, 28]
    """
    if len(table) > 1:
        odd, even = table[1::2], table[2::2]
        odd += table[:-1:2]
        even += accumulate(odd)[: len(even)]
    return table


def best_of_groups(table: Floats, groups: int) -> Ints:
    """The row of each group's highest entry, in a flattened (intervals, groups, sets) table.

    The best block is found first, because np.argmax is slow down a first axis and np.max is not.
    """
    sets = table.shape[1]
    blocks = table.reshape(-1, BLOCK, groups * sets)
    block = blocks.max(axis=1).argmax(axis=0)
    within = blocks[block, :, np.arange(groups * sets)].argmax(axis=1)
    return (block * BLOCK + within).reshape(groups, sets) * groups + np.arange(groups)[:, None]
