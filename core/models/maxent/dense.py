"""Features that are terms as they stand: linear, quadratic, product and class features."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints, sum_products
from . import rules
from .basis import Basis, Coefficients
from .sparse import rows_matrix
from .terms import Terms

BLOCK = 512
"""Sums go through the background in blocks of so many cells, which stay in the nearest cache."""


class DenseFeatures:
    """The `Family` of a run of terms."""

    def __init__(self, terms: Terms, columns: Floats, letters: str, run: slice) -> None:
        self.basis = Basis.of(np.arange(len(columns))[run])
        self._run = run
        self._columns = columns[run]
        self._is_class = ~np.isnan(terms.code[run])
        self._unused = terms.is_plain[run] & ("l" not in letters)
        self._schedule = rules.polynomial_schedule(letters)

    def means_and_penalties(self, cells: Floats, ranges: Floats) -> tuple[Floats, Floats]:
        values, count = cells[:, self._run], cells.shape[2]
        lowest, highest = ranges[:, self._run]
        span = (highest - lowest).T
        span[:, self._is_class] = 1
        unused = self._unused | (span == 0)
        span[unused] = 1
        mean = values.mean(axis=2, dtype=np.float64)
        square = np.einsum("stc,stc->st", values, values, dtype=np.float64) / count
        deviation = rules.sample_deviation(mean, square, count) / span

        penalty = span * rules.penalty(self._schedule, deviation, count)
        penalty[unused] = np.inf
        share = mean[:, self._is_class]
        for_class = rules.penalty(rules.CLASS, deviation[:, self._is_class], count)
        penalty[:, self._is_class] = np.where(share > 0, for_class, np.inf)
        return mean.T, penalty.T

    def scores(self, coefficients: Coefficients) -> Floats:
        shape = (coefficients.sets, len(self._columns))
        return (
            rows_matrix(coefficients.set_index, coefficients.feature, coefficients.value, shape)
            @ self._columns
        )

    def locate(self, cells: Floats) -> Floats:
        return cells[:, self._run]

    def weighted_sums(self, density: Floats, located: Floats, added_density: Floats) -> Floats:
        sums = sum_products("sc,stc->st", added_density, located)
        # Few sets gain little from the cache, and would spend their time on the calls.
        step = BLOCK * max(1, 64 // len(density))
        for start in range(0, density.shape[1], step):
            run = slice(start, start + step)
            sums += np.einsum("sc,tc->st", density[:, run], self._columns[:, run])
        return sums.T

    def candidates(self, gradient_ratio: Floats) -> Ints:
        return np.broadcast_to(np.arange(len(gradient_ratio))[:, None], gradient_ratio.shape)
