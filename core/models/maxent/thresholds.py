"""Threshold features: a step at each of the jar's knots."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from . import rules
from .basis import Basis, Coefficients
from .intervals import Intervals, accumulate, highest_peaks, midpoints, tally
from .sparse import rows_matrix


class Thresholds:
    """The `Family` of steps in the plain terms' columns."""

    def __init__(self, plain: Floats) -> None:
        predictors, cells = plain.shape
        self._plain = plain
        self._intervals = Intervals([midpoints(column) for column in plain])
        knots = self._intervals.knots
        self.basis = Basis.of(np.arange(predictors), knots, 0.0, step=True)
        self._by_interval = rows_matrix(
            np.repeat(np.arange(cells), predictors),
            self._intervals.find(plain).T.ravel(),
            np.ones(plain.size, np.float32),
            (cells, knots.size),
        ).T

    def means_and_penalties(self, cells: Floats, ranges: Floats) -> tuple[Floats, Floats]:
        count = cells.shape[2]
        share = _above(tally(self.locate(cells), np.ones(1), self._intervals.knots.shape)) / count
        deviation = rules.sample_deviation(share, share, count)
        penalty = rules.penalty(rules.THRESHOLD, deviation, count)
        # A step exists only where it has presences on both sides.
        return share, np.where((share > 0) & (share < 1), penalty, np.inf)

    def scores(self, coefficients: Coefficients) -> Floats:
        steps, which = np.unique(coefficients.feature, return_inverse=True)
        basis = self.basis.take(steps)
        values = (self._plain[basis.column] > basis.knot[:, None]).astype(np.float32)
        return (
            rows_matrix(
                coefficients.set_index, which, coefficients.value, (coefficients.sets, len(steps))
            )
            @ values
        )

    def locate(self, cells: Floats) -> Ints:
        return self._intervals.find(cells[:, : len(self._plain)])

    def weighted_sums(self, density: Floats, located: Ints, added_density: Floats) -> Floats:
        table = tally(located, added_density[:, None, :], self._intervals.knots.shape)
        table += (self._by_interval @ density.T).reshape(*table.shape[:2], -1)
        return _above(table)

    def candidates(self, gradient_ratio: Floats) -> Ints:
        return highest_peaks(gradient_ratio, len(self._plain))


def _above(table: Floats) -> Floats:
    """From a table of sums by interval to the (features, sets) total above each knot."""
    running = accumulate(table.astype(np.float64))
    return (running[-1] - running).astype(np.float32).reshape(-1, table.shape[2])
