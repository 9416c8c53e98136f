"""Threshold features: a step at each of the jar's knots."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from . import rules
from .family import Shapes, Weights
from .intervals import Intervals, accumulate, group_leaders, midpoints, tally
from .sparse import rows_matrix


class Thresholds:
    """The `Family` of steps in the plain terms' columns."""

    def __init__(self, plain: Floats) -> None:
        predictors, cells = plain.shape
        self._plain = plain
        self._intervals = Intervals([midpoints(column) for column in plain])
        knots = self._intervals.knots
        self.shapes = Shapes.of(np.arange(predictors), knots, 0.0, step=True)
        self._by_interval = rows_matrix(
            np.repeat(np.arange(cells), predictors),
            self._intervals.find(plain).T.ravel(),
            np.ones(plain.size, np.float32),
            (cells, knots.size),
        ).T

    def targets(self, cells: Floats, ranges: Floats, multiplier: float) -> tuple[Floats, Floats]:
        count = cells.shape[2]
        share = _above(tally(self.locate(cells), np.ones(1), self._intervals.knots.shape)) / count
        deviation = rules.sample_deviation(share, share, count)
        penalty = rules.penalty(rules.THRESHOLD, deviation, count, multiplier)
        # A step exists only where it has presences on both sides.
        return share, np.where((share > 0) & (share < 1), penalty, np.inf)

    def scores(self, weights: Weights) -> Floats:
        steps, which = np.unique(weights.feature, return_inverse=True)
        shapes = self.shapes.take(steps)
        values = (self._plain[shapes.column] > shapes.knot[:, None]).astype(np.float32)
        return rows_matrix(weights.owner, which, weights.value, (weights.sets, len(steps))) @ values

    def locate(self, cells: Floats) -> Floats:
        return self._intervals.find(cells[:, : len(self._plain)])

    def sums(self, mass: Floats, located: Floats, added_mass: Floats) -> Floats:
        table = tally(located, added_mass[:, None, :], self._intervals.knots.shape)
        table += (self._by_interval @ mass.T).reshape(*table.shape[:2], -1)
        return _above(table)

    def leaders(self, merit: Floats) -> Ints:
        return group_leaders(merit, len(self._plain))


def _above(table: Floats) -> Floats:
    """From a table of sums by interval to the (features, sets) total above each knot."""
    running = accumulate(table.astype(np.float64))
    return (running[-1] - running).astype(np.float32).reshape(-1, table.shape[2])
