"""The study area, surveyed for the algorithms that fit models: its background and its pools."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import NicheCheckError
from ...core.models.background import Background
from ...core.models.collinearity import correlated_pairs
from ...core.models.procedure import Method
from ...core.models.study import FEWEST_OTHER_CELLS, Study
from ...core.nulltests.nulls import NULLS, null_pools, source_of
from ...core.parallel.tasks import Progress
from ...core.sampling.buffers import Buffers
from ...core.sampling.cells import Cells
from ...core.sampling.pools import Pool
from ...layers import crs
from ...layers.areas.regions import Region
from ...layers.grid import Grid
from ...layers.output.rasters import Preview
from ...layers.rasters.bands import read_bands
from ...layers.rasters.stack import Stack
from ...layers.rasters.survey import Survey, survey
from ...layers.records.records import Fate, Records
from ...reports.data_words import Ground
from ...reports.methods import Run
from ..framework.job import Job
from . import areas, procedure, records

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

    @property
    def has_sampled_buffers(self) -> bool:
        """Whether buffers are wanted in an area so large that its pool is only a sample."""
        pool, study = self.pools["area"], self.study
        return bool(study.buffers) and study.correction == "none" and pool.size > len(pool.cells)

    def pools_for(self, nulls: Sequence[str]) -> dict[str, Pool]:
        """The pools of some nulls, with places if the study or the null needs them."""
        pools, has_places = dict(self.pools), self.study.background.cells.places is not None
        placed = [null for null in nulls if has_places or NULLS[null].per_species]
        for name in {source_of(null, pools, self.study.correction) for null in placed}:
            pools[name] = _located_pool(self.stack.grid, pools[name])
        return null_pools(nulls, pools, self.study.correction)

    def picture(self) -> Preview:
        """With 0 on the study area, and 1 on any collection cells."""
        picture = Preview(self.stack.grid, self.stack.extent(self.region), COLLECTION_MAP_PIXELS)
        for value, name in enumerate(("area", "collections")):
            if name in self.pools:
                picture.mark(self.pools[name].cells.ids, value)
        return picture

    def for_report(self, job: Job) -> Run:
        """What a report says of the settings."""
        grid, background, tables = self.stack.grid, self.study.background, self.survey.records
        counts = tables[0].counts() if job.defines("OCCURRENCES") else {}
        has_table = job.defines("COLLECTIONS") and job.has("COLLECTIONS")
        columns = sorted(set(background.columns.tolist()) - background.classes.keys())
        cells, names = background.cells, [background.names[i] for i in columns]
        return Run(
            self.study,
            {name: pool.size for name, pool in self.pools.items()},
            counts_by_area(job, grid),
            ground_of(grid.crop(self.stack.extent(self.region))),
            {name: used for name, (_, used) in counts.items()},
            int(np.sum(tables[-1].fate == Fate.USED)) if has_table else 0,
            correlated_pairs(cells.values[:, columns], cells.weights, names),
            job.notes,
            job.heartbeat,
        )


def ground_of(grid: Grid) -> Ground:
    """What a report says of a grid."""
    unit = crs.reference(grid.crs).GetLinearUnitsName() if grid.crs else ""
    size = grid.cell_width, grid.cell_height
    unit = "degree" if crs.is_geographic(grid.crs) else unit
    return Ground(grid.bounds, size, crs.crs_name(grid.crs), unit)


def located(grid: Grid, cells: Cells) -> Cells:
    """The cells with their places. Those are slow to find, so they are added only on need."""
    return cells if cells.places is not None else replace(cells, places=grid.places(cells.ids))


def _located_pool(grid: Grid, pool: Pool) -> Pool:
    return Pool(located(grid, pool.cells), pool.weights, pool.size)


def counts_by_area(job: Job, grid: Grid) -> bool:
    """Whether cells are weighted by their ground area, which a grid without a CRS does not have."""
    return job.text("CELL_WEIGHTS") == "area" and bool(grid.crs)


def read(
    job: Job,
    stack: Stack,
    method: Method,
    progress: Progress,
    occurrences: Records | None = None,
    *,
    validated: bool = False,
    even_background: bool = False,
) -> StudyAreaData:
    """Read the study area and the collections.

    `validated` is for a run that splits sets into folds, whether or not it tunes.
    `even_background` makes the background count cells equally, whatever the nulls do.
    """
    correction = procedure.correction(job)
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
        seed=method.seed,
        by_area=counts_by_area(job, stack.grid),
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
    source = "area" if correction == "none" else correction
    km = job.number("BUFFER_KM") if job.defines("BUFFER_KM") else 0
    size, buffers = job.integer("BACKGROUND"), None
    if km:
        pools[source] = job.cancellable(lambda: _located_pool(stack.grid, pools[source]))
        buffers = Buffers(pools[source], km, size, method.seed)
    pool = pools[source].even() if even_background and source == "area" else pools[source]
    cells = pool.background(size, method.seed)
    if (validated or method.validates) and method.folds not in ("random", "jackknife"):
        cells = located(stack.grid, cells)
    elsewhere = [found.area.cells.values, found.record_cells.values]
    background = Background(cells, found.classes, stack.names, elsewhere)
    _warn_of_unused_predictors(job, background)
    study = Study(background, method, correction=correction, buffers=buffers)
    if correction != "none" and len(background) < FEWEST_OTHER_CELLS:
        raise NicheCheckError(_too_few_collections(len(background)))
    return StudyAreaData(stack, region, effort, found, study, pools)


def read_with_species(
    job: Job, stack: Stack, method: Method, progress: Progress, *, validated: bool = False
) -> tuple[StudyAreaData, Records, dict[str, Cells]]:
    """The study area, the occurrences, and the cells of the SPECIES among them."""
    placed = records.read(job, "OCCURRENCES", stack.grid)
    if placed is None:
        raise NicheCheckError("OCCURRENCES is empty. Choose a layer or a file of records.")
    selected = placed.select(job.text("SPECIES"))
    area = read(job, stack, method, progress, placed, validated=validated)
    settled, background = area.survey.records[0], area.study.background.cells
    species = area.survey.species(settled, selected)
    if background.places is not None:
        species = {name: located(stack.grid, cells) for name, cells in species.items()}
    if area.study.correction != "none":
        shared = [int(background.holds(one.ids).sum()) for one in species.values() if len(one)]
        fewest = min(shared, default=0)
        if len(background) - fewest < FEWEST_OTHER_CELLS:
            raise NicheCheckError(_too_few_collections(len(background) - fewest))
    return area, settled, species


def _too_few_collections(cells: int) -> str:
    return (
        f"The collections have {cells} cells beyond the species' own, and a bias correction needs "
        f"{FEWEST_OTHER_CELLS}. Give the records of the whole target group as COLLECTIONS, or set "
        "BIAS_CORRECTION to 'none'."
    )


def _warn_of_unused_predictors(job: Job, background: Background) -> None:
    for index, name in enumerate(background.names):
        if index not in background.columns:
            reason = (
                "repeats another" if np.ptp(background.cells.values[:, index]) else "is constant"
            )
            job.warn(f"Predictor '{name}' {reason} in the study area, so it has no effect.")
