"""The built-in Maxent averaged with two forests of extremely randomised trees."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .engine import Batch, Engine, Fits, Predictors, ScoreFunction
from .extra_trees import FORESTS
from .model import Scale
from .scored import ScoredBackground


def mean_log_odds(maxent: Floats, trees: Floats) -> Floats:
    """The log odds of the members' mean probability, from those of Maxent and of the forests.

    >>> odds = np.exp(mean_log_odds(np.log([1 / 4]), np.log([1.0]))).item()
    >>> round(odds / (1 + odds), 6)  # (0.2 + 2 x 0.5) / 3
    0.4
    """
    presence, background = (
        _probability(sign * maxent) + len(FORESTS) * _probability(sign * trees) for sign in (1, -1)
    )
    return np.log(presence / background).astype(np.float32)


def _probability(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2, dtype=float)) / 2


@dataclass(frozen=True)
class EnsembleFunction:
    """A `ScoreFunction`: the log odds of the members' mean probability."""

    maxent: ScoreFunction
    offset: float
    """What turns Maxent's score into log odds."""
    trees: ScoreFunction

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(sorted({*self.maxent.predictors, *self.trees.predictors}))

    def score(self, values: Mapping[str, Floats]) -> Floats:
        return mean_log_odds(self.maxent.score(values) + self.offset, self.trees.score(values))


class Ensemble:
    """An `Engine` whose members see the same presences and the same weighted background.

    Each estimates the probability that a cell is a presence, if presences and background weigh the
    same. The trees give it directly. For Maxent its odds are the raw output times the background's
    total weight. Maxent and each forest count equally in the mean.
    """

    def __init__(self, maxent: Engine, trees: Engine, background: Predictors) -> None:
        self._maxent, self._trees, self._names = maxent, trees, background.names

    def batch_size(self, cells: int, letters: str) -> int:
        return min(member.batch_size(cells, letters) for member in (self._maxent, self._trees))

    def fit(self, batch: Batch) -> Iterator[Fits]:
        # The multiplier is Maxent's alone, so the same trees serve every step.
        trees = next(self._trees.fit(batch))
        for maxent in self._maxent.fit(batch):
            yield self._average(batch, maxent, trees)

    def _average(self, batch: Batch, maxent: Fits, trees: Fits) -> Fits:
        scored = ScoredBackground(maxent.background, batch.weights, maxent.presences, batch.added)
        offsets = np.log(scored.total_weight)[:, None] - Scale.over(scored).log_normaliser

        def function(number: int) -> EnsembleFunction:
            member = maxent.function(number)
            # A function's scores differ from those of its batch by a constant.
            scores = member.score(dict(zip(self._names, batch.presences[number].T)))
            shift = np.mean(maxent.presences[number] - scores, dtype=float)
            return EnsembleFunction(member, offsets[number, 0] + shift, trees.function(number))

        background = mean_log_odds(maxent.whole_background() + offsets, trees.background)
        return Fits(
            background=background,
            presences=mean_log_odds(maxent.presences + offsets, trees.presences),
            magnitude=trees.magnitude,
            parameters=maxent.parameters,
            used=maxent.used | trees.used,
            penalty=trees.penalty,
            converged=maxent.converged,
            function=function,
            score=lambda values: mean_log_odds(maxent.score(values) + offsets, trees.score(values)),
            whole_background=lambda: background,
        )
