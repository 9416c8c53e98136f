"""A batch of fitted sets, and the measures of each on its training data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..sampling.cells import Cells
from . import metrics
from .background import Background
from .engine import Fits
from .model import Model, Scale
from .scored import ScoredBackground


@dataclass(frozen=True)
class FittedSets:
    """An engine's fits, with the data that they were fitted to. See `Batch`."""

    background: Background
    sets: Cells
    weights: Floats
    added: Floats
    fits: Fits

    @property
    def scored(self) -> ScoredBackground:
        """Each model's scores on its own training background."""
        return ScoredBackground(self.fits.background, self.weights, self.fits.presences, self.added)

    def auc(self) -> Floats:
        """(sets,) training AUCs."""
        return metrics.auc(self.scored, self.fits.presences, self.fits.magnitude)

    def gain(self) -> Floats:
        """(sets,) regularised training gains."""
        return metrics.gain(self.scored, self.fits.presences) - self.fits.penalty

    def model(self, number: int) -> tuple[Model, ScoredBackground]:
        """One set's model, and its own scores on its training background."""
        function = self.fits.function(number)
        background, presences = (
            function.score(self.background.by_name(values))[None]
            for values in (self.background.cells.values, self.sets.values[number])
        )
        weights = np.broadcast_to(self.weights, (len(self.added), len(self.background)))
        scored = ScoredBackground(background, weights[[number]], presences, self.added[[number]])
        return Model(function, Scale.over(scored).of_set(0)), scored
