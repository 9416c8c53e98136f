"""The statistics that a species and its null sets all go through."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..errors import NicheCheckError
from ..sampling.folds import FOLDS
from .cross_validation import cross_validate
from .fitted_sets import Settings
from .libraries import ENGINES_WITH_TREES
from .procedure import Method
from .training_sets import TrainingSets


@dataclass(frozen=True)
class Measured:
    """A statistic of some sets."""

    values: Floats
    """(sets, measures), NaN where the fit failed"""
    converged: Flags
    settings: Sequence[Settings] = ()
    """Those of the fits behind the first set's values."""
    failure: str = ""
    """Why the first failed fit failed."""
    model: Settings | None = None
    """For a species, those of its model of all cells."""

    @staticmethod
    def join(parts: Sequence[Measured]) -> Measured:
        """All the sets, in order."""
        if len(parts) == 1:
            return parts[0]
        return Measured(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.converged for part in parts]),
            parts[0].settings,
            next((part.failure for part in parts if part.failure), ""),
        )

    @property
    def deciding(self) -> Floats:
        """The measure that decides."""
        return self.values[:, 0]

    @property
    def failed(self) -> int:
        """How many fits gave no value."""
        return int(np.isnan(self.deciding).sum())

    @property
    def unconverged(self) -> int:
        """How many fits gave a value without reaching the optimum."""
        return int(np.sum(~self.converged & ~np.isnan(self.deciding)))


@dataclass(frozen=True)
class Statistic:
    """Measures of a batch of sets. The first decides."""

    title: str
    measures: tuple[str, ...]
    validates: bool
    compute: Callable[[Method, TrainingSets], Measured]

    @property
    def fewest_cells(self) -> int:
        """Those that a set needs."""
        return FOLDS if self.validates else 2


def training(method: Method, data: TrainingSets) -> Measured:
    """The AUC of each set's model on its own cells."""
    fitted = method.fit(data)
    return Measured(fitted.auc()[:, None], fitted.fits.converged, [fitted.settings(0)])


def gain(method: Method, data: TrainingSets) -> Measured:
    """The regularised training gain, and the AUC.

    Against a background weighted by effort, the gain is the log-likelihood ratio per presence of
    the model against collecting alone, less the penalty.
    """
    fitted = method.fit(data)
    values = np.column_stack([fitted.gain(), fitted.auc()])
    return Measured(values, fitted.fits.converged, [fitted.settings(0)])


def withheld(method: Method, data: TrainingSets) -> Measured:
    """AUC, omission at the 10th percentile and Boyce index on cells that the fit did not see."""
    (validation,) = cross_validate(method.splits(data), lambda fold: [method.fit(fold)], ["boyce"])
    values = [validation.mean(name) for name in ("validation_auc", "omission_p10", "boyce")]
    return Measured(np.column_stack(values), validation.converged, validation.settings)


STATISTICS = {
    "training": Statistic("AUC", ("auc",), False, training),
    "withheld": Statistic("validation AUC", ("auc", "omission", "boyce"), True, withheld),
    "gain": Statistic("gain", ("gain", "auc"), False, gain),
}


def statistic_for(statistic: str, engine: str, correction: str) -> str:
    """The statistic that `auto` stands for. Raises unless it can tell this engine from chance."""
    if statistic == "auto":
        statistic = "training" if correction == "none" else "gain"
    if statistic not in STATISTICS:
        raise NicheCheckError(
            f"The statistic is '{statistic}'. Choose from auto, {', '.join(STATISTICS)}."
        )
    if engine in ENGINES_WITH_TREES and statistic != "withheld":
        raise NicheCheckError(
            f"The engine '{engine}' reaches a training AUC near 1 on any cells, so that cannot be "
            "tested. Choose the statistic 'withheld'."
        )
    return statistic
