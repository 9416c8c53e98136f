"""The area that a model was trained on, as the novelty measures know it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import TypeVar

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import NicheCheckError
from ...core.novelty.training import Training, read_training
from ...core.parallel.tasks import Progress, stage
from ...layers.areas.regions import Buffer, Region, both
from ...layers.grid import Grid
from ...layers.rasters.stack import Stack
from ...layers.records.records import Fate
from ..framework import parameters as p
from ..framework.job import Job
from . import areas, records
from .mapping import over_blocks

Result = TypeVar("Result")


def definitions() -> list[p.Definition]:
    return [
        p.polygons(
            "TRAINING_AREA",
            "Training area",
            "Where the model was trained. By default every cell, "
            "or the buffers around the occurrences.",
        ),
        records.occurrences(
            "The training area is then the cells near these records.", optional=True
        ),
        records.species(),
        p.number(
            "BUFFER_KM",
            "Buffer around the occurrences (km)",
            "A ground distance. Each cell counts once.",
            14.0,
            0,
        ),
    ]


@dataclass(frozen=True)
class TrainingArea:
    """The predictors in the training area."""

    stack: Stack
    training: Training
    description: str
    """Which cells it has, in words that follow "cells"."""
    records: Floats | None = None
    """(n, 2) places of the records that it was buffered around."""


def read(job: Job, stack: Stack, progress: Progress) -> TrainingArea:
    """Read the area once. A measure may read it again, if it is too large to hold."""
    region, description, points = _region(job, stack.grid)
    passes = count()

    def scan(work: Callable[[Ints, Floats], Result]) -> Iterator[Result]:
        # The number of passes is unknown, so each takes half of what is left.
        done = next(passes)
        blocks = over_blocks(
            job,
            stack,
            region,
            lambda block: work(block.ids, block.values),
            stage(progress, 1 - 0.5**done, 1 - 0.5 ** (done + 1)),
            "" if done else "training area",
        )
        return (result for _, result in blocks)

    continuous = len(stack.bands) - len(stack.categorical)
    training = read_training(scan, continuous, len(stack.categorical), job.heartbeat)
    if training.is_sampled:
        job.note(
            "Ranges are exact. Ranks and distances come from a sample of "
            f"{training.sample.shape[1]:,} cells."
        )
    for name in np.array(stack.names[:continuous])[training.moments.constant]:
        job.warn(
            f"Predictor '{name}' is constant in the training area. Any other value of it is novel."
        )
    return TrainingArea(stack, training, description, points)


def _region(job: Job, grid: Grid) -> tuple[Region | None, str, Floats | None]:
    region = both(areas.read(job, "STUDY_AREA", grid), areas.read(job, "TRAINING_AREA", grid))
    placed = records.read(job, "OCCURRENCES", grid)
    if placed is None:
        return region, "in the given polygons" if region else "of the predictor layers", None
    species, km = placed.select(job.text("SPECIES")), job.number("BUFFER_KM")
    job.note(f"Occurrences: {placed.account(species)}")
    points = placed.points[(placed.fate == Fate.USED) & np.isin(placed.species, species)]
    if not len(points):
        raise NicheCheckError(f"No record of '{job.text('SPECIES')}' lies on the rasters.")
    if len(species) > 1:
        job.warn(
            f"The records of {len(species)} species make one training area. For one model's own, "
            "set SPECIES."
        )
    taxon = placed.names[species[0]] if len(species) == 1 else f"{len(species)} species"
    near = f"within {km:g} km of the {len(points):,} records of {taxon}"
    description = f"in the given polygons and {near}" if region else near
    return both(region, Buffer(points, km, grid)), description, points
