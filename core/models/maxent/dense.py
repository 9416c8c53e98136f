"""Features that are terms as they stand: linear, quadratic, product and class features."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints, sum_products
from . import rules
from .family import Shapes, Weights
from .sparse import rows_matrix
from .terms import Terms

BLOCK = 512
"""Sums go through the background in blocks of so many cells, which stay in the nearest cache."""


class DenseFeatures:
    """The `Family` of a run of terms."""

    def __init__(self, terms: Terms, columns: Floats, letters: str, run: slice) -> None:
        self.shapes = Shapes.of(np.arange(len(columns))[run])
        self._run = run
        self._columns = columns[run]
        self._is_class = ~np.isnan(terms.code[run])
        self._unused = (terms.is_plain & ("l" not in letters) | (terms.scale == 0))[run]
        self._schedule = rules.polynomial_schedule(letters)

    def targets(self, cells: Floats, ranges: Floats, multiplier: float) -> tuple[Floats, Floats]:
        values, count = cells[:, self._run], cells.shape[2]
        lowest, highest = ranges[:, self._run]
        span = (highest - lowest).T
        span[:, self._is_class | self._unused] = 1
        mean = values.mean(axis=2, dtype=np.float64)
        square = np.einsum("stc,stc->st", values, values, dtype=np.float64) / count
        deviation = rules.sample_deviation(mean, square, count) / span

        penalty = span * rules.penalty(self._schedule, deviation, count, multiplier)
        penalty[:, self._unused] = np.inf
        share = mean[:, self._is_class]
        for_class = rules.penalty(rules.CLASS, deviation[:, self._is_class], count, multiplier)
        for_class[share == 0] = np.inf
        for_class[share == 1] = max(0.5 / count, rules.SMALLEST_PENALTY * multiplier)
        penalty[:, self._is_class] = for_class
        return mean.T, penalty.T

    def scores(self, weights: Weights) -> Floats:
        shape = (weights.sets, len(self._columns))
        return rows_matrix(weights.owner, weights.feature, weights.value, shape) @ self._columns

    def locate(self, cells: Floats) -> Floats:
        return cells[:, self._run]

    def sums(self, mass: Floats, located: Floats, added_mass: Floats) -> Floats:
        mass, sums = np.ascontiguousarray(mass), sum_products("sc,stc->st", added_mass, located)
        # Few sets gain little from the cache, and would spend their time on the calls.
        step = BLOCK * max(1, 64 // len(mass))
        for start in range(0, mass.shape[1], step):
            run = slice(start, start + step)
            sums += np.einsum("sc,tc->st", mass[:, run], self._columns[:, run])
        return sums.T

    def leaders(self, merit: Floats) -> Ints:
        return np.broadcast_to(np.arange(len(merit))[:, None], merit.shape)
