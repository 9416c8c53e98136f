"""Permutation importance, as maxent.jar reports it."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from . import metrics
from .background import Background
from .model import Model
from .scored import ScoredBackground

PRESENCE_ROWS = 1000
"""Few presences are repeated up to so many rows. One shuffle of twenty would be mostly noise."""


def permutation_importance(
    model: Model,
    background: Background,
    presences: Floats,
    scored: ScoredBackground,
    rng: np.random.Generator,
) -> Floats:
    """The fall in training AUC when each predictor is shuffled, as a percentage of all the falls.

    `presences` are the (cells, predictors) values of the training cells. A cell's value is dealt
    out as often as its weight says, as if the row were repeated.
    """
    joined = scored.added[0] > 0
    repeats = max(PRESENCE_ROWS // len(presences), 1)
    repeated = np.tile(presences, (repeats, 1))
    values = np.asfortranarray(np.vstack([repeated, presences[joined], background.cells.values]))
    weights = np.concatenate([scored.added[0, joined], scored.weights[0]])
    cumulative = np.cumsum(np.concatenate([np.full(len(repeated), 1 / repeats), weights]))
    donors = cumulative.searchsorted(
        (rng.permutation(len(values)) + 0.5) * cumulative[-1] / len(values)
    )

    def training_auc(by_name: dict[str, Floats]) -> float:
        at_presences, others = np.hsplit(model.function.score(by_name)[None], [len(repeated)])
        shuffled = ScoredBackground(
            others, weights[None], at_presences, np.zeros_like(at_presences)
        )
        return metrics.auc(shuffled, at_presences).item()

    by_name = background.by_name(values)
    intact = training_auc(by_name)
    falls = np.zeros(len(by_name))
    for name in model.function.predictors:
        fall = intact - training_auc(by_name | {name: by_name[name][donors]})
        falls[background.names.index(name)] = max(fall, 0)
    return 100 * falls / (falls.sum() or 1)
