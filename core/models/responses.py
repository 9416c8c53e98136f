"""Response curves: a species' suitability along each predictor, as maxent.jar draws them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..sampling.cells import Cells
from .distribution import Distribution
from .model import Model
from .study import Study

LEVELS = 101


@dataclass(frozen=True)
class Response:
    """A curve is (2, levels): the mean and the sample standard deviation over the runs."""

    predictor: str
    is_categorical: bool
    levels: Floats
    """Evenly spaced over the training range, or each class that the training cells have."""
    presences: Floats
    """The predictor at each of the species' cells."""
    marginal: Floats
    """The model's, with the other predictors at the presences' mean or commonest class."""
    alone: Floats | None = None
    """That of a model of this predictor by itself."""

    @property
    def counts(self) -> Ints:
        """How many of the species' cells lie nearest to each level."""
        borders = self.levels[:-1] + np.diff(self.levels) / 2
        return np.bincount(borders.searchsorted(self.presences), minlength=len(self.levels))


def marginal_responses(study: Study, cells: Cells, distribution: Distribution) -> list[Response]:
    """One for each of the distribution's `kept_predictors`."""
    typical, classes = cells.values.mean(axis=0, dtype=float), study.background.classes
    for column in classes:
        codes, counts = np.unique(cells.values[:, column], return_counts=True)
        typical[column] = codes[counts.argmax()]
    background = study.background_of(cells)
    trained = np.vstack([cells.values, background.values[background.counted > 0]])
    responses = []
    for name in distribution.kept_predictors:
        column = distribution.names.index(name)
        levels = trained[:, column].astype(float)
        if column not in classes:
            levels = np.linspace(levels.min(), levels.max(), LEVELS)
        levels = np.unique(levels)
        values = np.tile(typical, (len(levels), 1))
        values[:, column] = levels
        marginal = np.array(distribution.predict(values))
        responses.append(
            Response(name, column in classes, levels, cells.values[:, column], marginal)
        )
    return responses


def with_alone(
    responses: Sequence[Response], runs: Iterable[Sequence[Model]], form: str
) -> list[Response]:
    """The responses with their second curves, from each run's model of each predictor."""
    curves: list[list[Floats]] = [[] for _ in responses]
    for models in runs:
        for by_run, response, model in zip(curves, responses, models):
            by_run.append(model.predict({response.predictor: response.levels}, form))
    return [
        replace(response, alone=_mean_and_deviation(np.array(by_run)))
        for response, by_run in zip(responses, curves)
    ]


def _mean_and_deviation(by_run: Floats) -> Floats:
    return np.array([by_run.mean(axis=0), by_run.std(axis=0, ddof=min(len(by_run) - 1, 1))])
