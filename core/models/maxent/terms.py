"""The columns that features are made from: predictors, squares, products and classes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...arrays import Flags, Floats, Ints

NO_FACTOR = -1
MERGED_SHARE = 0.002
"""The share of a term's distinct values that centring may round together."""


@dataclass(frozen=True)
class Terms:
    """Recipes for columns. Plain predictors come first, then their squares, then the rest."""

    first: Ints
    second: Ints
    """The other factor of a square or product, else NO_FACTOR."""
    code: Floats
    """The class that the term indicates, else NaN."""
    centre: Floats
    scale: Floats

    def columns(self, values: Floats) -> Floats:
        """Turn (..., cells, predictors) float32 values into (..., terms, cells) columns."""
        columns = np.empty((*values.shape[:-2], len(self.first), values.shape[-2]), np.float32)
        for term in range(len(self.first)):
            first, second, code, centre, scale = self.recipe(term)
            if not math.isnan(code):
                columns[..., term, :] = values[..., first] == code
                continue
            raw = values[..., first].astype(np.float64)
            if second != NO_FACTOR:
                raw *= values[..., second]
            raw -= centre
            raw *= scale
            columns[..., term, :] = raw
        return columns

    def recipe(self, term: int) -> tuple[int, int, float, float, float]:
        """One term's fields. Its column is (first x second - centre) x scale."""
        first, second, code, centre, scale = (array.item(term) for array in vars(self).values())
        return first, second, code, centre, scale

    def among(self, predictors: Flags) -> Flags:
        """(sets, terms) those that read only the (sets, predictors) flagged."""
        return predictors[:, self.first] & (predictors[:, self.second] | (self.second == NO_FACTOR))

    def take(self, which: Ints) -> Terms:
        """The recipes at these positions."""
        return Terms(**{name: array[which] for name, array in vars(self).items()})

    @property
    def is_plain(self) -> Flags:
        """Which terms are continuous predictors as they stand."""
        return (self.second == NO_FACTOR) & np.isnan(self.code)

    @property
    def is_square(self) -> Flags:
        """Which terms are squares."""
        return self.first == self.second

    def squares_from_plain(self) -> Floats:
        """(3, squares) coefficients a, b, c that give a square's column as a z^2 + b z + c.

        z is the column of the same predictor's plain term.
        """
        square = self.take(np.flatnonzero(self.is_square))
        plain = self.take(np.arange(len(square.first)))
        raw = [plain.scale**-2, 2 * plain.centre / plain.scale, plain.centre**2 - square.centre]
        return np.array(raw) * square.scale


def build_terms(values: Floats, classes: Mapping[int, Floats], letters: str) -> Terms:
    """The terms that these feature classes need, each spanning about 1 over the background."""
    continuous = [i for i in range(values.shape[1]) if i not in classes]
    pairs = [(i, NO_FACTOR) for i in continuous]
    if "q" in letters:
        pairs += [(i, i) for i in continuous]
    if "p" in letters:
        pairs += combinations(continuous, 2)

    recipes: list[tuple[float, ...]] = []
    for first, second in pairs:
        # Squares and products are taken of raw values, as in the jar.
        raw = values[:, first].astype(np.float64) * (
            1 if second == NO_FACTOR else values[:, second]
        )
        # A power of two loses no digit.
        scale = 2.0 ** -math.ceil(math.log2(np.ptp(raw) or abs(raw[0]) or 1))
        recipes.append((first, second, np.nan, _centre(raw), scale))
    for first, codes in sorted(classes.items()):
        recipes += [(first, NO_FACTOR, code, 0, 1) for code in codes]

    terms = Terms(*np.array(recipes, np.float64).reshape(-1, 5).T)
    return replace(terms, first=terms.first.astype(int), second=terms.second.astype(int))


def _centre(raw: Floats) -> float:
    """Centring changes no model, and keeps float32 sums accurate.

    The median serves, unless the values span so many orders of magnitude that those near 0 would
    round to one number. Then the end of the range that is nearest to 0 keeps them apart.
    """
    ordered = np.sort(raw)
    centres = ordered[len(ordered) // 2], np.clip(0, ordered[0], ordered[-1])
    kept = [np.count_nonzero(np.diff((ordered - centre).astype(np.float32))) for centre in centres]
    return float(centres[0] if kept[0] >= (1 - MERGED_SHARE) * kept[1] else centres[1])
