"""Streaming a projection through novelty measures: the one block loop of the novelty maps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...core.novelty.mahalanobis import Whitening
from ...core.novelty.measure import Measure, Result
from ...core.novelty.moments import Moments
from ...core.parallel.tasks import Progress
from ...core.sampling.samples import EQUAL, Reservoir
from ...layers.rasters.projection_name import projection_name
from ...layers.rasters.stack import Block, Stack
from ...reports.novelty import NoveltyRun
from ...reports.page import percent
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.outputs import Outputs
from . import areas, predictors, projection, records, training_area
from .mapping import Maps, over_blocks
from .study_area import ground_of
from .training_area import TrainingArea

PLOTTED_CELLS = 4000
MANY_PREDICTORS = 8


def definitions(
    *advanced: p.Definition, essential: Sequence[p.Definition] = ()
) -> list[p.Definition]:
    """The inputs of a novelty map, with those that only it has."""
    return [
        predictors.layers(),
        projection.layers(),
        *essential,
        *training_area.definitions(),
        *p.advanced(
            *projection.pairing(),
            *advanced,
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


def read(job: Job, outputs: Outputs, stack: Stack) -> tuple[TrainingArea, Maps]:
    """The training area, and the maps of PROJECTION, which is checked before the long read."""
    projected = projection.read(job, stack)
    if not any(map(job.has, ("PROJECTION", "TRAINING_AREA", "OCCURRENCES"))):
        job.warn(
            "The predictors are compared with themselves. To find novel conditions, give "
            "PROJECTION, or a smaller training area by TRAINING_AREA or OCCURRENCES."
        )
    maps = Maps(outputs, projected, areas.read(job, "STUDY_AREA", projected.grid))
    return training_area.read(job, stack, job.progress(0, 35)), maps


def note_rank(job: Job, names: Sequence[str], whitening: Whitening) -> None:
    """Say so if the covariance of the continuous predictors is singular."""
    count = whitening.axes.shape[1]
    if whitening.rank < count:
        note = (
            f"The {count} predictors have rank {whitening.rank} at float32 precision, "
            "and Mahalanobis distances are taken in that rank."
        )
        if related := ", ".join(names[i] for i in whitening.related.tolist()):
            note += f" These follow exactly from each other: {related}."
        job.note(note)


def warn_of_broken_relations(job: Job, cells: int) -> None:
    """Coarsely rounded layers break a relation too, and only the user can tell."""
    if cells:
        job.warn(
            f"{cells:,} cells break an exact relation between the predictors of the training area, "
            "and so are novel. If the projection's layers are only rounded more coarsely, leave "
            "out one of the predictors that follow from each other."
        )


def warn_of_many_predictors(job: Job, novel_share: float, count: int) -> None:
    """Every measure finds more with more predictors, whether or not a model depends on them."""
    if novel_share > 0.5 and count >= MANY_PREDICTORS:
        job.warn(
            f"{percent(novel_share)} of the cells are novel, partly because there are {count} "
            "predictors. Each one adds ways to be novel, even if the model hardly uses it. Fit "
            "and check the model with fewer: see 'Select uncorrelated predictors', or keep those "
            "that have some importance in the model."
        )


def _scenario(job: Job) -> str:
    rasters = job.inputs.rasters
    if not rasters["PROJECTION"]:
        return ""
    return projection_name(rasters["PROJECTION"], rasters["PREDICTORS"])


class NoveltyPass:
    """One pass over one projection. A training area and its measures may serve any number."""

    def __init__(self, job: Job, area: TrainingArea, maps: Maps) -> None:
        self._job, self._area, self._maps = job, area, maps
        self._plotted = Reservoir(PLOTTED_CELLS, seed=0, stream=EQUAL)
        self.moments = Moments.of(np.zeros((len(area.stack.bands), 0)))
        """Of the projection's cells so far."""
        self.novel: list[int] = []
        """For each measure, the novel cells so far."""
        self.flagged: list[Any] = []
        """For each measure, the sum of `Novelty.flagged`."""

    def blocks(
        self, measures: Sequence[Measure[Result]], progress: Progress, *, correlated: bool = False
    ) -> Iterator[tuple[Block, list[Result]]]:
        """Each block, with what each measure finds in it."""
        job, maps = self._job, self._maps

        def score(block: Block) -> tuple[Moments, list[Result]]:
            found = [measure.score(block.values) for measure in measures]
            return Moments.of(block.values, correlated), found

        self.novel, self.flagged = [0] * len(measures), [0] * len(measures)
        blocks = over_blocks(job, maps.stack, maps.region, score, progress, "mapped area")
        for block, (moments, found) in blocks:
            self.moments += moments
            for index, novelty in enumerate(found):
                self.novel[index] += int(np.count_nonzero(novelty.novel))
                self.flagged[index] += novelty.flagged
            if maps.previews:
                self._plotted.add(block.ids, block.values.T)
            yield block, found
        ranges = np.stack([self.moments.low, self.moments.high], axis=1)
        projection.log_pairs(job, self._area.stack, maps.stack, self._area.training.ranges, ranges)

    def for_report(self, envelope: float = 100) -> NoveltyRun:
        """What a report needs, once the pass is over."""
        area, plotted = self._area, self._plotted.sample()[0].values.T
        grid = self._maps.stack.grid.crop(self._maps.extent)
        return NoveltyRun(
            area.stack.names,
            area.description,
            envelope,
            area.training,
            self.moments,
            plotted,
            self._job.notes,
            self._job.heartbeat,
            scenario=_scenario(self._job),
            ground=ground_of(grid),
            records=area.records if grid.crs == area.stack.grid.crs else None,
        )
