"""The baseline and the scenarios, each as a stack of the saved models' predictors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core import limits
from ...core.errors import NicheCheckError
from ...core.saved.models import Predictor
from ...layers.areas.regions import Region
from ...layers.grid import Grid, Window
from ...layers.rasters.alignment import common_grid
from ...layers.rasters.bands import Band, Raster, read_bands
from ...layers.rasters.census import Census
from ...layers.rasters.classes import recoded
from ...layers.rasters.names import distinct, position_of, words
from ...layers.rasters.pairing import pair_layers, partners_by_name
from ...layers.rasters.scenarios import BASELINE, group_scenarios
from ...layers.rasters.stack import Stack
from ..framework import parameters as p
from ..framework.job import Job
from . import areas, predictors, projection


def definitions() -> list[p.Definition]:
    return [
        p.layers(
            "PREDICTORS",
            "Baseline predictors",
            "Today's layers, with any categorical ones among them. They are the scenario called "
            "baseline, from which change is measured.",
        ),
        p.layers(
            "SCENARIOS",
            "Scenarios",
            "Layers of other times or places. A file that holds every predictor is a scenario. "
            "Other layers are grouped by folder, and within one by the rest of their names.",
            optional=True,
        ),
        p.text(
            "STATIC",
            "Predictors that do not change",
            "Names with commas between them, such as soil. They keep their baseline values in "
            "every scenario.",
        ),
    ]


@dataclass(frozen=True)
class Scenario:
    """Its bands are in the order of the predictors."""

    name: str
    bands: list[Band]
    grid: Grid
    region: Region | None
    warp: bool
    comparable: bool = True
    """Whether it is read on the baseline's cells."""

    @property
    def extent(self) -> Window:
        """The cells that its maps cover."""
        return self.grid.window & self.region.window if self.region else self.grid.window

    def open(self) -> Stack:
        """Its files stay open as long as the stack is held."""
        return Stack(self.bands, self.grid, self.warp)


def read(job: Job, saved: Sequence[Predictor], used: Sequence[Predictor]) -> list[Scenario]:
    """The baseline first. Of the `saved` predictors, only those that are `used` need a layer."""
    offered, partners = _bands(job.inputs.rasters["PREDICTORS"]), _Partners(job)
    found = partners.in_baseline(saved, used, offered)
    bands = [_as_trained(job, offered[found[one.name]], one) for one in used]
    grid = predictors.stacked(job, bands).grid
    baseline = Scenario(
        BASELINE, bands, grid, areas.read(job, "STUDY_AREA", grid), job.flag("WARP")
    )

    names = distinct([band.name for band in offered])
    static = {_static(name, found, names) for name in job.names("STATIC")}
    needed = [found[one.name] for one in used if found[one.name] not in static]
    rasters = job.inputs.rasters["SCENARIOS"]
    if rasters and not needed:
        raise NicheCheckError("Every predictor is in STATIC, so no scenario can differ from today.")

    def pair(layers: Sequence[Band]) -> dict[int, int]:
        return partners.in_scenario(names, found, static, needed, layers)

    def is_complete(layers: Sequence[Band]) -> bool:
        try:
            return bool(pair(layers))
        except NicheCheckError:
            return False

    groups = group_scenarios(rasters, names, is_complete)
    limits.SCENARIOS.check(len(groups))
    scenarios = [baseline]
    for name, group in groups.items():
        job.heartbeat()
        layers = _bands(group)
        try:
            paired = pair(layers)
            changed = [
                _as_trained(job, layers[paired[index]], one) if index in needed else band
                for one, band, index in zip(used, bands, (found[one.name] for one in used))
            ]
            scenarios.append(_placed(job, name, changed, baseline))
        except NicheCheckError as error:
            raise NicheCheckError(f"In the scenario '{name}': {error}") from None
    partners.check_all_used()
    for scenario in scenarios:
        if not scenario.extent.size:
            Census(scenario.open()).account("study area")
        pairs = (
            one.name if band.name == one.name else f"{band.name} as {one.name}"
            for one, band in zip(used, scenario.bands)
        )
        job.note(f"The scenario '{scenario.name}' has {', '.join(pairs)}.")
    return scenarios


def _bands(rasters: Sequence[Raster]) -> list[Band]:
    return read_bands(list({raster.source: raster for raster in rasters}.values()))


def _static(typed: str, found: dict[str, int], layers: Sequence[str]) -> int:
    """The baseline layer that a predictor's name, or the layer's own, stands for."""
    known = {**{name: index for index, name in enumerate(layers)}, **found}
    return list(known.values())[position_of(typed, list(known), "STATIC")]


