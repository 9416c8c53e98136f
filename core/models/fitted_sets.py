"""A batch of fitted sets, and the measures of each on its training data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from . import metrics
from .engine import Fits
from .model import Model, Scale
from .scored import ScoredBackground
from .training_sets import TrainingSets


@dataclass(frozen=True)
class Settings:
    """What one model was fitted with."""

    features: str
    """The feature classes, or the engine if it has none."""
    regularization: float
    predictors: tuple[str, ...]


@dataclass(frozen=True)
class FittedSets:
    """An engine's fits, with the data that they were fitted to."""

    data: TrainingSets
    fits: Fits
    candidates: Sequence[tuple[str, float]]
    """Each set's feature classes and multiplier."""

    @property
    def scored(self) -> ScoredBackground:
        """Each model's scores on its own training background."""
        fits, data = self.fits, self.data
        return ScoredBackground(fits.background, data.weights, fits.presences, data.added)

    def auc(self) -> Floats:
        """(sets,) training AUCs."""
        return metrics.auc(self.scored, self.fits.presences, self.fits.magnitude)

    def gain(self) -> Floats:
        """(sets,) regularised training gains. A flat model has exactly 0."""
        gain = metrics.gain(self.scored, self.fits.presences) - self.fits.penalty
        return np.where(self.fits.used.any(axis=1), gain, 0)

    def aicc(self) -> Floats:
        """(sets,) 2k - 2 sum of ln(raw at the presences) + 2k(k + 1) / (n - k - 1).

        k counts the coefficients that are not 0. From k = n - 1 there is no value (Warren &
        Seifert 2011).
        """
        n, k, scored = len(self.data.sets), self.fits.parameters, self.scored
        likelihood = n * (metrics.gain(scored, scored.presences) - np.log(scored.total_weight))
        return 2 * k - 2 * likelihood + 2 * k * (k + 1) / np.where(k < n - 1, n - k - 1, np.nan)

    def settings(self, number: int) -> Settings:
        """One set's."""
        background, allowed = self.data.background, self.data.predictors
        columns = [i for i in background.columns if allowed is None or allowed[number, i]]
        names = sorted(background.names[i] for i in columns)
        return Settings(*self.candidates[number], tuple(names))

    def model(self, number: int) -> tuple[Model, ScoredBackground]:
        """One set's model, and its own scores on its training background."""
        function, data = self.fits.function(number), self.data.take(np.array([number]))
        background, presences = (
            function.score(data.background.by_name(values))[None]
            for values in (data.background.cells.values, data.sets.values[0])
        )
        scored = ScoredBackground(background, data.weights, presences, data.added)
        return Model(function, Scale.over(scored).of_set(0)), scored
