"""The Maxent models of one batch, still in the solver's scaled columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from .basis import Basis
from .function import Feature, MaxentFunction
from .terms import NO_FACTOR, Terms


@dataclass(frozen=True)
class FittedBatch:
    """The sets are on the first axis of every array."""

    names: Sequence[str]
    terms: Terms
    basis: Basis
    """(sets, slots) features, unclamped"""
    coefficients: Floats
    term_ranges: Floats
    """(2, sets, terms)"""
    predictor_ranges: Floats
    """(2, sets, predictors), unbounded for categorical ones"""

    def score(self, values: Floats, sets: Ints | slice = slice(None)) -> Floats:
        """Each model's clamped score at its own (sets, cells, predictors) values."""
        lowest, highest = self.predictor_ranges[:, sets, :, None]
        clamped = np.maximum(values.swapaxes(1, 2), lowest, order="C")
        np.minimum(clamped, highest, out=clamped)
        basis = self.basis.take(sets)
        ends = np.take_along_axis(self.term_ranges[:, sets], basis.column[None], axis=2)
        columns = self.terms.columns(clamped.swapaxes(1, 2))
        return basis.clamped(*ends).score(columns, self.coefficients[sets].astype(np.float32))

    def function(self, number: int) -> MaxentFunction:
        """One set's model, with its features scaled to 0..1 in the predictors' own units."""
        features = [
            self._feature(number, int(slot)) for slot in np.flatnonzero(self.coefficients[number])
        ]
        ranges = zip(self.names, *self.predictor_ranges[:, number].tolist())
        return MaxentFunction(
            tuple(features), {name: (low, high) for name, low, high in ranges if low > -np.inf}
        )

    def _feature(self, number: int, slot: int) -> Feature:
        term, knot, floor, ceiling, step = (part[number, slot].item() for part in self.basis.parts)
        first, second, code, centre, scale = self.terms.recipe(term)
        coefficient = float(self.coefficients[number, slot])
        names = tuple(self.names[factor] for factor in (first, second) if factor != NO_FACTOR)
        if not np.isnan(code):
            return Feature("class", names, coefficient, code, code)
        if step:
            above = float(np.nextafter(np.float32(knot / scale + centre), np.float32(np.inf)))
            return Feature("threshold", names, coefficient, above, above)

        start, end = self.term_ranges[:, number, term].tolist()
        kind = "linear" if second == NO_FACTOR else "quadratic" if first == second else "product"
        if floor == 0 or ceiling == 0:
            kind, start, end = "hinge", knot, (end if floor == 0 else start)
        raw_ends = start / scale + centre, end / scale + centre
        return Feature(kind, names, coefficient * (end - start), *raw_ends)
