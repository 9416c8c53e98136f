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


def highest_peaks(table: Floats, groups: int, count: int = 1) -> Ints:
    """The rows of each group's highest local maxima, in a flat (intervals, groups, sets) table.

    They are sought among blocks first, because np.argmax is slow down a first axis and np.max is
    not. A group with too few peaks gives other rows, and never one row twice.

    >>> table = np.interp(np.arange(80), [0, 20, 45, 70, 80], [0, 9, 0, 3, 0])
    >>> highest_peaks(table[:, None], 1, 2).tolist()
    [[20], [70]]
    """
    sets = table.shape[1]
    blocks, columns = table.reshape(-1, BLOCK, groups * sets), np.arange(groups * sets)
    heights = blocks.max(axis=1)
    rises = heights[1:] > heights[:-1]
    heights[1:] *= rises
    heights[:-1] *= ~rises
    rows = []
    for _ in range(min(count, len(blocks))):
        block = heights.argmax(axis=0)
        heights[block, columns] = -1
        rows.append(block * BLOCK + blocks[block, :, columns].argmax(axis=1))
    return (np.array(rows) * groups + columns // sets).reshape(-1, sets)
