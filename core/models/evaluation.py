"""The statistics that a species and its null sets all go through."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..sampling.cells import Cells
from ..sampling.folds import FOLDS, fold_order
from . import metrics
from .background import Background
from .model import Scale
from .procedure import Method


@dataclass(frozen=True)
class Statistic:
    """Measures of a batch of sets. The first is the AUC, which decides."""

    measures: tuple[str, ...]
    fewest_cells: int
    compute: Callable[[Method, Background, Cells], tuple[Floats, Flags]]
    """Gives (sets, measures) values, and whether each set's fits converged."""


def training(method: Method, background: Background, sets: Cells) -> tuple[Floats, Flags]:
    """The AUC of each set's model on its own cells."""
    fitted = method.fit(background, sets)
    return fitted.auc()[:, None], fitted.fits.converged


def withheld(method: Method, background: Background, sets: Cells) -> tuple[Floats, Flags]:
    """AUC, omission at the 10th percentile and Boyce index on cells that the fit did not see."""
    order = fold_order(sets, method.seed)
    rows = np.arange(len(order))[:, None]
    aucs, omissions, folds = [], [], []
    converged = np.ones(len(order), bool)
    for fold in np.array_split(np.arange(len(sets)), FOLDS):
        fitted = method.fit(
            background, sets.take((rows, np.sort(np.delete(order, fold, axis=1), axis=1)))
        )
        converged &= fitted.fits.converged
        unseen = fitted.fits.score(sets.values[rows, order[:, fold]])
        threshold = metrics.tenth_percentile(fitted.fits.presences) - metrics.TIE
        aucs.append(metrics.auc(fitted.scored, unseen))
        omissions.append(np.mean(unseen < threshold[:, None], axis=1))
        folds.append((Scale.over(fitted.scored), fitted.scored, unseen))
    measures = [np.mean(aucs, axis=0), np.mean(omissions, axis=0), metrics.boyce(folds)]
    return np.stack(measures, axis=1), converged


STATISTICS = {
    "training": Statistic(("auc",), 2, training),
    "withheld": Statistic(("auc", "omission", "boyce"), FOLDS, withheld),
}
