"""MESS (Elith et al. 2010): the similarity of the predictors themselves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .similarity import Scores, Similarity, Variables
from .training import Training


class Mess(Similarity):
    """A class that the training area lacks is novel. A class that it has sets no limit.

    >>> from .training import training_from
    >>> mess = Mess(training_from([[0.0, 1.0, 2.0, 10.0]]), ["rain"])
    >>> mess.score(np.array([[-5.0, 0.0, 1.5]])).score.tolist()
    [-50.0, 50.0, 100.0]
    """

    def __init__(self, training: Training, names: Sequence[str], envelope: float = 100) -> None:
        each = np.arange(len(training.sample))
        super().__init__(training, Variables(each, each, np.zeros(len(each))), names, envelope)

    def score(self, values: Floats) -> Scores:
        scores = super().score(values)
        for predictor, codes in enumerate(self._training.classes, len(self._training.sample)):
            scores.depart(predictor, ~np.isin(values[predictor], codes))
        return scores
