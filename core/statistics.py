"""The statistics that a species and its null sets all go through."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import metrics
from .arrays import Flags, Floats, Ints
from .cells import Cells
from .engine import Fits
from .geography import places_of
from .study import Study

FOLDS = 4
BLOCKS_FROM = 20
"""Sets with fewer cells get random folds."""


@dataclass(frozen=True)
class Statistic:
    """Measures of a batch of sets. The first is the AUC, which decides."""

    measures: tuple[str, ...]
    fewest_cells: int
    compute: Callable[[Study, Cells], tuple[Floats, Flags]]
    """Gives (sets, measures) values, and whether each set's fits converged."""


def full_backgrounds(fits: Fits) -> tuple[Floats, list[Floats]]:
    """Each set's sorted scores over the background and the presences that joined it.

    They come as one array that is padded with infinity, and as a list of its rows without that.
    """
    inside = ~fits.added
    scores = np.hstack([fits.background, np.where(inside, np.float32(np.inf), fits.presences)])
    scores.sort()
    lengths = (scores.shape[1] - inside.sum(axis=1)).tolist()
    return scores, [row[:length] for row, length in zip(scores, lengths)]


def training(study: Study, sets: Cells) -> tuple[Floats, Flags]:
    """The AUC of each set's model on its own cells."""
    fits = study.fit(sets)
    aucs = metrics.auc(full_backgrounds(fits)[0], fits.presences)
    finite = np.isfinite(fits.presences).all(axis=1)
    return np.where(finite, aucs, np.nan)[:, None], fits.converged


def fold_order(sets: Cells, seed: int) -> Ints:
    """(sets, cells) positions whose consecutive quarters are the folds.

    Blocks halve a set from south to north, then each half from west to east.
    """
    count, cells = sets.ids.shape
    if cells < BLOCKS_FROM:
        return np.tile(np.random.default_rng([seed, cells]).permutation(cells), (count, 1))
    longitude, latitude = np.moveaxis(places_of(sets), -1, 0)
    eastward = (longitude - longitude[:, :1] + 180) % 360
    southern = sum(len(fold) for fold in np.array_split(np.arange(cells), FOLDS)[:2])
    northern = np.argsort(np.argsort(latitude, axis=1, kind="stable"), axis=1) >= southern
    return np.lexsort((eastward, northern), axis=1)


def withheld(study: Study, sets: Cells) -> tuple[Floats, Flags]:
    """AUC, omission at the 10th percentile and Boyce index on cells that the fit did not see."""
    order = fold_order(sets, study.method.seed)
    rows = np.arange(len(order))[:, None]
    measures = np.zeros((len(order), 3))
    converged = np.ones(len(order), bool)
    backgrounds: list[list[Floats]] = [[] for _ in order]
    suitabilities: list[list[Floats]] = [[] for _ in order]
    for fold in np.array_split(np.arange(len(sets)), FOLDS):
        kept = sets.take((rows, np.sort(np.delete(order, fold, axis=1), axis=1)))
        unseen = sets.values[rows, order[:, fold]]
        fits = study.fit(kept)
        converged &= fits.converged
        padded, each = full_backgrounds(fits)
        predicted = np.array([fits.model(number).score(own) for number, own in enumerate(unseen)])
        measures[:, 0] += metrics.auc(padded, predicted) / FOLDS
        for number, (background, scores) in enumerate(zip(each, predicted)):
            threshold = metrics.tenth_percentile(fits.presences[number]) - metrics.TIE
            measures[number, 1] += np.mean(scores < threshold) / FOLDS
            scale = metrics.Scale.over(background)
            backgrounds[number].append(scale.output(background))
            suitabilities[number].append(scale.output(scores))
    measures[:, 2] = list(map(metrics.boyce, backgrounds, map(np.concatenate, suitabilities)))
    return measures, converged


STATISTICS = {
    "training": Statistic(("auc",), 2, training),
    "withheld": Statistic(("auc", "omission", "boyce"), FOLDS, withheld),
}
