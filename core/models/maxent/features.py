"""All the features of a model, over one background."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ..engine import Background
from .curves import Curves
from .dense import DenseFeatures
from .family import Family, Shapes, Weights
from .terms import build_terms
from .thresholds import Thresholds


class Features:
    """The families that the letters ask for, as one list of features. See `Family`."""

    def __init__(self, background: Background, letters: str) -> None:
        self.terms = terms = build_terms(background, letters)
        self.columns = columns = terms.columns(background.values)
        self._lowest, self._highest = columns.min(axis=1), columns.max(axis=1)
        self._families: list[Family] = []
        taken = 0
        if "h" in letters and terms.is_plain.any():
            self._families.append(Curves(terms, columns, letters))
            taken = int(np.sum(terms.is_plain | terms.is_square))
        if taken < len(columns):
            self._families.append(DenseFeatures(terms, columns, letters, slice(taken, None)))
        if "t" in letters and terms.is_plain.any():
            self._families.append(Thresholds(columns[terms.is_plain]))
        self.shapes = Shapes.join([family.shapes for family in self._families])
        ends = np.cumsum([0] + [len(family.shapes.knot) for family in self._families])
        self._runs = list(zip(self._families, ends, ends[1:]))

    def ranges(self, cells: Floats) -> Floats:
        """(2, terms, sets) ends of each column. Presences join the background, so they count."""
        lowest = np.minimum(self._lowest, cells.min(axis=2))
        return np.stack([lowest.T, np.maximum(self._highest, cells.max(axis=2)).T])

    def targets(self, cells: Floats, multiplier: float) -> tuple[Floats, Floats]:
        ranges = self.ranges(cells)
        means, penalties = zip(*(own.targets(cells, ranges, multiplier) for own in self._families))
        return _stacked(list(means)), _stacked(list(penalties))

    def scores(self, chosen: Ints, weights: Floats) -> Floats:
        """(sets, background cells) scores from (sets, slots) feature numbers and weights."""
        parts = []
        for family, start, end in self._runs:
            at = np.nonzero((weights != 0) & (chosen >= start) & (chosen < end))
            own = Weights(len(chosen), at[0], chosen[at] - start, weights[at].astype(np.float32))
            parts.append(family.scores(own))
        for part in parts[:-1]:
            parts[-1] += part
        return parts[-1]

    def locate(self, cells: Floats) -> list[Floats]:
        return [family.locate(cells) for family in self._families]

    def sums(self, mass: Floats, located: list[Floats], added_mass: Floats) -> Floats:
        pairs = zip(self._families, located)
        return _stacked([family.sums(mass, own, added_mass) for family, own in pairs])

    def leaders(self, merit: Floats) -> Ints:
        parts = [start + family.leaders(merit[start:end]) for family, start, end in self._runs]
        return np.vstack(parts)


def _stacked(parts: list[Floats]) -> Floats:
    joined = np.vstack(parts) if len(parts) > 1 else parts[0]
    return np.ascontiguousarray(joined, np.float32)
