"""A species' runs fitted again with fewer predictors, and the jackknife of their gains."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..sampling.cells import Cells
from . import metrics
from .distribution import Distribution, Run
from .fitted_sets import FittedSets
from .model import Model
from .procedure import MAXENT_ENGINES
from .study import Study
from .training_sets import TrainingSets


@dataclass(frozen=True)
class Jackknife:
    """Means over the runs, by predictor. The test AUCs are NaN if no cell was held out."""

    predictors: Sequence[str]
    gain_without: Floats
    gain_only: Floats
    test_auc_without: Floats
    test_auc_only: Floats


class Refits:
    """Each run keeps its training cells, background, feature classes and multiplier.

    So nothing is tuned or selected again, and only the predictors differ from the run's own model.
    """

    def __init__(self, study: Study, cells: Cells, distribution: Distribution) -> None:
        self._study, self._cells, self._runs = study, cells, distribution.runs
        self._whole: TrainingSets = study.training_of(cells)
        self.predictors = distribution.kept_predictors
        self._only = np.array(self.predictors)[:, None] == np.array(distribution.names)

    def jackknife(self) -> Jackknife:
        """The regularised training gain without each predictor, and with it alone."""
        figures = []
        for run in self._runs:
            kept = np.isin(self._whole.background.names, run.settings.predictors)
            figures.append(self._measure(run, np.vstack([kept & ~self._only, self._only])))
        return Jackknife(self.predictors, *np.mean(figures, axis=0).reshape(4, -1))

    def alone(self) -> Iterator[list[Model]]:
        """For each run, the model of each predictor by itself."""
        for run in self._runs:
            yield [
                fitted.model(number)[0]
                for rows, fitted in self._fit(run, self._only)
                for number in range(len(rows))
            ]

    def _measure(self, run: Run, masks: Flags) -> Floats:
        """(2, masks) gains and test AUCs. A model of no predictor is flat."""
        unseen = self._cells.values[run.test]
        gains, aucs = np.zeros(len(masks)), np.full(len(masks), 0.5 if len(unseen) else np.nan)
        for rows, fitted in self._fit(run, masks):
            gains[rows] = fitted.gain()
            if len(unseen):
                scores = fitted.fits.score(np.tile(unseen, (len(rows), 1, 1)))
                aucs[rows] = metrics.auc(fitted.scored, scores, fitted.fits.magnitude)
        return np.array([gains, aucs])

    def _fit(self, run: Run, masks: Flags) -> Iterator[tuple[Ints, FittedSets]]:
        """Batches of the (masks, predictors) rows that allow any predictor, with their fits."""
        method, settings = self._study.method, run.settings
        method = replace(
            method,
            features=settings.features if method.engine in MAXENT_ENGINES else method.features,
            regularization=settings.regularization,
            tuning=None,
            keep_predictors=0,
        )
        wanted = np.flatnonzero(masks.any(axis=1))
        size = method.batch_size(self._whole.background, len(run.training))
        for start in range(0, len(wanted), size):
            rows = wanted[start : start + size]
            sets = self._cells.take(np.tile(run.training, (len(rows), 1)))
            yield rows, method.fit(replace(self._whole, sets=sets, predictors=masks[rows]))
