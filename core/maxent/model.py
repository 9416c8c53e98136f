"""A fitted Maxent model and its clamped prediction."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .family import Shapes
from .terms import Terms

CELLS_AT_ONCE = 16_384


@dataclass(frozen=True)
class MaxentModel:
    """See `Model`. The shapes' floors and ceilings are their training ranges."""

    lowest: Floats
    """The training range of each predictor, unbounded for categorical ones."""
    highest: Floats
    terms: Terms
    shapes: Shapes
    weights: Floats
    penalty: float

    def score(self, values: Floats) -> Floats:
        scores = np.empty(len(values), np.float32)
        for start in range(0, len(values), CELLS_AT_ONCE):
            run = slice(start, start + CELLS_AT_ONCE)
            columns = self.terms.columns(values[run], self.lowest, self.highest)
            features = self.shapes.apply(columns[self.shapes.column])
            scores[run] = np.einsum("f,fc->c", self.weights, features)
        return scores
