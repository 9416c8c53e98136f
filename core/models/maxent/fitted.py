"""The Maxent models of one batch, still in the solver's scaled columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Flags, Floats, Ints
from .basis import Basis
from .clamping import Clamping
from .function import Feature, MaxentFunction
from .terms import NO_FACTOR


@dataclass(frozen=True)
class FittedBatch:
    """The sets are on the first axis of every array."""

    basis: Basis
    """(sets, slots) features, unclamped"""
    coefficients: Floats
    term_ranges: Floats
    """(2, sets, terms)"""
    clamping: Clamping

    @property
    def names(self) -> Sequence[str]:
        """The predictors'."""
        return self.clamping.background.names

    def used(self) -> Flags:
        """(sets, predictors) those that each model depends on."""
        used = np.zeros((len(self.coefficients), len(self.names)), bool)
        sets, slots = np.nonzero(self.coefficients)
        terms = self.clamping.terms.take(self.basis.column[sets, slots])
        used[sets, terms.first] = True
        used[sets, np.where(terms.second == NO_FACTOR, terms.first, terms.second)] = True
        return used

    def score(self, values: Floats) -> Floats:
        """Each model's clamped score at its own (sets, cells, predictors) values."""
        return self._score(self.clamping.columns(values), slice(None))

    def clamp(self, scores: Floats) -> Floats:
        """Work out again, in place, the scores beyond a model's ranges. Those cells weigh 0."""
        for sets, cells, columns in self.clamping.beyond():
            scores[sets[:, None], cells] = self._score(columns, sets)
        return scores

    def _score(self, columns: Floats, sets: Ints | slice) -> Floats:
        coefficients = self.coefficients[sets].astype(np.float32)
        # Each set's features in use come first, so that the padding can be cut off.
        most = np.count_nonzero(coefficients, axis=1).max()
        slots = np.argsort(coefficients == 0, axis=1, kind="stable")[:, :most]
        rows = np.arange(len(self.coefficients))[sets, None]
        basis = self.basis.take((rows, slots))
        ends = self.term_ranges[:, rows, basis.column]
        return basis.clamped(*ends).score(columns, np.take_along_axis(coefficients, slots, axis=1))

    def function(self, number: int) -> MaxentFunction:
        """One set's model, with its features scaled to 0..1 in the predictors' own units."""
        features = [
            self._feature(number, int(slot)) for slot in np.flatnonzero(self.coefficients[number])
        ]
        ranges = zip(self.names, *self.clamping.ranges[:, number].tolist())
        return MaxentFunction(
            tuple(features), {name: (low, high) for name, low, high in ranges if low > -np.inf}
        )

    def _feature(self, number: int, slot: int) -> Feature:
        term, knot, floor, ceiling, step = (part[number, slot].item() for part in self.basis.parts)
        first, second, code, centre, scale = self.clamping.terms.recipe(term)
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
