"""The study area, surveyed for the algorithms that fit models: its background and its pools."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import NicheCheckError
from ...core.models.background import Background
from ...core.models.procedure import Method
from ...core.models.study import Study
from ...core.nulltests.nulls import NULLS, null_pools, source_of
from ...core.parallel.tasks import Progress
from ...core.sampling.cells import Cells
from ...core.sampling.pools import Pool
from ...layers.areas.regions import Region
from ...layers.output.rasters import Preview
from ...layers.rasters.bands import read_bands
from ...layers.rasters.stack import Stack
from ...layers.rasters.survey import Survey, survey
from ...layers.records.records import Records
from ...reports.methods import Run
from ..framework.job import Job
from . import areas, records

COLLECTION_MAP_PIXELS = 400


@dataclass(frozen=True)
class StudyAreaData:
    """All that a model or a test needs to know of the area and of where collectors went."""

    stack: Stack
    region: Region | None
    effort_raster: Stack | None
    survey: Survey
    study: Study
    pools: dict[str, Pool]
    """`area`, and with collections also `collections` and `effort`."""

    def located(self, cells: Cells) -> Cells:
        """The cells with their places."""
        return replace(cells, places=self.stack.grid.places(cells.ids))

    def pools_for(self, nulls: Sequence[str], *, located: bool = False) -> dict[str, Pool]:
        """The pools of some nulls. Places are slow to find, so they are added only on need."""
        pools = dict(self.pools)
        for name in {
            source_of(null, pools) for null in nulls if located or NULLS[null].per_species
        }:
            pools[name] = Pool(
                self.located(pools[name].cells), pools[name].weights, pools[name].size
            )
        return null_pools(nulls, pools)

    def collection_map(self) -> Preview | None:
        """A picture with 0 on the study area and 1 on the collection cells, if there are any."""
        if "collections" not in self.pools:
            return None
        picture = Preview(self.stack.grid, self.stack.extent(self.region), COLLECTION_MAP_PIXELS)
        for value, name in enumerate(("area", "collections")):
            picture.mark(self.pools[name].cells.ids, value)
        return picture

    def for_report(self, job: Job) -> Run:
        """What a report says of the settings."""
        return Run(self.study, self.pools["area"].size, job.notes, job.heartbeat)


def read(
    job: Job, stack: Stack, method: Method, progress: Progress, occurrences: Records | None = None
) -> StudyAreaData:
    """Read the study area and the collections."""
    region = areas.read(job, "STUDY_AREA", stack.grid)
    collections = effort = None
    if job.defines("COLLECTIONS"):
        collections = records.read(job, "COLLECTIONS", stack.grid)
        if job.has("COLLECTION_RASTER"):
            bands = read_bands(job.inputs.rasters["COLLECTION_RASTER"])
            effort = Stack(bands[:1], stack.grid, job.flag("WARP"))
    tables = {"Occurrences": occurrences, "Collections": collections}
    given = {label: table for label, table in tables.items() if table}
    found = survey(
        stack,
        region,
        list(given.values()),
        background=job.integer("BACKGROUND"),
        seed=method.seed,
        progress=progress,
        effort=effort,
    )
    job.note(found.account)
    settled = dict(zip(given, found.records))
    for label, table in settled.items():
        records.account(job, label, table)

    pools = {"area": found.area, **found.raster_pools}
    if collections:
        pools |= found.record_pools(settled["Collections"], settled.get("Occurrences"))
    if "collections" in pools:
        job.note(f"There are {pools['collections'].size:,} collection cells.")
    background = Background(found.background, found.classes, stack.names)
    _warn_of_unused_predictors(job, background)
    return StudyAreaData(stack, region, effort, found, Study(background, method), pools)


def read_with_species(
    job: Job, stack: Stack, method: Method, progress: Progress
) -> tuple[StudyAreaData, Records, dict[str, Cells]]:
    """The study area, the occurrences, and the cells of the SPECIES among them."""
    placed = records.read(job, "OCCURRENCES", stack.grid)
    if placed is None:
        raise NicheCheckError("OCCURRENCES is empty. Choose a layer or a file of records.")
    selected = placed.select(job.text("SPECIES"))
    area = read(job, stack, method, progress, placed)
    settled = area.survey.records[0]
    return area, settled, area.survey.species(settled, selected)


def _warn_of_unused_predictors(job: Job, background: Background) -> None:
    for index, name in enumerate(background.names):
        if index not in background.columns:
            reason = (
                "repeats another" if np.ptp(background.cells.values[:, index]) else "is constant"
            )
            job.warn(f"Predictor '{name}' {reason} in the background, so it has no effect.")
