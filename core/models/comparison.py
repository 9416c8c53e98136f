"""Every candidate model of one species, with all the measures that ENMeval gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Ints
from ..sampling.cells import Cells
from ..sampling.folds import FOLDS
from .cross_validation import Validation, cross_validate
from .engine import NUMERICAL_FAILURES
from .fitted_sets import FittedSets, Settings
from .study import OK, Study
from .tuning import best

FOLD_MEASURES = ("validation_auc", "auc_difference", "omission_p10", "omission_min", "boyce")


@dataclass(frozen=True)
class Candidate:
    """One choice of settings."""

    settings: Settings
    measures: Mapping[str, float]
    """auc, gain, coefficients and aicc on all cells, and each of FOLD_MEASURES with its _sd"""
    by_fold: Mapping[str, Floats]
    converged: bool


@dataclass(frozen=True)
class SpeciesTuning:
    """There are candidates if the status is OK. The simplest come first."""

    name: str
    cells: int
    status: str
    candidates: Sequence[Candidate] = ()
    chosen: Candidate | None = None
    folds: Ints = field(default_factory=lambda: np.zeros(0, int))
    """Each cell's fold, counted from 0."""

    def delta_aicc(self, candidate: Candidate) -> float:
        """How far its AICc lies above the lowest."""
        lowest = np.fmin.reduce([other.measures["aicc"] for other in self.candidates])
        return float(candidate.measures["aicc"] - lowest)


def compare_candidates(
    study: Study, name: str, cells: Cells, min_cells: int = FOLDS
) -> SpeciesTuning:
    """The chosen candidate is the one that the study's method fits, in a map or a null test."""
    study.background.check(cells, f"The species '{name}'")
    if (status := study.status(cells, max(min_cells, FOLDS))) != OK:
        return SpeciesTuning(name, len(cells), status)
    method = study.method
    try:
        data, grid = method.select(study.training_of(cells)), method.candidates(len(cells))
        wanted = ("auc_difference", "boyce", "fold_boyce")
        validations = cross_validate(method.splits(data), grid.fit, wanted)
        counts = method.engine == "maxent"
        candidates = [_candidate(*pair, counts) for pair in zip(grid.fit(data), validations)]
    except NUMERICAL_FAILURES as error:
        return SpeciesTuning(name, len(cells), f"the fit failed: {error}")
    measures = {
        measure: np.array([[candidate.measures[measure]] for candidate in candidates])
        for measure in candidates[0].measures
    }
    chosen = candidates[best(method.tuning.rule, measures)[0] if method.tuning else 0]
    return SpeciesTuning(name, len(cells), OK, candidates, chosen, method.deal(data).presences[0])


def _candidate(fitted: FittedSets, validation: Validation, has_coefficients: bool) -> Candidate:
    counted = validation.counted[0]
    by_fold = {name: validation.by_fold[name][0, counted] for name in FOLD_MEASURES}
    measures = {
        "auc": fitted.auc(),
        "gain": fitted.gain(),
        "coefficients": np.where(has_coefficients, fitted.fits.parameters, np.nan),
        "aicc": np.where(has_coefficients, fitted.aicc(), np.nan),
        **{name: validation.mean(name) for name in validation.by_fold},
        **{f"{name}_sd": values.std(ddof=1) for name, values in by_fold.items()},
    }
    return Candidate(
        fitted.settings(0),
        {name: value.item() for name, value in measures.items()},
        by_fold,
        bool(fitted.fits.converged[0] and validation.converged[0]),
    )
