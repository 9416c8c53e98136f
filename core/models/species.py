"""One species among many: its model, or the reason why it has none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..sampling.cells import Cells
from .distribution import FEWEST_CELLS, Distribution, Protocol, fit_distribution
from .engine import NUMERICAL_FAILURES
from .study import OK, Study

NO_FEATURE = "no model: no predictor sets its cells apart from the background"


@dataclass(frozen=True)
class SpeciesModel:
    """There is a distribution if the status is OK."""

    name: str
    cells: int
    status: str
    summary: Mapping[str, float] = field(default_factory=dict)
    """See `Distribution`. A fit without a feature has its figures too, but predicts no area."""
    distribution: Distribution | None = None


@dataclass(frozen=True)
class Regression:
    """A least-squares line."""

    intercept: float
    slope: float
    r_squared: float


def fit_species(
    study: Study, name: str, cells: Cells, protocol: Protocol, min_cells: int = FEWEST_CELLS
) -> SpeciesModel:
    """Fit a species. One that cannot be fitted gets a status, so that the others go on."""
    if (status := study.status(cells, min_cells)) != OK:
        return SpeciesModel(name, len(cells), status)
    try:
        distribution = fit_distribution(study, cells, protocol)
    except NUMERICAL_FAILURES as error:
        return SpeciesModel(name, len(cells), f"the fit failed: {error}")
    if not distribution.predictors:
        figures = {**distribution.summary, "max_sss_area": np.nan}
        return SpeciesModel(name, len(cells), NO_FEATURE, figures)
    return SpeciesModel(name, len(cells), OK, distribution.summary, distribution)


def auc_by_area(species: Sequence[SpeciesModel]) -> Regression | None:
    """Training AUC on the percentage predicted present, if there are three different areas."""
    area = np.array([100 * model.summary["max_sss_area"] for model in species])
    auc = np.array([model.summary["auc"] for model in species])
    if len(np.unique(area)) < 3:
        return None
    slope, intercept = np.polyfit(area, auc, 1)
    return Regression(intercept, slope, float(1 - np.var(auc - slope * area) / (np.var(auc) or 1)))
