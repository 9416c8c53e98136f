"""Backward selection of predictors by permutation importance."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..arrays import Flags, Floats, count_below
from . import metrics
from .fitted_sets import FittedSets
from .scored import ScoredBackground
from .training_sets import TrainingSets

BACKGROUND_ROWS = 256
PRESENCE_ROWS = 128
"""Few presences are repeated up to so many rows, each with another shuffle, to quiet the noise."""


def select_predictors(
    data: TrainingSets, keep: int, fit: Callable[[TrainingSets], FittedSets], seed: int
) -> Flags:
    """(sets, predictors) those left when the least important is dropped and the model refitted.

    Predictors that a model does not use go together, since dropping them changes nothing.
    """
    columns = data.background.columns
    allowed = np.zeros((len(data), len(data.background.names)), bool)
    allowed[:, columns] = True if data.predictors is None else data.predictors[:, columns]
    while len(rows := np.flatnonzero(allowed.sum(axis=1) > keep)):
        fitted = fit(replace(data, predictors=allowed).take(rows))
        # In the background's order of columns, so that ties do not depend on the layers' order.
        importance = _falls_in_auc(fitted, seed)[:, columns]
        used = fitted.fits.used[:, columns]
        importance[~used] = -2
        importance[~allowed[rows][:, columns]] = -3
        ranks = np.argsort(np.argsort(-importance, axis=1, kind="stable"), axis=1)
        allowed[rows[:, None], columns] = ranks < np.maximum(used.sum(axis=1) - 1, keep)[:, None]
    return allowed


def _falls_in_auc(fitted: FittedSets, seed: int) -> Floats:
    """(sets, predictors) fall in training AUC when a predictor takes values from the background.

    A systematic sample of the background, in proportion to its weights, stands in for it.
    """
    data, used = fitted.data, fitted.fits.used
    sets, cells = data.sets.ids.shape
    rng = np.random.default_rng([seed, cells])
    cumulative = data.weights.cumsum(axis=1, dtype=float)
    marks = cumulative[:, -1:] * (np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS
    sample = data.background.cells.values[count_below(cumulative, marks)]
    sample = np.broadcast_to(sample, (sets, *sample.shape[1:]))
    presences = np.tile(data.sets.values, (1, max(PRESENCE_ROWS // cells, 1), 1))
    values = np.concatenate([sample, presences], axis=1, dtype=np.float32)
    donors = np.concatenate(
        [rng.permutation(BACKGROUND_ROWS), rng.integers(BACKGROUND_ROWS, size=presences.shape[1])]
    )

    def auc() -> Floats:
        others, scores = np.hsplit(fitted.fits.score(values), [BACKGROUND_ROWS])
        scored = ScoredBackground(others, np.ones_like(others[:1]), scores, np.zeros_like(scores))
        return metrics.auc(scored, scores, fitted.fits.magnitude)

    intact, falls, rows = auc(), np.zeros(used.shape), np.arange(sets)
    # Each set shuffles a predictor of its own at each turn.
    for column in np.argsort(~used, axis=1, kind="stable").T[: used.sum(axis=1).max()]:
        original = values[rows, :, column]
        values[rows, :, column] = original[:, donors]
        falls[rows, column] = intact - auc()
        values[rows, :, column] = original
    return falls
