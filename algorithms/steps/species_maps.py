"""Fitting each species of the distribution map, and mapping them in groups of bands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from ...core.models.distribution import Protocol, fit_distribution, response_curves
from ...core.models.study import Study
from ...core.nulltests.species import OK, too_few_cells
from ...core.sampling.cells import Cells
from ...layers.areas.regions import Buffer, both
from ...layers.output.styles import YES_NO_COLOURS, sequential
from ...layers.rasters.stack import Block
from ...layers.rasters.survey import survey
from ...layers.records.records import Fate, Records
from ...reports.distribution import DETAILED_SPECIES, MappedSpecies
from ..framework.job import Job
from . import modelling, projection
from .mapping import Maps, over_blocks


def fit_species(
    job: Job,
    setting: modelling.Setting,
    records: Records,
    cells: Mapping[str, Cells],
    protocol: Protocol,
) -> list[MappedSpecies]:
    """A result for every species. Raises if none could be fitted."""
    km, progress = job.number("BUFFER_KM"), job.progress(10, 40)

    def tasks() -> Iterator[tuple[MappedSpecies, Cells, Cells | None]]:
        for number, (name, own) in enumerate(cells.items()):
            progress(number / len(cells))
            species = MappedSpecies(
                name, len(own), too_few_cells(len(own), job.integer("MIN_CELLS")) or OK
            )
            buffered = km and species.status == OK
            yield species, own, _background_near(job, setting, records, name) if buffered else None

    results = list(job.in_order(partial(_fit, setting.study, protocol), tasks()))
    fitted = [own for own in results if own.distribution]
    reasons = "; ".join(
        [f"{own.name}: {own.status}" for own in results if not own.distribution][:20]
    )
    if not fitted:
        raise NicheCheckError(f"No species can be mapped. {reasons}.")
    if reasons:
        job.warn(f"{len(results) - len(fitted)} species have no band. {reasons}.")
    modelling.warn_of_unconverged(
        job, sum(own.distribution.unconverged for own in fitted if own.distribution)
    )
    for band, own in enumerate(fitted, 1):
        own.band = band
    return results


def _background_near(job: Job, setting: modelling.Setting, records: Records, name: str) -> Cells:
    points = records.points[
        (records.species == records.names.index(name)) & (records.fate == Fate.USED)
    ]
    region = both(setting.region, Buffer(points, job.number("BUFFER_KM"), setting.stack.grid))
    size, seed = job.integer("BACKGROUND"), job.integer("SEED")
    return survey(
        setting.stack,
        region,
        [],
        background=size,
        seed=seed,
        progress=job.progress(0, 0),
        pool_cells=size,
    ).background


def _fit(
    study: Study, protocol: Protocol, task: tuple[MappedSpecies, Cells, Cells | None]
) -> MappedSpecies:
    species, cells, background = task
    if species.status != OK:
        return species
    try:
        if background is not None:
            study = Study(background, study.method, study.classes)
        species.distribution = fit_distribution(study, cells, protocol)
    except (NicheCheckError, ValueError, ArithmeticError) as error:
        species.status = f"the fit failed: {error}"
        return species
    species.features = study.engine.describe(len(cells) - protocol.held_out(len(cells)))
    if protocol.importance:
        species.responses = response_curves(study, cells, species.distribution)
    return species


def map_species(
    job: Job,
    maps: Maps,
    setting: modelling.Setting,
    fitted: Sequence[MappedSpecies],
    protocol: Protocol,
) -> None:
    """Write the rasters, and give each species its share of the mapped cells."""
    names, threshold = [own.name for own in fitted], job.text("THRESHOLD")
    maps.add("OUTPUT", names, ramp=sequential(0, 1), shown=DETAILED_SPECIES)
    maps.add("SD", names, ramp=sequential(0, 1))
    maps.add("BINARY", names, classes=list(zip((0, 1), YES_NO_COLOURS, ("absent", "present"))))
    present, highest = np.zeros(len(fitted), int), np.zeros(2)
    ranges = np.full((len(maps.stack.bands), 2), [np.inf, -np.inf])
    for group, progress in maps.passes(len(fitted), 8, job.progress(40, 90)):
        cells, predict = 0, partial(_predict, fitted[group.start : group.stop])
        area = "mapped area" if maps.stack is not setting.stack and not group.start else ""
        for block, predictions in over_blocks(
            job, maps.stack, maps.region, predict, progress, area
        ):
            for band, (mean, deviation) in zip(group, predictions):
                binary = mean >= np.float32(fitted[band].summary[threshold])
                maps.write(block, band, OUTPUT=mean, SD=deviation, BINARY=binary)
                present[band] += np.count_nonzero(binary)
            cells += block.values.shape[1]
            if not group.start and block.values.size:
                highest = np.maximum(highest, predictions[0].max(axis=1))
            if area and block.values.size:
                ranges[:, 0] = np.minimum(ranges[:, 0], block.values.min(axis=1))
                ranges[:, 1] = np.maximum(ranges[:, 1], block.values.max(axis=1))
    for own, count in zip(fitted, present):
        own.present_share = count / cells
    maps.recolour("OUTPUT", sequential(0, highest[0] if protocol.form == "raw" else 1))
    maps.recolour("SD", sequential(0, highest[1]))

    area_values = setting.pools["area"].cells.values
    ours = np.stack([area_values.min(axis=0), area_values.max(axis=0)], axis=1)
    projection.log_pairs(job, setting.stack, maps.stack, ours, ranges)


def _predict(species: Sequence[MappedSpecies], block: Block) -> list[Floats]:
    values = block.values.T
    return [
        np.array(own.distribution.predict(values), np.float32)
        for own in species
        if own.distribution
    ]
