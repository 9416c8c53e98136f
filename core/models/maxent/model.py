"""A fitted Maxent model and its clamped prediction."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from .family import Shapes
from .terms import Terms


@dataclass(frozen=True)
class MaxentModel:
    """See `Model`. The shapes' floors and ceilings are their training ranges.

    The models of a batch are one object, with the sets on the first axis of their own arrays.
    """

    predictors: Ints
    lowest: Floats
    """The training range of each predictor, unbounded for categorical ones."""
    highest: Floats
    terms: Terms
    shapes: Shapes
    weights: Floats
    penalty: Any

    def score(self, values: Floats) -> Floats:
        clamped = np.maximum(values.swapaxes(-1, -2), self.lowest[..., None], order="C")
        np.minimum(clamped, self.highest[..., None], out=clamped)
        return self.shapes.score(self.terms.columns(clamped.swapaxes(-1, -2)), self.weights)

    def of_set(self, number: int) -> MaxentModel:
        """One model of a batch, on only the features and predictors that it uses."""
        in_use = np.flatnonzero(self.weights[number])
        shapes = self.shapes.take((number, in_use))
        terms, column = np.unique(shapes.column, return_inverse=True)
        used, recipes = self.terms.take(terms).on_own_predictors()
        return MaxentModel(
            used,
            self.lowest[number, used],
            self.highest[number, used],
            recipes,
            replace(shapes, column=column),
            self.weights[number, in_use],
            float(self.penalty[number]),
        )
