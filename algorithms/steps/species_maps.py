"""Mapping fitted species, in groups of bands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ...core.arrays import Floats
from ...core.models.distribution import Distribution
from ...layers.output.styles import YES_NO_COLOURS, sequential
from ...layers.rasters.stack import Block
from ...reports.distribution import DETAILED_SPECIES
from ..framework.job import Job
from . import projection
from .mapping import Maps, over_blocks
from .study_area import StudyAreaData

BAND_COPIES = 8
"""How often a band's values are in memory: in three files, and on the way there."""


def map_each(
    job: Job, maps: Maps, area: StudyAreaData, fitted: Mapping[str, Distribution]
) -> dict[str, float]:
    """Write the rasters. Returns the share of the mapped cells in which each species is present."""
    names, models, threshold = list(fitted), list(fitted.values()), job.text("THRESHOLD")
    maps.add("OUTPUT", names, ramp=sequential(0, 1), shown=DETAILED_SPECIES)
    maps.add("SD", names, ramp=sequential(0, 1))
    maps.add("BINARY", names, classes=list(zip((0, 1), YES_NO_COLOURS, ("absent", "present"))))
    present, highest = np.zeros(len(models), np.int64), np.zeros(2)
    ranges = np.full((len(maps.stack.bands), 2), [np.inf, -np.inf])
    for group, progress in maps.passes(len(models), BAND_COPIES, job.progress(40, 90)):
        cells, predict = 0, partial(_predict, models[group.start : group.stop])
        label = "mapped area" if maps.stack is not area.stack and not group.start else ""
        for block, predictions in over_blocks(
            job, maps.stack, maps.region, predict, progress, label
        ):
            for band, (mean, deviation) in zip(group, predictions):
                binary = models[band].is_present(mean, threshold)
                maps.write(block, band, OUTPUT=mean, SD=deviation, BINARY=binary)
                present[band] += np.count_nonzero(binary)
            cells += block.values.shape[1]
            if not group.start and block.values.size:
                highest = np.maximum(highest, predictions[0].max(axis=1))
            if label and block.values.size:
                ranges[:, 0] = np.minimum(ranges[:, 0], block.values.min(axis=1))
                ranges[:, 1] = np.maximum(ranges[:, 1], block.values.max(axis=1))
    maps.recolour("OUTPUT", sequential(0, highest[0] if models[0].form == "raw" else 1))
    maps.recolour("SD", sequential(0, highest[1]))

    area_values = area.pools["area"].cells.values
    trained = np.stack([area_values.min(axis=0), area_values.max(axis=0)], axis=1)
    projection.log_pairs(job, area.stack, maps.stack, trained, ranges)
    return dict(zip(names, (present / cells).tolist()))


def _predict(models: Sequence[Distribution], block: Block) -> list[Floats]:
    return [np.array(model.predict(block.values.T), np.float32) for model in models]
