"""Streaming each scenario once through all species, and stacking their ranges afterwards.

Tiles are whole tiles of the output files, so that any number of bands can be written as they come.
The ranges wait on disk, at two bits per cell, for the scenarios and the sums that need them later.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.parallel.tasks import Progress, stage
from ...core.saved import range_change
from ...core.saved.projection import Projected, Projector, Tile, pack, unpack
from ...core.saved.range_change import RangeChange, change_classes, has, is_present
from ...core.saved.richness import Richness, agreement, endemism
from ...layers.grid import Window
from ...layers.ground_area import cell_km2
from ...layers.output.rasters import NODATA, Preview, RasterWriter
from ...layers.output.spool import Spool
from ...layers.output.styles import counting, ramp_style, sequential
from ...layers.rasters.census import Census
from ...layers.rasters.stack import BLOCK_VALUES, TILE, Block
from ...reports.projection import PICTURED_SCENARIOS, PICTURED_SPECIES
from ...reports.projection_run import ScenarioResult
from ..framework.job import Job
from ..framework.outputs import Outputs
from .scenario_maps import MapFolder
from .scenarios import Scenario

MOST_TILES = 2
"""Side by side in one block. More would leave the processor's cache."""


@dataclass(frozen=True)
class Part:
    """A group of species on one block."""

    block: Block
    tile: Tile
    group: range
    baseline: Ints | None


