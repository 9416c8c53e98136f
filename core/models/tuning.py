"""Choosing feature classes and a multiplier from a grid, as ENMeval does (Kass et al. 2021)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from .fitted_sets import FittedSets
from .maxent.rules import feature_letters
from .training_sets import TrainingSets

RULES = ("auc", "omission", "aicc")
DECIMALS = {"validation_auc": 6, "omission_p10": 6, "aicc": 3}
"""Candidates that differ only beyond these are tied."""


@dataclass(frozen=True)
class Tuning:
    """The candidates are every choice of feature classes at every multiplier."""

    rule: str = "auc"
    features: tuple[str, ...] = ("l", "lq", "h", "lqh")
    multipliers: tuple[float, ...] = (1, 2, 3, 4, 5)

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise NicheCheckError(
                f"The tuning rule is '{self.rule}'. Choose from {', '.join(RULES)}."
            )
        if not self.features or not self.multipliers:
            raise NicheCheckError("Tuning needs some feature classes and some multipliers.")
        limits.CANDIDATES.check(len(self.features) * len(self.multipliers))
        for features in self.features:
            feature_letters(features, 1)
        for multiplier in self.multipliers:
            check_multiplier(multiplier)


def check_multiplier(multiplier: float) -> None:
    """Raise unless it is a number above 0."""
    if not 0 < multiplier < np.inf:
        raise NicheCheckError(f"The regularization multiplier is {multiplier}. It must be above 0.")


@dataclass(frozen=True)
class Candidates:
    """Those of one size of set, the simplest first: few and smooth classes, strong penalties."""

    engine: str
    features: tuple[str, ...]
    multipliers: tuple[float, ...]
    seed: int

    @staticmethod
    def of(engine: str, features: set[str], multipliers: set[float], seed: int) -> Candidates:
        """In order.

        >>> Candidates.of("maxent", {"h", "lq"}, {1, 2}, 1).pairs
        [('lq', 2.0), ('lq', 1.0), ('h', 2.0), ('h', 1.0)]
        """
        ordered = sorted(features, key=lambda x: ("t" in x, "h" in x, len(x), "p" in x, x))
        return Candidates(
            engine, tuple(ordered), tuple(sorted(map(float, multipliers))[::-1]), seed
        )

    @property
    def pairs(self) -> list[tuple[str, float]]:
        """Each candidate's feature classes and multiplier."""
        return [(letters, value) for letters in self.features for value in self.multipliers]

    def fit(self, data: TrainingSets) -> Iterator[FittedSets]:
        """Every candidate in turn. Each multiplier starts from the solution of the one before."""
        for letters in self.features:
            path = data.path(self.engine, letters, np.array(self.multipliers)[:, None], self.seed)
            for fits, multiplier in zip(path, self.multipliers):
                yield FittedSets(data, fits, [(letters, multiplier)] * len(data))


def best(rule: str, measures: Mapping[str, Floats]) -> Ints:
    """Each set's winner, from (candidates, sets) measures. Ties go to the earlier candidate.

    auc: the highest validation AUC. aicc: the lowest AICc. omission: the lowest omission at the
    10th percentile, then that AUC, among models with a feature, since a flat one omits nothing.

    >>> best("aicc", {"aicc": np.array([[np.nan, 7], [9, 7], [8, 9]])}).tolist()
    [2, 0]
    """
    rounded = {name: measures[name].round(DECIMALS[name]) for name in DECIMALS.keys() & measures}
    if rule == "aicc":
        keys = [rounded["aicc"]]
    else:
        keys = [-rounded["validation_auc"]]
        if rule == "omission":
            keys += [rounded["omission_p10"], measures["has_features"] == 0]
    return np.lexsort(keys, axis=0)[0]
