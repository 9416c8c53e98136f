"""Engines from elapid and scikit-learn, which are imported only when chosen."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..dependencies import require
from .engine import Background, Fits
from .maxent.rules import CLASS_NAMES, feature_letters

TREE_ENGINES = ("randomforest", "boosting")
MOST_ITERATIONS = 1000


def require_engine(name: str) -> Any:
    """The library behind an engine other than the built-in one."""
    module, package = ("elapid", "elapid") if name == "elapid" else ("sklearn", "scikit-learn")
    return require(module, package, f"ENGINE '{name}'")


@dataclass(frozen=True)
class LibraryModel:
    """See `Model`. Log odds against the background serve as log suitability."""

    engine: LibraryEngine
    estimator: Any
    predictors: Ints
    lowest: Floats
    highest: Floats
    penalty: float = 0.0

    def score(self, values: Floats) -> Floats:
        design = self.engine.design(values).clip(self.lowest, self.highest)
        return self._log_odds(design).astype(np.float32)

    def _log_odds(self, design: Floats) -> Floats:
        if self.engine.name == "elapid":
            return np.log(np.maximum(self.estimator.predict(design).ravel(), 1e-300))
        if self.engine.name == "randomforest":
            vote = self.estimator.predict_proba(design)[:, 1].clip(1e-4, 1 - 1e-4)
            return np.log(vote / (1 - vote))
        return self.estimator.decision_function(design)


class LibraryEngine:
    """An `Engine` that fits one estimator per set, on the calling thread."""

    def __init__(
        self, name: str, background: Background, features: str, multiplier: float, seed: int
    ) -> None:
        require_engine(name)
        self.name = name
        self._features, self._multiplier, self._seed = features, multiplier, seed
        self._classes = background.classes
        values = background.values.astype(np.float64)
        self._continuous = [i for i in range(values.shape[1]) if i not in self._classes]
        self._centre, self._spread = values.mean(axis=0), values.std(axis=0)
        self._background = background.values

    def batch_size(self, cells: int) -> int:
        return 1

    def describe(self, cells: int) -> str:
        return feature_letters(self._features, cells) if self.name == "elapid" else self.name

    def design(self, values: Floats) -> Floats:
        """The columns that the estimator sees: continuous predictors, then class indicators."""
        columns = values[:, self._continuous].astype(np.float64)
        if self.name == "logistic":
            columns = (columns - self._centre[self._continuous]) / self._spread[self._continuous]
            columns = np.hstack([columns, columns**2])
        indicators = [values[:, [i]] == codes for i, codes in sorted(self._classes.items())]
        return np.hstack([columns, *indicators])

    def fit(self, presences: Floats, outside: Flags) -> Fits:
        models, converged = zip(*map(self._fit_one, presences, outside))

        def score(values: Floats) -> Floats:
            return np.array([model.score(own) for model, own in zip(models, values)])

        return Fits(
            np.array([model.score(self._background) for model in models]),
            score(presences),
            outside,
            np.array(converged),
            models.__getitem__,
            score,
        )

    def _fit_one(self, presences: Floats, outside: Flags) -> tuple[LibraryModel, bool]:
        design = self.design(np.vstack([presences, presences[outside], self._background]))
        present = np.arange(len(design)) < len(presences)
        estimator = self._estimator(len(presences))
        if self.name == "elapid":
            estimator.fit(design, present.astype(int))
        else:
            # The background as a whole weighs as much as the presences.
            weights = np.where(present, 1, len(presences) / np.sum(~present))
            estimator.fit(design, present, sample_weight=weights)
        converged = np.max(getattr(estimator, "n_iter_", 0)) < MOST_ITERATIONS
        every = np.arange(presences.shape[1])
        return LibraryModel(self, estimator, every, design.min(0), design.max(0)), converged

    def _estimator(self, cells: int) -> Any:
        if self.name == "elapid":
            return import_module("elapid").MaxentModel(
                feature_types=[CLASS_NAMES[letter] for letter in self.describe(cells)],
                beta_multiplier=self._multiplier,
                transform="raw",
                n_cpus=1,
                use_sklearn=True,
            )
        if self.name == "logistic":
            return import_module("sklearn.linear_model").LogisticRegression(
                C=1 / self._multiplier, max_iter=MOST_ITERATIONS
            )
        ensemble = import_module("sklearn.ensemble")
        if self.name == "randomforest":
            return ensemble.RandomForestClassifier(
                100, min_weight_fraction_leaf=0.01, random_state=self._seed
            )
        # Not the histogram kind, which starts a process to count the cores.
        return ensemble.GradientBoostingClassifier(
            n_estimators=50, max_features="sqrt", random_state=self._seed
        )
