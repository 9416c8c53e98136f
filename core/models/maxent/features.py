"""All the features of a model, over one background."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...arrays import Flags, Floats, Ints
from .basis import Basis, Coefficients
from .dense import DenseFeatures
from .family import Family
from .hinges import Hinges
from .ranges import Ranges
from .rules import whole_class_penalty
from .terms import build_terms
from .thresholds import Thresholds


class Features:
    """The families that the letters ask for, as one list of features. See `Family`."""

    def __init__(self, values: Floats, classes: Mapping[int, Floats], letters: str) -> None:
        self.terms = terms = build_terms(values, classes, letters)
        self.columns = columns = terms.columns(values)
        self.ranges = Ranges(columns)
        self._families: list[Family] = []
        taken = 0
        if "h" in letters and terms.is_plain.any():
            self._families.append(Hinges(terms, columns, letters))
            taken = int(np.sum(terms.is_plain | terms.is_square))
        if taken < len(columns):
            self._families.append(DenseFeatures(terms, columns, letters, slice(taken, None)))
        if "t" in letters and terms.is_plain.any():
            self._families.append(Thresholds(columns[terms.is_plain]))
        self.basis = Basis.join([family.basis for family in self._families])
        self._is_class = ~np.isnan(terms.code[self.basis.column])
        self.typical_sizes = np.array([_typical_size(column) for column in columns])
        """For each term, the size of the values that its rounding errors are in proportion to."""
        ends = np.cumsum([0] + [len(family.basis.knot) for family in self._families])
        self._runs = list(zip(self._families, ends, ends[1:]))

    def means_and_penalties(
        self, cells: Floats, ranges: Floats, predictors: Flags | None = None
    ) -> tuple[Floats, Floats]:
        """`ranges` are those of `Ranges.over`. `predictors` flags those that each set may use."""
        ranges = np.ascontiguousarray(ranges.swapaxes(1, 2))
        parts = [family.means_and_penalties(cells, ranges) for family in self._families]
        means, penalties = (_stacked(list(part)) for part in zip(*parts))
        if predictors is not None:
            np.copyto(penalties, np.inf, where=~self.terms.among(predictors).T[self.basis.column])
        return means, penalties

    def least_penalty(self, features: Ints, means: Floats, cells: int) -> Floats:
        """What the penalties of some features, with these means, are at any multiplier."""
        return (self._is_class[features] & (means == 1)) * whole_class_penalty(cells)

    def scores(self, features: Ints, coefficients: Floats) -> Floats:
        """(sets, background cells) scores from (sets, slots) feature numbers and coefficients."""
        parts = []
        for family, start, end in self._runs:
            at = np.nonzero((coefficients != 0) & (features >= start) & (features < end))
            values = coefficients[at].astype(np.float32)
            parts.append(
                family.scores(Coefficients(len(features), at[0], features[at] - start, values))
            )
        for part in parts[:-1]:
            parts[-1] += part
        return parts[-1]

    def locate(self, cells: Floats) -> list[Floats]:
        return [family.locate(cells) for family in self._families]

    def weighted_sums(
        self, density: Floats, located: list[Floats], added_density: Floats
    ) -> Floats:
        pairs = zip(self._families, located)
        return _stacked([family.weighted_sums(density, at, added_density) for family, at in pairs])

    def candidates(self, gradient_ratio: Floats) -> Ints:
        return np.vstack(
            [
                start + family.candidates(gradient_ratio[start:end])
                for family, start, end in self._runs
            ]
        )


def _typical_size(column: Floats) -> float:
    """The median over distinct values, which neither a long tail nor a common 0 can move."""
    return float(np.median(np.abs(np.unique(column))))


def _stacked(parts: list[Floats]) -> Floats:
    joined = np.vstack(parts) if len(parts) > 1 else parts[0]
    return np.ascontiguousarray(joined, np.float32)
