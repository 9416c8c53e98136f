"""Engines from elapid and scikit-learn, which are imported only when chosen."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from ..arrays import Floats
from ..dependencies import require
from .engine import Batch, Fits, Predictors
from .extra_trees import ExtraTrees
from .maxent.rules import CLASS_NAMES

TREE_ENGINES = ("randomforest", "boosting")
"""Those of trees alone, which have nothing to tune."""
ENGINES_WITH_TREES = (*TREE_ENGINES, "ensemble")
LIBRARY_ENGINES = ("elapid", "logistic", *ENGINES_WITH_TREES)
MOST_ITERATIONS = 1000
CELLS_AT_ONCE = 12_000
"""elapid makes a matrix of hundreds of features for the cells that it is given."""


def require_engine(name: str) -> Any:
    """The library behind an engine other than the built-in one."""
    module, package = ("elapid", "elapid") if name == "elapid" else ("sklearn", "scikit-learn")
    return require(module, package, f"The engine '{name}'")


@dataclass(frozen=True)
class Design:
    """Makes the columns that an estimator sees: continuous predictors, then class indicators."""

    continuous: tuple[str, ...]
    classes: Mapping[str, Floats]
    standardise: tuple[Floats, Floats] | None = None
    """Means and deviations, if the predictors are standardised and their squares added."""

    def matrix(self, values: Mapping[str, Floats]) -> Floats:
        """(cells, columns)"""
        cells = len(next(iter(values.values())))
        columns = np.empty((cells, len(self.continuous)))
        for index, name in enumerate(self.continuous):
            columns[:, index] = values[name].astype(np.float32)
        if self.standardise:
            columns = (columns - self.standardise[0]) / self.standardise[1]
            columns = np.hstack([columns, columns**2])
        indicators = [values[name][:, None] == codes for name, codes in self.classes.items()]
        return np.hstack([columns, *indicators])


@dataclass(frozen=True)
class LibraryFunction:
    """A `ScoreFunction`. Log odds against the background serve as log suitability."""

    engine: str
    estimator: Any
    design: Design
    lowest: Floats
    highest: Floats

    @property
    def predictors(self) -> tuple[str, ...]:
        return (*self.design.continuous, *self.design.classes)

    def score(self, values: Mapping[str, Floats]) -> Floats:
        scores = np.empty(len(values[self.predictors[0]]), np.float32)
        for start in range(0, len(scores), CELLS_AT_ONCE):
            run = slice(start, start + CELLS_AT_ONCE)
            matrix = self.design.matrix({name: values[name][run] for name in self.predictors})
            scores[run] = self._log_odds(matrix.clip(self.lowest, self.highest))
        return scores

    def _log_odds(self, matrix: Floats) -> Floats:
        if self.engine == "elapid":
            return np.log(np.maximum(self.estimator.predict(matrix).ravel(), 1e-300))
        if self.engine in ("randomforest", "extratrees"):
            vote = self.estimator.predict_proba(matrix)[:, 1].clip(1e-4, 1 - 1e-4)
            return np.log(vote / (1 - vote))
        return self.estimator.decision_function(matrix)


class LibraryEngine:
    """An `Engine` that fits one estimator per set, on the calling thread."""

    def __init__(self, name: str, background: Predictors) -> None:
        require_engine(name)
        self._name, self._background = name, background

    def batch_size(self, cells: int, letters: str) -> int:
        return 1

    def fit(self, batch: Batch) -> Iterator[Fits]:
        for multipliers in batch.multipliers:
            yield self._fit_at(batch, np.broadcast_to(multipliers, len(batch.presences)))

    def _fit_at(self, batch: Batch, multipliers: Floats) -> Fits:
        sets = range(len(batch.presences))
        functions, converged = zip(*(self._fit_one(batch, i, multipliers[i]) for i in sets))

        def score(values: Floats) -> Floats:
            return np.array([f.score(self._by_name(at)) for f, at in zip(functions, values)])

        values = self._background.values
        background = score(np.broadcast_to(values, (len(sets), *values.shape)))
        return Fits(
            background=background,
            presences=score(batch.presences),
            magnitude=np.ones(len(sets)),
            parameters=np.zeros(len(sets), int),
            used=np.array([np.isin(self._background.names, f.predictors) for f in functions]),
            penalty=np.zeros(len(sets)),
            converged=np.array(converged),
            function=functions.__getitem__,
            score=score,
            whole_background=lambda: background,
        )

    def _by_name(self, values: Floats) -> dict[str, Floats]:
        return dict(zip(self._background.names, values.T))

    def _fit_one(
        self, batch: Batch, number: int, multiplier: float
    ) -> tuple[LibraryFunction, bool]:
        presences, cell_weights = (
            batch.presences[number],
            batch.weights[number % len(batch.weights)],
        )
        weights = np.concatenate([np.ones(len(presences)), batch.added[number], cell_weights])
        values = np.vstack([presences, presences, self._background.values])[weights > 0]
        weights = weights[weights > 0]
        present = np.arange(len(weights)) < len(presences)

        design = self._design(batch, number, values[~present], weights[~present])
        matrix = design.matrix(self._by_name(values))
        estimator = self._estimator(batch, multiplier)
        if self._name != "elapid":
            # The background as a whole weighs as much as the presences.
            weights[~present] *= len(presences) / weights[~present].sum()
        if self._name == "logistic":
            # The same as a stronger penalty, whose keyword differs between scikit-learn's versions.
            weights /= multiplier
        estimator.fit(matrix, present.astype(int), sample_weight=weights)
        optimiser = estimator.estimator if self._name == "elapid" else estimator
        converged = np.max(getattr(optimiser, "n_iter_", 0)) < getattr(optimiser, "max_iter", 1)
        return LibraryFunction(
            self._name, estimator, design, matrix.min(0), matrix.max(0)
        ), converged

    def _design(self, batch: Batch, number: int, background: Floats, weights: Floats) -> Design:
        names, classes = self._background.names, self._background.classes
        used = [
            i for i in range(len(names)) if batch.predictors is None or batch.predictors[number, i]
        ]
        continuous = [i for i in used if i not in classes]
        standardise = None
        if self._name == "logistic":
            values = background[:, continuous].astype(np.float64)
            mean = np.average(values, axis=0, weights=weights)
            deviation = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))
            standardise = mean, np.where(np.ptp(values, axis=0) > 0, deviation, 1)
        codes = {names[i]: classes[i] for i in used if i in classes}
        return Design(tuple(names[i] for i in continuous), codes, standardise)

    def _estimator(self, batch: Batch, multiplier: float) -> Any:
        if self._name == "elapid":
            return import_module("elapid").MaxentModel(
                feature_types=[CLASS_NAMES[letter] for letter in batch.letters],
                beta_multiplier=multiplier,
                transform="raw",
                n_cpus=1,
                use_sklearn=True,
                random_state=batch.seed,
            )
        if self._name == "logistic":
            return import_module("sklearn.linear_model").LogisticRegression(
                max_iter=MOST_ITERATIONS
            )
        if self._name == "extratrees":
            return ExtraTrees(batch.seed)
        ensemble = import_module("sklearn.ensemble")
        if self._name == "randomforest":
            return ensemble.RandomForestClassifier(
                100, min_weight_fraction_leaf=0.01, random_state=batch.seed
            )
        # Not the histogram kind, which starts a process to count the cores.
        return ensemble.GradientBoostingClassifier(
            n_estimators=50, max_features="sqrt", random_state=batch.seed
        )
