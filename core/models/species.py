"""One species among many: its model and response curves, or the reason why it has none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Floats
from ..errors import NicheCheckError
from ..sampling.cells import Cells
from .distribution import Distribution, Protocol, fit_distribution
from .study import Study

OK = "ok"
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
    distribution: Distribution | None = None
    features: str | None = None
    responses: Sequence[Response] = ()

    @property
    def summary(self) -> dict[str, float]:
        """See `Distribution`. Empty if there is no model."""
        return self.distribution.summary if self.distribution else {}


@dataclass(frozen=True)
class Regression:
    """A least-squares line."""

    intercept: float
    slope: float
    r_squared: float


def status_by_size(cells: int, fewest: int) -> str:
    """OK, or why a species of this size gets no model."""
    if not cells:
        return "no usable record in the study area"
    if cells > limits.SET_CELLS.most:
        return f"too many cells: the limit is {limits.SET_CELLS.most:,}"
    return f"too few cells: {cells}, and {fewest} are needed" if cells < fewest else OK


def fit_species(study: Study, name: str, cells: Cells, protocol: Protocol) -> SpeciesModel:
    """Fit a species. One that cannot be fitted gets a status, so that the others go on."""
    try:
        distribution = fit_distribution(study, cells, protocol)
    except (NicheCheckError, ValueError, ArithmeticError) as error:
        return SpeciesModel(name, len(cells), f"the fit failed: {error}")
    features = study.method.describe(len(cells) - protocol.held_out(len(cells)))
    responses = response_curves(study, cells, distribution) if protocol.importance else []
    return SpeciesModel(name, len(cells), OK, distribution, features, responses)


def response_curves(study: Study, cells: Cells, distribution: Distribution) -> list[Response]:
    """For the most important predictors. Typical is the presences' mean or commonest class."""
    typical, classes = cells.values.mean(axis=0), study.background.classes
    for predictor in classes:
        codes, counts = np.unique(cells.values[:, predictor], return_counts=True)
        typical[predictor] = codes[counts.argmax()]
    responses = []
    for predictor in np.argsort(-distribution.importance, kind="stable")[:RESPONSES].tolist():
        column = study.background.cells.values[:, predictor]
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
