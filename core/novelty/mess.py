"""MESS (Elith et al. 2010): the similarity of the predictors themselves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from .measure import Novelty
from .similarity import Similarity, Variables, depart
from .training import Training, check_names


class Mess(Similarity):
    """MESS = the minimum over predictors of

        100 (p - min) / (max - min)    below the training range
        2 min(f, 100 - f)              within it, with f the percentage of training values below p
        100 (max - p) / (max - min)    above it

    `Similarity` says how ties count. A class that the training area lacks is novel, and a class
    that it has sets no limit.

    >>> from .training import training_from
    >>> mess = Mess(training_from([[0.0, 1.0, 2.0, 10.0]]), ["rain"])
    >>> mess.score(np.array([[-5.0, 0.0, 1.5]])).score.tolist()
    [-50.0, 50.0, 100.0]
    """

    def __init__(self, training: Training, names: Sequence[str], envelope: float = 100) -> None:
        check_names(names, len(training.ranges))
        each = np.arange(len(training.sample))
        super().__init__(training, Variables(each, each, np.zeros(len(each))), names, envelope)

    def score(self, values: Floats) -> Novelty:
        scores = super().score(values)
        for predictor, codes in enumerate(self._training.classes, len(self._training.sample)):
            depart(scores, predictor, ~np.isin(values[predictor], codes))
        return scores
