"""The statistics that a species and its null sets all go through."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..sampling.cells import Cells
from ..sampling.geography import places_of
from . import metrics
from .engine import Fits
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


def full_backgrounds(fits: Fits) -> Floats:
    """Each set's sorted scores over the background and the presences that joined it.

    The rows are padded with infinity.
    """
    scores = np.hstack([fits.background, np.where(fits.added, fits.presences, np.float32(np.inf))])
    scores.sort()
    return scores


def training(study: Study, sets: Cells) -> tuple[Floats, Flags]:
    """The AUC of each set's model on its own cells."""
    fits = study.fit(sets)
    aucs = metrics.auc(full_backgrounds(fits), fits.presences)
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
    aucs, omissions, folds = [], [], []
    converged = np.ones(len(order), bool)
    for fold in np.array_split(np.arange(len(sets)), FOLDS):
        fits = study.fit(sets.take((rows, np.sort(np.delete(order, fold, axis=1), axis=1))))
        converged &= fits.converged
        background, unseen = full_backgrounds(fits), fits.score(sets.values[rows, order[:, fold]])
        threshold = metrics.tenth_percentile(fits.presences) - metrics.TIE
        aucs.append(metrics.auc(background, unseen))
        omissions.append(np.mean(unseen < threshold[:, None], axis=1))
        folds.append((background, unseen))
        del fits
    measures = [np.mean(aucs, axis=0), np.mean(omissions, axis=0), metrics.boyce(folds)]
    return np.stack(measures, axis=1), converged


STATISTICS = {
    "training": Statistic(("auc",), 2, training),
    "withheld": Statistic(("auc", "omission", "boyce"), FOLDS, withheld),
}
