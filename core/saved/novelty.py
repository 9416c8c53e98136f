"""Which cells are novel to a saved model, and which of those are masked."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from ..novelty.distance import AreaOfApplicability, Shape, spread_out
from ..novelty.exdet import ExDet
from ..novelty.measure import Measure, Novelty
from ..novelty.training import FEWEST_CELLS, training_from
from .models import SavedSpecies
from .ranges import TrainingRanges

MESS, PURV, MEASURE = 1, 2, 4
MASKED = {
    "keep": 0,
    "mask": MESS | PURV,
    "mess": MESS,
    "purv": PURV,
    "exdet": MEASURE,
    "mop": MESS,
    "shape": MEASURE,
    "aoa": MEASURE,
}
"""By choice, the flags that mask a cell. MOP's verdict is that a range is left, as is MESS's."""
MEASURE_NAMES = {
    "mask": "MESS or PURV",
    "mess": "MESS",
    "purv": "PURV",
    "exdet": "ExDet",
    "mop": "MOP",
    "shape": "Shape",
    "aoa": "the area of applicability",
}
MOST_TRAINING_CELLS = 100_000
LEAST_COVER = 0.5
"""The share of a model's training range that the cells standing in for its training must span."""


@dataclass(frozen=True, eq=False)
class NoveltyRule:
    """Species that were trained alike share one, so that a cell is judged once for them all."""

    ranges: TrainingRanges
    measure: Measure[Novelty] | None = None

    def classify(self, values: Mapping[str, Floats]) -> Ints:
        """For each cell, the sum of MESS, PURV and MEASURE where they call it novel."""
        classes = self.ranges.classify(values)
        if self.measure and len(classes):
            measured = np.array([values[name] for name in self.ranges.continuous], np.float64)
            novel = self.measure.score(measured).novel | self.ranges.has_unseen_class(values)
            classes |= novel * np.uint8(MEASURE)
        return classes


def novelty_rules(
    species: Sequence[SavedSpecies],
    choice: str = "keep",
    baseline: Mapping[str, Floats] | None = None,
    heartbeat: Callable[[], None] = lambda: None,
) -> list[NoveltyRule]:
    """A rule for each species, under one of the choices in MASKED.

    A saved model holds no cells, since their values would give away where they lie. So ExDet,
    Shape and the area of applicability are trained on the `baseline` cells that lie within the
    model's ranges, and so is PURV for a model of maxent.jar.
    """
    held = 0

    @cache
    def rule(
        training: TrainingRanges, predictors: tuple[str, ...], weights: tuple[float, ...]
    ) -> NoveltyRule:
        nonlocal held
        heartbeat()
        ranges, measured = training.only(predictors), MASKED[choice] == MEASURE
        if baseline is None or (ranges.has_pairs and not measured):
            return NoveltyRule(ranges)
        cells = _training_cells(ranges, baseline)
        ranges = ranges if ranges.has_pairs else ranges.with_pairs_of(cells)
        if not measured:
            return NoveltyRule(ranges)
        cells = cells[:, spread_out(cells.shape[1], MOST_TRAINING_CELLS)]
        held += cells.size
        limits.TRAINING_VALUES.check(held)
        area = replace(training_from(cells), heartbeat=heartbeat)
        if choice == "aoa":
            return NoveltyRule(ranges, AreaOfApplicability(area, np.array(weights)))
        return NoveltyRule(ranges, ExDet(area) if choice == "exdet" else Shape(area))

    return [
        rule(one.training, one.predictors, _weights(one) if choice == "aoa" else ())
        for one in species
    ]


def _weights(species: SavedSpecies) -> tuple[float, ...]:
    names = species.training.only(species.predictors).continuous
    weights = tuple(species.importance.get(name, 0.0) for name in names)
    return weights if any(weights) else (1.0,) * len(names)


def _training_cells(ranges: TrainingRanges, baseline: Mapping[str, Floats]) -> Floats:
    """(continuous predictors, cells)"""
    if not ranges.continuous:
        raise NicheCheckError(
            "A model has only categorical predictors, so it has no distances. Set NOVEL_CELLS to "
            "'keep' or 'mask'."
        )
    familiar = ranges.classify(baseline) == 0
    cells = np.array([baseline[name][familiar] for name in ranges.continuous], np.float64)
    spans = (np.diag(ranges.high) - np.diag(ranges.low)).clip(np.finfo(float).tiny)
    if familiar.sum() < FEWEST_CELLS or np.median(np.ptp(cells, axis=1) / spans) < LEAST_COVER:
        raise NicheCheckError(
            f"Only {familiar.sum():,} cells of PREDICTORS lie within a model's training ranges, "
            "and they do not span them. Give the layers and the TRAINING_AREA that the models "
            "were fitted on, or set NOVEL_CELLS to 'keep' or 'mask' with no TRAINING_AREA."
        )
    return cells
