"""The mean distance to the nearest points: the one search behind the distance measures."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..parallel.blas import one_blas_thread
from .mahalanobis import product, squared_lengths

GROUP_CELLS = 192
"""Smaller groups have fewer candidates, but cost more to find them for."""
HALVINGS = 2
"""Between one filtering and the next. One alone drops too few points to pay."""
POINTS_AT_ONCE = 4096
DISTANCES_AT_ONCE = 80_000
"""So many fit in the cache."""
STRIP_POINTS = 16
"""So many columns of the matrix of all pairwise distances fit in the cache."""
FARTHEST = 1e15
"""Coordinates are held within it, so that squared distances fit in float32."""
ROUNDING = 1e-14
"""The share of a squared length that float64 rounding can add to a squared distance."""


class Neighbours:
    """An exact search among (axes, points) coordinates.

    The cells that are asked about are split into ever smaller groups of similar ones. Each group
    drops the points that cannot be among the nearest of any of its cells, as in the filtering
    algorithm of Kanungo et al. (2002). The distances to the rest are one matrix product:

        |q - x|^2 = (-2 q, 1, |q|^2) . (x, |x|^2, 1)

    >>> Neighbours(np.array([[0.0, 1, 5]])).mean_distance(np.array([[0.0, 9]]), 2).tolist()
    [0.5, 6.0]
    """

    def __init__(self, points: Floats, heartbeat: Callable[[], None] = lambda: None) -> None:
        self._heartbeat = heartbeat
        # Turning changes no distance, and boxes fit correlated cells best on the principal axes.
        self._turn = np.linalg.eigh(np.einsum("ic,jc->ij", points, points))[1].T
        # A row for each point, since gathering candidates is most of the work.
        self._points = np.ones((points.shape[1], len(points) + 2))
        self._points[:, :-2] = product(self._turn, points).T
        self._points[:, -2] = squared_lengths(points)

    def mean_distance(self, cells: Floats, count: int = 1) -> Floats:
        """For (axes, cells) coordinates, the mean distance to the `count` nearest points."""
        cells = product(self._turn, cells.clip(-FARTHEST, FARTHEST))
        distances = np.zeros(cells.shape[1], np.float32)
        if not cells.size:
            return distances
        groups: list[tuple[Ints, Ints]] = [
            (np.arange(cells.shape[1]), np.arange(len(self._points)))
        ]
        with one_blas_thread:
            while groups:
                self._heartbeat()
                members, candidates = groups.pop()
                group = cells.take(members, axis=1)
                if len(candidates) > 2 * count + GROUP_CELLS / 4:
                    candidates = self._filter(group, candidates, count)
                if len(members) <= GROUP_CELLS:
                    distances[members] = self._measure(group, candidates, count)
                else:
                    groups += [(members[part], candidates) for part in _split(group, HALVINGS)]
        return distances

    def _filter(self, group: Floats, candidates: Ints, count: int) -> Ints:
        """The candidates that may be among the nearest of some cell q in the group's box.

        With c the box's centre, h its half-widths and y any fixed point, |q - x|^2 - |q - y|^2 is
        within 2 h . |x - y| of |c - x|^2 - |c - y|^2. So x is out if its lower bound is above the
        upper bounds of `count` others. The bounds are tightest if y lies among the nearest.
        """
        # Some builds of QGIS have a numpy with no BLAS, but scipy always has one.
        from scipy.linalg.blas import dgemv

        low, high = group.min(axis=1), group.max(axis=1)
        from_centre = np.append(-(low + high), [1, 0])
        widths = np.append((high - low) * (1 + 1e-9), [0, 0])
        step = -(-len(candidates) // POINTS_AT_ONCE)
        some, near = self._points.take(candidates[::step], axis=0), (count - 1) // step
        order = np.argpartition(dgemv(1, some.T, from_centre, trans=1), near)
        fixed = some[order[: near + 1]].mean(axis=0)
        bounds = []
        for points in [some] if step == 1 else self._runs(candidates):
            middle = dgemv(1, points.T, from_centre, trans=1)
            points -= fixed
            bounds.append((middle, dgemv(1, np.abs(points, out=points).T, widths, trans=1)))
        middle, slack = map(np.concatenate, zip(*bounds))
        return candidates[middle - slack <= np.partition(middle + slack, count - 1)[count - 1]]

    def _measure(self, group: Floats, candidates: Ints, count: int) -> Floats:
        from scipy.linalg.blas import dgemm

        lengths = squared_lengths(group)
        cells = np.asfortranarray(
            np.vstack([-2 * group, np.ones(len(lengths)), lengths * (1 - ROUNDING)])
        )
        nearest = []
        for points in self._runs(candidates):
            step = DISTANCES_AT_ONCE // len(points)
            parts = (cells[:, start : start + step] for start in range(0, len(lengths), step))
            nearest.append(
                np.vstack([_least(dgemm(1, points.T, part, trans_a=1).T, count) for part in parts])
            )
        squares = _least(np.hstack(nearest), count)
        return np.sqrt(np.maximum(squares, 0)).mean(axis=1)

    def _runs(self, candidates: Ints) -> Iterator[Floats]:
        for start in range(0, len(candidates), POINTS_AT_ONCE):
            yield self._points.take(candidates[start : start + POINTS_AT_ONCE], axis=0)


def mean_pairwise_distance(points: Floats, heartbeat: Callable[[], None] = lambda: None) -> float:
    """The mean distance between two different ones of the (axes, points) coordinates.

    >>> mean_pairwise_distance(np.array([[0.0, 1, 6]]))
    4.0
    """
    from scipy.linalg.blas import dgemm

    count, lengths = points.shape[1], squared_lengths(points)
    left = np.asfortranarray(np.vstack([points, lengths, np.ones(count)]))
    right = np.asfortranarray(np.vstack([-2 * points, np.ones(count), lengths]))
    total = 0.0
    with one_blas_thread:
        for start in range(0, count, STRIP_POINTS):
            heartbeat()
            squares = dgemm(1, left[:, start:], right[:, start : start + STRIP_POINTS], trans_a=1)
            strip = np.sqrt(np.abs(squares, out=squares), out=squares)
            # The matrix is symmetric, so what lies below the diagonal block counts twice.
            total += 2 * strip.sum() - strip[:STRIP_POINTS].sum()
    return float(total / (count * (count - 1)))


def limit_copies(points: Floats, most: int) -> Floats:
    """(axes, points) without the copies of a point that cannot be among the `most` nearest.

    Equal points cannot be filtered apart, and a layer of whole numbers has thousands.

    >>> limit_copies(np.array([[3.0, 1, 3, 3]]), 2).tolist()
    [[3.0, 1.0, 3.0]]
    """
    # Sorting on any oblique axis brings equal points together.
    order = np.argsort(
        product(np.log(np.arange(len(points)) + 2.5)[None], points)[0], kind="stable"
    )
    surplus = np.ones(max(len(order) - most, 0), bool)
    for axis in points:
        ordered = axis.take(order)
        surplus &= ordered[most:] == ordered[:-most]
    return np.delete(points, order[most:][surplus], axis=1) if surplus.any() else points


def _least(rows: Floats, count: int) -> Floats:
    """The `count` least of each row, in any order."""
    if count == 1:
        return rows.min(axis=1, keepdims=True)
    rows = rows.astype(np.float32)
    if rows.shape[1] > count:
        # Positive floats sort as their bits do, and numpy 1 compares whole numbers faster.
        rows.view(np.int32).partition(count - 1, axis=1)
    return rows[:, :count].copy()


def _split(cells: Floats, times: int) -> list[Ints]:
    """Positions of the parts left by halving so many times, each time across the widest axis."""
    if not times or cells.shape[1] <= GROUP_CELLS:
        return [np.arange(cells.shape[1])]
    order = np.argpartition(cells[np.ptp(cells, axis=1).argmax()], cells.shape[1] // 2)
    halves = np.array_split(order, 2)
    return [half[part] for half in halves for part in _split(cells.take(half, axis=1), times - 1)]
