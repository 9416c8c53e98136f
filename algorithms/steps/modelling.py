"""What the algorithms that fit models share: the method, the nulls and the surveyed area."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import NicheCheckError
from ...core.models.study import Study
from ...core.nulltests.simulation import Measured
from ...core.parallel.tasks import Progress
from ...core.sampling.cells import Cells
from ...core.sampling.pools import Pool
from ...core.sampling.spatial import SpatialPool
from ...layers.areas.regions import Region
from ...layers.output.rasters import Preview
from ...layers.rasters.bands import read_bands
from ...layers.rasters.stack import Stack
from ...layers.rasters.survey import Survey, survey
from ...layers.records.records import Records
from ...reports.methods import Run
from ..framework.job import Job
from . import areas, procedure, records


def study(job: Job, stack: Stack, found: Survey) -> Study:
    """The study on a surveyed area, with a word on each predictor that it cannot use."""
    made = Study(found.background, procedure.read(job), found.classes)
    for index, name in enumerate(stack.names):
        if index not in made.columns:
            reason = (
                "repeats another" if np.ptp(found.background.values[:, index]) else "is constant"
            )
            job.warn(f"Predictor '{name}' {reason} in the background, so it has no effect.")
    return made


@dataclass(frozen=True)
class Setting:
    """All that a test needs to know of the area and of where collectors went."""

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
        """The pools of some nulls."""
        chosen = {null: self.pools[null] for null in nulls if null != "spatial"}
        if located:
            chosen = {
                null: Pool(self.located(pool.cells), pool.weights, pool.size)
                for null, pool in chosen.items()
            }
        if "spatial" in nulls:
            pool = self.pools.get("collections", self.pools["area"])
            chosen["spatial"] = SpatialPool(self.located(pool.cells), pool.size)
        return chosen

    def collection_map(self) -> Preview | None:
        """A picture with 0 on the study area and 1 on the collection cells, if there are any."""
        if "collections" not in self.pools:
            return None
        picture = Preview(self.stack.grid, self.stack.extent(self.region), 400)
        for value, name in enumerate(("area", "collections")):
            picture.mark(self.pools[name].cells.ids, value)
        return picture


def setting(job: Job, stack: Stack, occurrences: Records | None, progress: Progress) -> Setting:
    """Read the study area and the collections."""
    region = areas.read(job, "STUDY_AREA", stack.grid)
    collected = job.defines("COLLECTIONS")
    collections = records.read(job, "COLLECTIONS", stack.grid) if collected else None
    raster = None
    if collected and job.has("COLLECTION_RASTER"):
        raster = Stack(
            read_bands(job.inputs.rasters["COLLECTION_RASTER"])[:1], stack.grid, job.flag("WARP")
        )
    given = {
        name: own
        for name, own in (("Occurrences", occurrences), ("Collections", collections))
        if own
    }
    found = survey(
        stack,
        region,
        list(given.values()),
        background=job.integer("BACKGROUND"),
        seed=job.integer("SEED"),
        progress=progress,
        effort=raster,
    )
    job.note(found.account)
    settled = dict(zip(given, found.records))
    for name, own in settled.items():
        records.account(job, name, own)

    pools = {"area": found.area, **found.raster_pools}
    if collections:
        pools |= found.record_pools(settled["Collections"], settled.get("Occurrences"))
    if "collections" in pools:
        job.note(f"There are {pools['collections'].size:,} collection cells.")
    return Setting(stack, region, raster, found, study(job, stack, found), pools)


def species_setting(
    job: Job, stack: Stack, progress: Progress
) -> tuple[Setting, Records, dict[str, Cells]]:
    """The setting, the occurrences, and the cells of the SPECIES among them."""
    placed = records.read(job, "OCCURRENCES", stack.grid)
    if placed is None:
        raise NicheCheckError("OCCURRENCES is empty. Choose a layer or a file of records.")
    selected = placed.select(job.text("SPECIES"))
    read = setting(job, stack, placed, progress)
    settled = read.survey.records[0]
    return read, settled, read.survey.species(settled, selected)


def warn_of_fits(job: Job, measured: Sequence[Measured]) -> None:
    """Report fits that went wrong."""
    if failed := sum(sets.failed for sets in measured):
        cause = next((sets.failure for sets in measured if sets.failure), "")
        job.warn(
            f"{failed:,} fits failed. A failed null fit counts as beating the species. "
            f"{cause}".strip()
        )
    warn_of_unconverged(job, sum(sets.unconverged for sets in measured))


def warn_of_unconverged(job: Job, fits: int) -> None:
    """Report fits that stopped early."""
    if fits:
        job.warn(f"{fits:,} fits stopped short of the optimum. Their values are used as they are.")


def run_of(job: Job, setting: Setting) -> Run:
    """What a report says of the settings."""
    area = setting.pools["area"].size
    return Run(
        setting.stack.names,
        setting.study,
        area,
        job.integer("REPLICATES") if job.defines("ALPHA") else 0,
        job.number("ALPHA") if job.defines("ALPHA") else 0,
        job.notes,
        job.heartbeat,
    )
