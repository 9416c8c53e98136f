"""The modelling procedure: everything that turns a set of cells into a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..errors import NicheCheckError
from ..sampling.folds import FOLDS, Folds, assign_folds, fold_kind
from .background import Background
from .cross_validation import Split, cross_validate, split
from .engine import Fits
from .fitted_sets import FittedSets
from .libraries import LIBRARY_ENGINES, TREE_ENGINES, require_engine
from .maxent.rules import feature_letters
from .selection import select_predictors
from .training_sets import TrainingSets
from .tuning import Candidates, Tuning, best, check_multiplier

ENGINES = ("maxent", *LIBRARY_ENGINES)
MAXENT_ENGINES = ("maxent", "elapid", "ensemble")
"""Those that have feature classes."""


@dataclass(frozen=True)
class Method:
    """The procedure, as a value. A species and its null sets all go through its `fit`.

    Predictors are selected first, with `features` and `regularization`. Tuning follows.
    """

    engine: str = "maxent"
    features: str = "auto"
    regularization: float = 1.0
    seed: int = 1
    tuning: Tuning | None = None
    folds: str = "auto"
    keep_predictors: int = 0
    """0 is all."""

    def __post_init__(self) -> None:
        feature_letters(self.features, 1)
        check_multiplier(self.regularization)
        fold_kind(self.folds, FOLDS)
        if self.engine not in ENGINES:
            raise NicheCheckError(
                f"The engine is '{self.engine}'. Choose from {', '.join(ENGINES)}."
            )
        for name, number in (("seed", self.seed), ("number to keep", self.keep_predictors)):
            if number < 0:
                raise NicheCheckError(f"The {name} is {number}. It must be 0 or more.")
        if self.engine != "maxent":
            require_engine(self.engine)
            if self.tuning and self.tuning.rule == "aicc":
                raise NicheCheckError(
                    f"AICc counts the coefficients of the built-in Maxent, so it cannot tune "
                    f"'{self.engine}'. Choose the rule 'auc' or 'omission'."
                )

    @property
    def validates(self) -> bool:
        """Whether fitting splits a set into folds."""
        return self.tuning is not None and self.tuning.rule != "aicc"

    def describe(self, cells: int) -> str:
        """The untuned form of the model for a set of this size: its classes, or the engine."""
        return self._letters(self.features, cells)

    def candidates(self, cells: int) -> Candidates:
        """Those that tuning compares for a set of this size. Trees have nothing to tune."""
        tuning = self.tuning
        if tuning is None or self.engine in TREE_ENGINES:
            tuning = Tuning(features=(self.features,), multipliers=(self.regularization,))
        features = {self._letters(features, cells) for features in tuning.features}
        return Candidates.of(self.engine, features, set(tuning.multipliers), self.seed)

    def batch_size(self, background: Background, cells: int) -> int:
        """How many sets of this size are best fitted at once."""
        engine = background.engine(self.engine)
        return min(engine.batch_size(cells, letters) for letters in self.candidates(cells).features)

    def deal(self, data: TrainingSets) -> Folds:
        """The fold of each cell."""
        return assign_folds(self.folds, data.sets, data.background.cells, self.seed)

    def splits(self, data: TrainingSets) -> list[Split]:
        """The training and the withheld cells of each set's folds."""
        return split(data, self.deal(data), self.batch_size(data.background, len(data.sets)))

    def select(self, data: TrainingSets) -> TrainingSets:
        """The sets, each with the predictors that it keeps."""
        if not self.keep_predictors:
            return data
        untuned = replace(self, tuning=None, keep_predictors=0)
        kept = select_predictors(data, self.keep_predictors, untuned.fit, self.seed)
        return replace(data, predictors=kept)

    def fit(self, data: TrainingSets) -> FittedSets:
        """Select, tune and fit each set."""
        data, candidates = self.select(data), self.candidates(len(data.sets))
        pairs = candidates.pairs
        if self.tuning is None or len(pairs) == 1:
            return self._fit_at(data, pairs * len(data))
        if self.validates:
            validations = cross_validate(self.splits(data), candidates.fit, ())
            measures = {
                name: np.array([validation.mean(name) for validation in validations])
                for name in validations[0].by_fold
            }
        else:
            measures = {"aicc": _aicc(data, candidates)}
        return self._fit_at(data, [pairs[winner] for winner in best(self.tuning.rule, measures)])

    def _letters(self, features: str, cells: int) -> str:
        return feature_letters(features, cells) if self.engine in MAXENT_ENGINES else self.engine

    def _fit_at(self, data: TrainingSets, chosen: Sequence[tuple[str, float]]) -> FittedSets:
        letters, multipliers = map(np.array, zip(*chosen))
        parts = []
        for shared in np.unique(letters).tolist():
            rows = np.flatnonzero(letters == shared)
            part = data if len(rows) == len(data) else data.take(rows)
            (fits,) = part.path(self.engine, shared, multipliers[None, rows], self.seed)
            parts.append((rows, fits))
        return FittedSets(data, Fits.join(parts), chosen)


def _aicc(data: TrainingSets, candidates: Candidates) -> Floats:
    # Only a precise fit has the optimum's count of coefficients.
    return np.array([fitted.aicc() for fitted in candidates.fit(replace(data, precise=True))])
