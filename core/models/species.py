"""One species among many: its model and response curves, or the reason why it has none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats
from ..sampling.cells import Cells
from .distribution import FEWEST_CELLS, Distribution, Protocol, fit_distribution
from .engine import NUMERICAL_FAILURES
from .study import OK, Study

NO_FEATURE = "no model: no predictor sets its cells apart from the background"
RESPONSES = 4
RESPONSE_LEVELS = 80


@dataclass(frozen=True)
class Response:
    """The mean prediction as one predictor varies and the others keep typical values."""

    predictor: int
    levels: Floats
    prediction: Floats


@dataclass(frozen=True)
class SpeciesModel:
    """There is a distribution if the status is OK."""

    name: str
    cells: int
    status: str
    summary: Mapping[str, float] = field(default_factory=dict)
    """See `Distribution`. A fit without a feature has its figures too, but predicts no area."""
    distribution: Distribution | None = None
    responses: Sequence[Response] = ()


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
    responses = response_curves(study, cells, distribution) if protocol.importance else []
    return SpeciesModel(name, len(cells), OK, distribution.summary, distribution, responses)


def response_curves(study: Study, cells: Cells, distribution: Distribution) -> list[Response]:
    """For the most important predictors. Typical is the presences' mean or commonest class."""
    typical, classes = cells.values.mean(axis=0), study.background.classes
    for predictor in classes:
        codes, counts = np.unique(cells.values[:, predictor], return_counts=True)
        typical[predictor] = codes[counts.argmax()]
    responses, background = [], study.background_of(cells)
    for predictor in np.argsort(-distribution.importance, kind="stable")[:RESPONSES].tolist():
        column = background.values[:, predictor]
        levels = classes.get(predictor, np.linspace(column.min(), column.max(), RESPONSE_LEVELS))
        values = np.tile(typical, (len(levels), 1))
        values[:, predictor] = levels
        responses.append(Response(predictor, levels, distribution.predict(values)[0]))
    return responses


def auc_by_area(species: Sequence[SpeciesModel]) -> Regression | None:
    """Training AUC on the percentage predicted present, if there are three different areas."""
    area = np.array([100 * model.summary["max_sss_area"] for model in species])
    auc = np.array([model.summary["auc"] for model in species])
    if len(np.unique(area)) < 3:
        return None
    slope, intercept = np.polyfit(area, auc, 1)
    return Regression(intercept, slope, float(1 - np.var(auc - slope * area) / (np.var(auc) or 1)))