def _as_trained(job: Job, band: Band, predictor: Predictor) -> Band:
    band = replace(band, categorical=predictor.categorical)
    return recoded(band, predictor.labels, job.warn) if predictor.categorical else band


def _placed(job: Job, name: str, bands: list[Band], baseline: Scenario) -> Scenario:
    """On the baseline's grid if it can be, and else on its own."""
    grid = baseline.grid
    apart = [
        band.name
        for band in bands
        if not any((grid.window & place).size for place in grid.windows_of(band.grid))
    ]
    if apart and not baseline.warp:
        grid = common_grid(bands, False, job.note)
        job.warn(
            f"The scenario '{name}' is not on the baseline's grid, so it has ranges and maps of "
            "its own, but no change. If it covers the same ground, turn on WARP."
        )
        scenario = Scenario(name, bands, grid, areas.read(job, "STUDY_AREA", grid), False, False)
    else:
        if apart:
            job.note(f"In '{name}', {', '.join(apart)} were resampled by nearest neighbour.")
        elif not all(_lies_within(band.grid, grid) for band in bands if band not in baseline.bands):
            job.note(
                f"The scenario '{name}' reaches beyond the baseline, and is cut to its extent."
            )
        scenario = replace(baseline, name=name, bands=bands)
    projection.check_units(job, baseline.open(), scenario.open())
    return scenario


def _lies_within(inner: Grid, outer: Grid) -> bool:
    return (
        sum((outer.window & place).size for place in outer.windows_of(inner)) == inner.window.size
    )


class _Partners:
    """PAIR_BY and PARTNERS, whose pairs each apply wherever their layer is."""

    def __init__(self, job: Job) -> None:
        self._by_order, self._used = job.text("PAIR_BY") == "order", set[tuple[str, str]]()
        self._pairs = [
            (ours.strip(), theirs.strip())
            for ours, _, theirs in (pair.partition("=") for pair in job.names("PARTNERS"))
        ]

    def in_baseline(
        self, saved: Sequence[Predictor], used: Sequence[Predictor], offered: Sequence[Band]
    ) -> dict[str, int]:
        """By predictor, the position of its layer."""
        names, layers = [one.name for one in saved], [band.name for band in offered]
        pairs = self._among(layers, {})
        found, doubtful = partners_by_name(names, layers, pairs)
        needed = [names.index(one.name) for one in used]
        if self._by_order and set(needed) - set(found):
            found = dict(enumerate(pair_layers(names, layers, "order", pairs)))
        if faults := _faults(names, needed, found, doubtful):
            raise NicheCheckError(
                f"PREDICTORS do not match the models: {faults}. The layers are "
                f"{', '.join(layers)}. Add what is missing, categorical layers too, or name pairs "
                "in PARTNERS as 'predictor=layer'."
            )
        return {names[index]: position for index, position in found.items()}

    def in_scenario(
        self,
        names: Sequence[str],
        baseline: dict[str, int],
        static: set[int],
        needed: Sequence[int],
        offered: Sequence[Band],
    ) -> dict[int, int]:
        """By the position of a baseline layer, that of its partner."""
        layers = [band.name for band in offered]
        pairs = self._among(layers, {name: names[index] for name, index in baseline.items()})
        if self._by_order:
            ours = [i for i in range(len(names)) if i not in static or len(layers) == len(names)]
            return dict(zip(ours, pair_layers([names[i] for i in ours], layers, "order", pairs)))
        found, doubtful = partners_by_name(names, layers, pairs)
        if faults := _faults(names, needed, found, doubtful):
            raise NicheCheckError(
                f"{faults}. Its layers are {', '.join(layers)}. If a predictor keeps its baseline "
                "values, name it in STATIC. Otherwise add its layer, give each scenario a folder "
                "of its own, or name pairs in PARTNERS as 'predictor=layer'."
            )
        return found

    def check_all_used(self) -> None:
        """Raise if a pair names no layer."""
        if unused := [pair for pair in self._pairs if pair not in self._used]:
            raise NicheCheckError(
                f"PARTNERS has '{'='.join(filter(None, unused[0]))}', which names no layer. "
                "Write each pair as 'predictor=layer'."
            )

    def _among(self, layers: Sequence[str], renamed: dict[str, str]) -> list[str]:
        here = set(map(words, layers))
        pairs = [pair for pair in self._pairs if words(pair[1]) in here]
        self._used.update(pairs)
        return [f"{renamed.get(ours, ours)}={theirs}" for ours, theirs in pairs]


def _faults(
    names: Sequence[str], needed: Sequence[int], found: dict[int, int], doubtful: set[int]
) -> str:
    return "; ".join(
        f"'{names[index]}' has {'several layers' if index in doubtful else 'no layer'}"
        for index in needed
        if index not in found
    )
