"""Mapping fitted species, in groups of bands."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...core.arrays import Flags, Floats, Ints
from ...core.models.distribution import Distribution
from ...core.parallel.tasks import Progress
from ...core.saved.novelty import NoveltyRule
from ...layers.output.rasters import Preview
from ...layers.output.styles import YES_NO_COLOURS, sequential
from ...layers.rasters.stack import Block
from ...reports.mapped import Mapped, NovelCells
from ..framework.job import Job
from . import projection
from .mapping import Maps, over_blocks
from .study_area import StudyAreaData, ground_of

BAND_COPIES = 8
"""How often a band's values are in memory: in three files, and on the way there."""


@dataclass(frozen=True)
class Subjects:
    """The species to map."""

    fitted: Mapping[str, Distribution]
    pictured: Collection[str] = ()
    rules: Mapping[str, NoveltyRule] = field(default_factory=dict)
    """Of those whose novel cells are to be found."""


class _Tally:
    """What is kept of one species' map, as its blocks go by."""

    def __init__(self, maps: Maps, side: int, *, pictured: bool, judged: bool) -> None:
        self.present = self.novel = self.present_and_novel = 0
        self.picture, self.novelty = (
            Preview(maps.stack.grid, maps.extent, side) if wanted else None
            for wanted in (pictured, judged)
        )

    def add(self, block: Block, suitability: Floats, present: Flags, classes: Ints | None) -> None:
        self.present += int(np.count_nonzero(present))
        if self.picture:
            self.picture.write(block.window, block.valid, suitability)
        if self.novelty and classes is not None:
            self.novelty.write(block.window, block.valid, classes)
            self.novel += int(np.count_nonzero(classes))
            self.present_and_novel += int(np.count_nonzero(classes[present]))

    def novel_cells(self, cells: int) -> NovelCells | None:
        of_range = self.present_and_novel / self.present if self.present else None
        return NovelCells(self.novelty, self.novel / cells, of_range) if self.novelty else None


def add_rasters(maps: Maps, names: Sequence[str]) -> None:
    """Declare OUTPUT, SD and BINARY, with a band for each species."""
    maps.add("OUTPUT", names, ramp=sequential(0, 1))
    maps.add("SD", names, ramp=sequential(0, 1))
    maps.add("BINARY", names, classes=list(zip((0, 1), YES_NO_COLOURS, ("absent", "present"))))


def map_each(
    job: Job, maps: Maps, area: StudyAreaData, subjects: Subjects, progress: Progress
) -> Mapped:
    """Predict every species, and write whichever rasters `maps` has."""
    names, models = list(subjects.fitted), list(subjects.fitted.values())
    side, threshold = 700 if len(names) == 1 else 400, job.text("THRESHOLD")
    tallies = {
        name: _Tally(maps, side, pictured=name in subjects.pictured, judged=name in subjects.rules)
        for name in names
    }
    highest, ranges = np.zeros(2), np.full((len(maps.stack.bands), 2), [np.inf, -np.inf])
    for group, stage in maps.passes(len(models), BAND_COPIES, progress):
        cells, predict = 0, partial(_predict, subjects, names[group.start : group.stop])
        label = "mapped area" if maps.stack is not area.stack and not group.start else ""
        for block, results in over_blocks(job, maps.stack, maps.region, predict, stage, label):
            for band, ((mean, deviation), classes) in zip(group, results):
                binary = models[band].is_present(mean, threshold)
                maps.write(block, band, OUTPUT=mean, SD=deviation, BINARY=binary)
                tallies[names[band]].add(block, mean, binary, classes)
            cells += block.values.shape[1]
            if not group.start and block.values.size:
                highest = np.maximum(highest, results[0][0].max(axis=1))
            if label and block.values.size:
                ranges[:, 0] = np.minimum(ranges[:, 0], block.values.min(axis=1))
                ranges[:, 1] = np.maximum(ranges[:, 1], block.values.max(axis=1))
    maps.recolour("OUTPUT", sequential(0, highest[0] if models[0].form == "raw" else 1))
    maps.recolour("SD", sequential(0, highest[1]))

    area_values = area.pools["area"].cells.values
    trained = np.stack([area_values.min(axis=0), area_values.max(axis=0)], axis=1)
    projection.log_pairs(job, area.stack, maps.stack, trained, ranges)
    return Mapped(
        ground_of(maps.stack.grid.crop(maps.extent)),
        cells,
        {name: tally.present / cells for name, tally in tallies.items()},
        {name: tally.picture for name, tally in tallies.items() if tally.picture},
        {name: novel for name, tally in tallies.items() if (novel := tally.novel_cells(cells))},
    )


def _predict(
    subjects: Subjects, names: Sequence[str], block: Block
) -> list[tuple[Floats, Ints | None]]:
    """Each species' mean and deviation, and its classes of novelty if it has a rule."""
    models, rules = [subjects.fitted[name] for name in names], list(map(subjects.rules.get, names))
    values = dict(zip(models[0].names, block.values))
    classes = {rule: rule.classify(values) for rule in set(rules) if rule}
    return [
        (np.array(model.predict(block.values.T), np.float32), classes[rule] if rule else None)
        for model, rule in zip(models, rules)
    ]
