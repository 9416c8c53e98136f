"""A fitted Maxent model and its clamped prediction."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, sum_products
from .family import Shapes
from .terms import Terms


@dataclass(frozen=True)
class MaxentModel:
    """See `Model`. The shapes' floors and ceilings are their training ranges."""

    predictors: Ints
    lowest: Floats
    """The training range of each predictor, unbounded for categorical ones."""
    highest: Floats
    terms: Terms
    shapes: Shapes
    weights: Floats
    penalty: float

    def score(self, values: Floats) -> Floats:
        clamped = np.maximum(values.T, self.lowest[:, None], order="C")
        np.minimum(clamped, self.highest[:, None], out=clamped)
        features = self.shapes.apply(self.terms.columns(clamped.T)[self.shapes.column])
        return sum_products("f,fc->c", self.weights, features)