class Passes:
    """The scenarios, projected one after the other from the baseline on."""

    def __init__(
        self,
        job: Job,
        outputs: Outputs,
        projector: Projector,
        scenarios: Sequence[Scenario],
        predictors: Sequence[str],
    ) -> None:
        self._job, self._outputs, self._projector = job, outputs, projector
        self._scenarios, self._baseline, self._predictors = scenarios, scenarios[0], predictors
        self._folder = MapFolder(outputs, scenarios, projector, job.text("NOVEL_CELLS"))
        self._spool = Spool(outputs.enter_context((outputs.scratch / "ranges").open("w+b")))
        self._richness = self._open("RICHNESS", [scenario.name for scenario in scenarios])
        self._highest = {"suitability": 0.0, "richness": 1.0}
        self.ends = np.zeros((len(predictors), 2))
        """Each predictor's lowest and highest value in the scenario that was projected last."""

    def project(self, scenario: Scenario, progress: Progress) -> ScenarioResult:
        """Write a scenario's maps and its richness."""
        projector, number = self._projector, self._scenarios.index(scenario)
        writers, pictures = self._folder.open(scenario), self._pictures(scenario, number)
        areas: Floats = np.zeros((len(projector.species), len(range_change.STATES)))
        area_km2, novel_km2 = 0.0, np.zeros(len(projector.species))
        kept = "ENDEMISM" in self._outputs or "AGREEMENT" in self._outputs
        kept |= not number and len(self._scenarios) > 1

        def work(part: Part) -> tuple[Part, Projected, Richness]:
            found = projector.project(part.tile, part.group, part.baseline)
            return part, found, Richness.of(found.states)

        for part, found, counts in self._job.in_order(work, self._parts(scenario, progress)):
            block, group = part.block, part.group
            areas[group] += found.areas
            novel_km2[group] += [judged.novel_km2 for judged in found.novelty]
            if kept:
                self._spool[number, block.window, group] = pack(found.states)
            self._write_species(part, found, writers, pictures)
            if not group.start:
                area_km2 += float(part.tile.km2[part.tile.valid].sum())
                richness = counts
            else:
                richness += counts
            if group.stop == len(projector.species):
                self._write_richness(number, part, richness, pictures)

        for writer in writers.values():
            writer.close()
        if not number:
            areas = range_change.as_unchanged(areas)
        changes = [
            RangeChange()
            if threshold is None
            else RangeChange.of(km2, compared=scenario.comparable)
            for threshold, km2 in zip(projector.thresholds, areas)
        ]
        return ScenarioResult(
            scenario.name, scenario.comparable, changes, area_km2, novel_km2 / area_km2, pictures
        )

    def finish(self, results: Sequence[ScenarioResult], progress: Progress) -> None:
        """Write ENDEMISM and AGREEMENT, and give all scenarios one scale."""
        self._folder.style_suitability(
            self._highest["suitability"] if self._projector.form == "raw" else 1
        )
        self._outputs.style("RICHNESS", ramp_style(counting(self._highest["richness"])))
        self._write_endemism(results, stage(progress, 0, 0.5))
        self._write_agreement(stage(progress, 0.5, 1))

    def _windows(self, scenario: Scenario) -> list[Window]:
        extent = scenario.extent
        width = TILE * int(np.clip(BLOCK_VALUES // len(self._predictors) // TILE**2, 1, MOST_TILES))
        return [
            Window(top, left, top + TILE, left + width) & extent
            for top in range(extent.top, extent.bottom, TILE)
            for left in range(extent.left, extent.right, width)
        ]

    def _parts(self, scenario: Scenario, progress: Progress) -> Iterator[Part]:
        stack, windows, groups = scenario.open(), self._windows(scenario), self._projector.groups
        census, compared = Census(stack), scenario.comparable and scenario is not self._baseline
        self.ends[:] = np.inf, -np.inf
        for done, window in enumerate(windows):
            more_in_row = window.right < scenario.extent.right
            block = stack.read(window, scenario.region, more_in_row=more_in_row)
            census.add(block)
            values = block.values.astype(np.float32)
            self.ends[:, 0] = np.minimum(self.ends[:, 0], values.min(axis=1, initial=np.inf))
            self.ends[:, 1] = np.maximum(self.ends[:, 1], values.max(axis=1, initial=-np.inf))
            rows, columns = np.ogrid[window.top : window.bottom, window.left : window.right]
            km2 = cell_km2(scenario.grid, rows, columns)
            tile = Tile(block.valid.ravel(), dict(zip(self._predictors, values)), km2.ravel())
            for group in groups:
                progress((done + group.start / groups[-1].stop) / len(windows))
                yield Part(block, tile, group, self._spool[0, window, group] if compared else None)
        self._job.note(census.account(f"scenario '{scenario.name}'"))

    def _pictures(self, scenario: Scenario, number: int) -> dict[tuple[str, int], Preview]:
        if "REPORT" not in self._outputs:
            return {}
        keys = [("richness", 0), ("difference", 0)]
        if number <= PICTURED_SCENARIOS:
            keys.append(("novel", 0))
            shown = range(min(len(self._projector.species), PICTURED_SPECIES))
            keys += [(kind, index) for kind in ("suitability", "change") for index in shown]
        return {key: Preview(scenario.grid, scenario.extent, 400) for key in keys}

    def _write_species(
        self,
        part: Part,
        found: Projected,
        writers: dict[str, RasterWriter],
        pictures: dict[tuple[str, int], Preview],
    ) -> None:
        window, valid = part.block.window, part.block.valid
        for band, suitability, judged, states in zip(
            part.group, found.suitability, found.novelty, found.states
        ):
            if not writers and ("change", band) not in pictures:
                continue
            highest = np.fmax.reduce(suitability, initial=self._highest["suitability"])
            self._highest["suitability"] = float(highest)
            cells = states[part.tile.valid]
            maps = {"suitability": suitability, "change": change_classes(cells)}
            if "presence" in writers:
                unknown = has(cells, range_change.UNKNOWN) * np.uint8(NODATA["uint8"])
                maps["presence"] = is_present(cells) | unknown
            if not band or not self._folder.shared_novelty:
                maps["novelty"] = judged.classes
            for kind, values in maps.items():
                if kind in writers:
                    writers[kind].write(window, valid, values, band)
                if (kind, band) in pictures:
                    pictures[kind, band].write(window, valid, values)

    def _write_richness(
        self, number: int, part: Part, richness: Richness, pictures: dict[tuple[str, int], Preview]
    ) -> None:
        window, known = part.block.window, richness.known > 0
        self._highest["richness"] = max(self._highest["richness"], float(richness.present.max()))
        if self._richness:
            self._richness.write(
                window, known.reshape(window.shape), richness.present[known], number
            )
        for kind, cells, values in (
            ("richness", known, richness.present),
            ("difference", richness.compared > 0, richness.difference),
            ("novel", part.tile.valid, 100 * (richness.novel / len(self._projector.species))),
        ):
            if (kind, 0) in pictures:
                pictures[kind, 0].write(window, cells.reshape(window.shape), values[cells])

    def _open(self, name: str, bands: Sequence[str]) -> RasterWriter | None:
        if name not in self._outputs:
            return None
        return self._outputs.raster(name, self._baseline.grid, self._baseline.extent, bands)

    def _ranges(self, number: int, window: Window, group: range) -> Ints:
        self._job.heartbeat()
        return unpack(self._spool[number, window, group], window.size)

    def _write_endemism(self, results: Sequence[ScenarioResult], progress: Progress) -> None:
        writer, highest = self._open("ENDEMISM", [result.name for result in results]), 0.0
        if not writer:
            return
        for number, result in enumerate(results):
            progress(number / len(results))
            km2 = np.array([change.range_km2 for change in result.changes])
            for window in self._windows(self._baseline):
                groups = self._projector.groups
                parts = ((self._ranges(number, window, group), km2[group]) for group in groups)
                values = endemism(parts, window.size)
                highest = float(np.fmax.reduce(values, initial=highest))
                _write_whole(writer, window, values, number)
        self._outputs.style("ENDEMISM", ramp_style(sequential(0, highest)))

    def _write_agreement(self, progress: Progress) -> None:
        writer = self._open("AGREEMENT", [species.name for species in self._projector.species])
        if not writer:
            return
        windows, numbers = self._windows(self._baseline), range(1, len(self._scenarios))
        for done, window in enumerate(windows):
            progress(done / len(windows))
            for group in self._projector.groups:
                shares = agreement(self._ranges(number, window, group) for number in numbers)
                for band, values in zip(group, shares):
                    _write_whole(writer, window, values, band)
        self._outputs.style("AGREEMENT", ramp_style(sequential(0, 1)))


def _write_whole(writer: RasterWriter, window: Window, values: Floats, band: int) -> None:
    writer.write(window, np.ones(window.shape, bool), values, band)
