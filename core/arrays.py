"""Names for the array types in signatures, and a few operations that numpy lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.floating[Any]]
    Ints = NDArray[np.integer[Any]]
    Flags = NDArray[np.bool_]
    Numbers = NDArray[Any]
    """Of any of those types, as a raster may hold."""
else:
    # numpy 1.20 has no NDArray.
    Floats = Ints = Flags = Numbers = np.ndarray


def sum_products(subscripts: str, first: Floats, second: Floats) -> Floats:
    """np.einsum, for sums that may have no terms.

    There numpy multiplies whatever lies in memory by 0, which now and then gives NaN.

    >>> sum_products("f,fc->c", np.full(1, np.nan)[:0], np.full((1, 3), np.nan)[:0]).tolist()
    [0.0, 0.0, 0.0]
    """
    sums = np.einsum(subscripts, first, second)
    return sums if first.size and second.size else np.zeros_like(sums)


def row_sums(table: Floats) -> Floats:
    """Sums in two stages, which keep float32 accurate."""
    whole = table.shape[1] // 128 * 128
    stages = np.einsum("sbc->sb", table[:, :whole].reshape(len(table), -1, 128))
    return stages.sum(axis=1, dtype=np.float64) + table[:, whole:].sum(axis=1, dtype=np.float64)


def count_below(rows: Floats, values: Floats, row_of: Ints | None = None) -> Ints:
    """For (..., rows, values), how many entries of each sorted row lie below each of its values.

    `row_of` gives each value's row, if they are not in rows themselves. One binary search serves
    all rows, since a call per row would keep the other threads waiting.

    >>> count_below(np.array([[1, 2, 3], [4, 5, 9]]), np.array([[0, 3], [9, 10]])).tolist()
    [[0, 2], [2, 3]]
    """
    count, length = rows.shape
    flat, start = rows.ravel(), (np.arange(count)[:, None] if row_of is None else row_of) * length
    position = np.broadcast_to(start, values.shape).copy()
    while length > 1:
        half = length // 2
        position += (flat[half - 1 :].take(position) < values) * half
        length -= half
    return position + (flat.take(position) < values) - start


def pick(array: Floats, rows: Ints, columns: Ints) -> Floats:
    """array[rows[:, None], columns], but sooner and with fewer turns at the interpreter lock.

    >>> pick(np.array([[1, 2, 3], [4, 5, 6]]).T, np.array([2, 0]), np.array([[1], [0]])).tolist()
    [[6], [1]]
    """
    if array.flags.fnc:
        return array.T.take(columns * len(array) + rows[:, None], mode="wrap")
    return array.take(columns + rows[:, None] * array.shape[1], mode="wrap")


def take_rows(array: Numbers, rows: Ints) -> Numbers:
    """array[rows], in the array's own memory order."""
    return array.T.take(rows, axis=-1).T if array.flags.fnc else array[rows]
