"""What is kept of fitted models: enough to project them, and nothing that locates a record."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Floats
from ..models.background import Background
from ..models.model import Model
from ..sampling.cells import Cells
from .ranges import TrainingRanges


@dataclass(frozen=True)
class Predictor:
    """A layer that the models were fitted on."""

    name: str
    categorical: bool = False
    labels: tuple[tuple[int, str], ...] = ()
    """(code, name) of the classes that have names."""


@dataclass(frozen=True)
class SavedSpecies:
    """A species' runs, whose mean is its map."""

    name: str
    runs: Sequence[Model]
    training: TrainingRanges
    """Species that were fitted on one background share the very same value."""
    predictors: tuple[str, ...]
    """Those that the fit could use, and on which novelty is judged."""
    background_cells: int
    cells: int | None = None
    p_value: float | None = None
    significant: bool | None = None
    """None if there is no verdict."""
    importance: Mapping[str, float] = field(default_factory=dict)
    """Permutation importance in percent, by predictor. Empty if it was not measured."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What is particular to this species, such as its tuned features and multiplier."""

    def suitability(self, values: Mapping[str, Floats], form: str = "cloglog") -> Floats:
        """The mean over the runs, from each predictor's values at some cells."""
        total = self.runs[0].predict(values, form)
        if len(self.runs) == 1:
            return total
        total = sum((run.predict(values, form) for run in self.runs[1:]), total.astype(np.float64))
        return (total / len(self.runs)).astype(np.float32)

    def threshold(self, rule: str, form: str = "cloglog") -> float | None:
        """The mean over the runs, on the output's scale. None if a run has none."""
        if any(rule not in run.thresholds for run in self.runs):
            return None
        outputs = [run.scale.output(np.array([run.thresholds[rule]]), form) for run in self.runs]
        return float(np.mean(outputs))


@dataclass(frozen=True)
class SavedModels:
    """The models of one run of an algorithm."""

    predictors: Sequence[Predictor]
    species: Sequence[SavedSpecies]
    settings: Mapping[str, Any] = field(default_factory=dict)
    made_by: str = ""
    """The program and its version."""

    def worth_projecting(self) -> list[SavedSpecies]:
        """The significant species, or all of them if none was tested."""
        if all(species.significant is None for species in self.species):
            return list(self.species)
        return [species for species in self.species if species.significant]


def mean_importance(species: Iterable[SavedSpecies]) -> dict[str, float]:
    """Each predictor's mean over the species that have importances. Empty if none has."""
    measured = [one.importance for one in species if one.importance]
    names = dict.fromkeys(name for importance in measured for name in importance)
    return {
        name: sum(importance.get(name, 0) for importance in measured) / len(measured)
        for name in names
    }


def widest_ranges(species: Iterable[SavedSpecies]) -> dict[str, Floats]:
    """The lowest and the highest training value of each continuous predictor in any model."""
    ends: dict[str, list[float]] = {}
    for training, predictors in dict.fromkeys((one.training, one.predictors) for one in species):
        ranges = training.only(predictors)
        for name, *pair in zip(ranges.continuous, np.diag(ranges.low), np.diag(ranges.high)):
            ends.setdefault(name, []).extend(pair)
    return {name: np.array([min(values), max(values)]) for name, values in ends.items()}


def training_ranges(prepared: Background, *parts: Cells) -> TrainingRanges:
    """The ranges over the cells that are in any of the parts, by default the background's own."""
    parts = parts or (prepared.cells,)
    first = np.unique(np.concatenate([part.ids for part in parts]), return_index=True)[1]
    values = np.concatenate([part.values for part in parts])[first]
    return TrainingRanges.of(prepared.names, values.T, list(prepared.classes))
