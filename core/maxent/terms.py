"""The columns that features are made from: predictors, squares, products and classes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..engine import Background

NO_FACTOR = -1
VALUES_AT_ONCE = 100_000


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

    def columns(
        self, values: Floats, lowest: Floats | None = None, highest: Floats | None = None
    ) -> Floats:
        """Turn (..., cells, predictors) values into (..., terms, cells) float32 columns.

        The predictors are clamped first, if their bounds are given.
        """
        by_predictor = np.swapaxes(values, -1, -2).astype(np.float32, "C")
        if lowest is not None and highest is not None:
            np.maximum(by_predictor, lowest[:, None], out=by_predictor)
            np.minimum(by_predictor, highest[:, None], out=by_predictor)
        columns = np.empty((*values.shape[:-2], len(self.first), values.shape[-2]), np.float32)
        step = max(1, VALUES_AT_ONCE // max(1, by_predictor[..., 0, :].size))
        for start in range(0, len(self.first), step):
            run = slice(start, start + step)
            raw = by_predictor[..., self.first[run], :].astype(np.float64)
            paired, coded = self.second[run] != NO_FACTOR, ~np.isnan(self.code[run])
            raw[..., paired, :] *= by_predictor[..., self.second[run][paired], :]
            raw[..., coded, :] = raw[..., coded, :] == self.code[run][coded, None]
            raw -= self.centre[run, None]
            np.multiply(raw, self.scale[run, None], out=columns[..., run, :], casting="same_kind")
        return columns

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


def build_terms(background: Background, letters: str) -> Terms:
    """The terms that these feature classes need, each spanning one unit over the background."""
    values = background.values
    varying = [
        int(i) for i in np.flatnonzero(np.ptp(values, axis=0)) if i not in background.classes
    ]
    pairs = [(i, NO_FACTOR) for i in varying]
    if "q" in letters:
        pairs += [(i, i) for i in varying]
    if "p" in letters:
        pairs += combinations(varying, 2)

    recipes: list[tuple[float, ...]] = []
    for first, second in pairs:
        # Squares and products are taken of raw values, as in the jar.
        raw = values[:, first].astype(np.float64) * (
            1 if second == NO_FACTOR else values[:, second]
        )
        # Centring changes no model and keeps float32 sums accurate.
        recipes.append((first, second, np.nan, raw.mean(), 1 / (np.ptp(raw) or np.inf)))
    for first, codes in sorted(background.classes.items()):
        recipes += [(first, NO_FACTOR, code, 0, 1) for code in codes if len(codes) > 1]

    terms = Terms(*np.array(recipes, np.float64).reshape(-1, 5).T)
    return replace(terms, first=terms.first.astype(int), second=terms.second.astype(int))
