"""What the three novelty maps share: reading a training area, and streaming a projection."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import NicheCheckError
from ...core.novelty.moments import Moments
from ...core.novelty.training import read_training
from ...core.sampling.cells import Reservoir
from ...layers.areas.regions import Buffer, Region, both
from ...layers.grid import Grid
from ...layers.rasters.stack import Block
from ...layers.records.records import Fate
from ...reports.novelty import NoveltyRun
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.outputs import Outputs
from . import areas, predictors, projection, records
from .mapping import Maps, over_blocks

PLOTTED_CELLS = 4000
Result = TypeVar("Result")


def definitions(*own: p.Definition) -> list[p.Definition]:
    """The inputs of a novelty map, with its own advanced ones."""
    return [
        predictors.layers(),
        projection.layers(),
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
        *p.advanced(
            *projection.pairing(),
            *own,
            p.polygons(
                "STUDY_AREA",
                "Study area",
                "Cells outside these polygons are neither trained on nor mapped.",
            ),
            *records.fields(),
            records.encoding(),
            predictors.warp(),
            p.threads(),
        ),
    ]


def envelope() -> p.Definition:
    return p.number(
        "ENVELOPE",
        "Envelope (%)",
        "Below 100, only this central percentage of the training values counts as familiar. That "
        "keeps a few odd cells from widening the range.",
        100.0,
        0,
        100,
    )


def limiting_predictor() -> p.Definition:
    return p.raster_output(
        "LIMITING_PREDICTOR",
        "Limiting predictor",
        "The predictor that sets each cell's score, numbered from 1 and named in the legend.",
    )


class Transfer:
    """A training area, and the layers that it is compared with."""

    def __init__(self, job: Job, outputs: Outputs, check: Callable[[int], object] = int) -> None:
        """`check` sees the number of continuous predictors before anything is read."""
        self._job, self._reported = job, "REPORT" in outputs
        self.stack = stack = predictors.read(job)
        self.continuous = len(stack.bands) - len(stack.categorical)
        check(self.continuous)
        projected = projection.read(job, stack)
        self.maps = Maps(outputs, projected, areas.read(job, "STUDY_AREA", projected.grid))
        self._region, self._area = _training_region(job, stack.grid)
        self._passes = 0
        self.training = read_training(
            self._scan, self.continuous, len(stack.categorical), job.heartbeat
        )
        if self.training.is_sampled:
            job.note(
                "Ranges are exact. Ranks come from a sample "
                f"of {self.training.sample.shape[1]:,} cells."
            )
        self.projection = Moments.of(np.zeros((len(stack.bands), 0)))
        self._plotted = Reservoir(PLOTTED_CELLS, seed=0, stream=0)
        for name in np.array(stack.names[: self.continuous])[self.training.moments.constant]:
            job.warn(
                f"Predictor '{name}' is constant in the training area. "
                "Any other value of it is novel."
            )

    def blocks(
        self, work: Callable[[Floats], Result], *, correlated: bool = False, end: float = 90
    ) -> Iterator[tuple[Block, Result]]:
        """Each projection block, with the result of `work` on its (predictors, cells) values."""
        job, maps = self._job, self.maps
        for block, (moments, result) in over_blocks(
            job,
            maps.stack,
            maps.region,
            lambda block: (Moments.of(block.values, correlated), work(block.values)),
            job.progress(35, end),
            "mapped area",
        ):
            self.projection += moments
            if self._reported:
                self._plotted.add(block.ids, block.values.T)
            yield block, result
        ours = [*zip(self.training.moments.low, self.training.moments.high)]
        ours += [(codes[0], codes[-1]) for codes in self.training.classes]
        theirs = np.stack([self.projection.low, self.projection.high], axis=1)
        projection.log_pairs(job, self.stack, maps.stack, np.array(ours), theirs)

    def run(self) -> NoveltyRun:
        """For the report, after the projection was read."""
        job, plotted = self._job, self._plotted.sample()[0].values.T
        envelope = job.number("ENVELOPE") if job.defines("ENVELOPE") else 100
        return NoveltyRun(
            self.stack.names,
            self._area,
            envelope,
            self.training,
            self.projection,
            plotted,
            job.notes,
            job.heartbeat,
        )

    def _scan(self, work: Callable[[Ints, Floats], Result]) -> Iterator[Result]:
        start, self._passes = 35 - 35 / 2**self._passes, self._passes + 1
        progress = self._job.progress(start, (start + 35) / 2)
        area = "training area" if self._passes == 1 else ""
        blocks = over_blocks(
            self._job,
            self.stack,
            self._region,
            lambda block: work(block.ids, block.values),
            progress,
            area,
        )
        return (result for _, result in blocks)


def _training_region(job: Job, grid: Grid) -> tuple[Region | None, str]:
    """The training cells, and how a methods paragraph describes them."""
    region = both(areas.read(job, "STUDY_AREA", grid), areas.read(job, "TRAINING_AREA", grid))
    where = "in the given polygons" if region else "of the predictor layers"
    placed = records.read(job, "OCCURRENCES", grid)
    if placed is None:
        return region, where
    job.note(f"Occurrences: {placed.account()}")
    species, km = placed.select(job.text("SPECIES")), job.number("BUFFER_KM")
    points = placed.points[(placed.fate == Fate.USED) & np.isin(placed.species, species)]
    if not len(points):
        raise NicheCheckError(f"No record of '{job.text('SPECIES')}' lies on the rasters.")
    if len(species) > 1:
        job.warn(
            f"The records of {len(species)} species make one training area. For one model's own, "
            "set SPECIES."
        )
    where = f"{where} and " * bool(region) + f"within {km:g} km of the {len(points):,} records"
    return both(region, Buffer(points, km, grid)), where
