"""The report on saved models under scenarios: richness, winners and losers, and novelty."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..layers.output.styles import CHANGE_CLASSES, Ramp, counting, sequential
from . import projection_figures as figures
from .drawing import Picture, map_figure
from .page import Page, percent
from .projection_methods import methods_paragraph
from .projection_run import ProjectionRun, ScenarioResult
from .references import cited_in

PICTURED_SCENARIOS, PICTURED_SPECIES = 4, 3
RICHNESS_SCENARIOS = 8
"""The most scenarios whose richness is pictured, or that get a column each."""
LISTED_ROWS = 1000
SMALL = 3.0
"""Inches across a map in a gallery."""


def projection_report(run: ProjectionRun, results: Sequence[ScenarioResult]) -> str:
    """The page. The baseline comes first among the results."""
    page = Page("Projection of saved models", _verdict(run, results), run.notes)
    compared = [result for result in results[1:] if result.comparable]
    _add_scenarios(page, run, results)
    if run.has_ranges:
        _add_richness(page, run, results[0], compared)
        _add_winners_and_losers(page, run, results[0], compared)
        _add_ranges(page, run, results)
    _add_novelty(page, run, results)
    _add_species_maps(page, run, results)
    methods = methods_paragraph(run, results)
    return page.finish(methods, cited_in(methods))


def _verdict(run: ProjectionRun, results: Sequence[ScenarioResult]) -> str:
    today, *others = results
    count = len(others)
    onto = f" and {count} scenario{'s' if count > 1 else ''}" if others else ""
    sentences = [f"Projected: {run.subject}, onto the baseline{onto}."]
    if run.has_ranges:
        median = float(np.nanmedian(today.column("range_km2")))
        sentences.append(
            f"In the baseline the {'median ' if len(today.changes) > 1 else ''}range is "
            f"{_km2(median)} km², which is {percent(median, today.area_km2)} of the area."
        )
    changed = [result for result in others if _median_change(result) is not None]
    if len(changed) > 2:
        changed.sort(key=lambda result: _median_change(result) or 0.0)
        sentences.append("The worst and the best scenario follow.")
        changed = [changed[0], changed[-1]]
    sentences += [_outlook(run, result) for result in changed]
    return " ".join(sentences)


def _outlook(run: ProjectionRun, result: ScenarioResult) -> str:
    changes, median = result.column("change_percent"), _signed(_median_change(result))
    text = f"In '{result.name}' the range changes by {median}"
    if len(changes) > 1:
        text = (
            f"In '{result.name}' the ranges of {(changes < 0).sum():,} species shrink and those of "
            f"{(changes > 0).sum():,} grow, with a median change of {median}"
        )
    if run.projector.masks:
        unknown, before = result.total("unknown_km2"), _baseline_km2(result)
        return f"{text}, leaving aside {percent(unknown, before)} of today's ranges as unknown."
    novel = _share(result.total("novel_km2"), result.total("range_km2"))
    return f"{text}; {novel} of the range area lies in novel cells." if novel else f"{text}."


def _baseline_km2(result: ScenarioResult) -> float:
    return sum(map(result.total, ("stable_km2", "loss_km2", "unknown_km2")))


def _median_change(result: ScenarioResult, figure: str = "change_percent") -> float | None:
    changes = result.column(figure)
    return float(np.nanmedian(changes)) if np.isfinite(changes).any() else None


def _add_scenarios(page: Page, run: ProjectionRun, results: Sequence[ScenarioResult]) -> None:
    def row(result: ScenarioResult) -> list[Any]:
        changes, ranges = result.column("change_percent"), result.total("range_km2")
        cells = [result.name, _km2(result.area_km2), percent(float(result.novel_shares.mean()))]
        cells.append(f"{ranges / result.area_km2:.2f}" if run.has_ranges else "")
        cells.append(_share(result.total("novel_km2"), ranges))
        if result is results[0] or not np.isfinite(changes).any():
            return cells + [""] * 7
        gone = changes == -100
        unknown = result.total("unknown_km2")
        return [
            *cells,
            _share(result.total("novel_gain_km2"), result.total("gain_km2")),
            _signed(_median_change(result)),
            _signed(_median_change(result, "no_dispersal_change_percent")),
            *(int(chosen.sum()) for chosen in (changes < 0, changes > 0, gone)),
            _share(unknown, _baseline_km2(result)) if unknown else "",
        ]

    page.heading("Scenarios")
    header = ["Scenario", "Area, km²", "Novel area", "Mean richness", "Novel in ranges"]
    header += ["Novel in gains", "Median change", "With no dispersal", "Species shrinking"]
    header += ["Species growing", "Species with no range left", "Ranges unknown"]
    page.table(header, map(row, results))
    page.paragraph(
        f"A cell is novel where, by {run.novel_by}, it is unlike the area that a model was trained "
        "on. There the model extrapolates, and neither a gain nor a loss can be relied on."
    )


def _add_richness(
    page: Page, run: ProjectionRun, today: ScenarioResult, compared: Sequence[ScenarioResult]
) -> None:
    if len(today.changes) == 1:
        return
    richness = [result.pictures["richness", 0] for result in (today, *compared)]
    ramp = counting(figures.highest(richness))
    page.heading("Species richness")
    caption = "The number of species present in the baseline."
    if run.projector.masks:
        caption += " A species does not count where it is masked."
    page.figure(map_figure(richness[0], ramp, unit="Species"), caption)
    shown = compared[:RICHNESS_SCENARIOS]
    differences = figures.diverging(figures.highest(r.pictures["difference", 0] for r in shown))
    for result in shown:
        page.gallery(
            _small(run, result.pictures[kind, 0], scale, unit, f"{what} '{result.name}'.")
            for kind, scale, unit, what in (
                ("richness", ramp, "Species", "Richness in"),
                ("difference", differences, "Species gained", "Its change from the baseline to"),
            )
        )
    if len(compared) > len(shown):
        page.paragraph(f"These are the first {len(shown)} scenarios. RICHNESS has them all.")
    if len(compared) > 1:
        spread = figures.spread(richness[1:])
        page.figure(
            map_figure(spread, counting(figures.highest([spread])), unit="Species"),
            f"The spread between the {len(compared)} scenarios: the highest richness in any of "
            "them, less the lowest.",
        )


def _add_winners_and_losers(
    page: Page, run: ProjectionRun, today: ScenarioResult, compared: Sequence[ScenarioResult]
) -> None:
    changes = np.array([result.column("change_percent") for result in compared]).T
    if changes.size < 2 or not np.isfinite(changes).any():
        return
    known = np.flatnonzero(np.isfinite(changes).any(axis=1)).tolist()
    order = sorted(known, key=lambda index: float(np.nanmean(changes[index])))
    names = [species.name for species in run.projector.species]
    page.heading("Winners and losers")
    scenarios = [result.name for result in compared]
    page.figure(*figures.changes_by_species([names[i] for i in order], scenarios, changes[order]))
    each = scenarios if 1 < len(scenarios) <= RICHNESS_SCENARIOS else []
    summaries: dict[str, Callable[[Floats], Any]] = {"Change": np.nanmean}
    if len(scenarios) > 1:
        summaries = {"Mean change": np.nanmean}
    if len(scenarios) > RICHNESS_SCENARIOS:
        summaries |= {"Lowest": np.nanmin, "Highest": np.nanmax}
    rows = (
        [
            names[index],
            run.projector.species[index].p_value,
            _km2(today.changes[index].range_km2),
            *(_signed(summary(changes[index])) for summary in summaries.values()),
            *map(_signed, changes[index, : len(each)]),
        ]
        for index in order
    )
    page.table(
        ["Species", "p", "Baseline range, km²", *summaries, *each], rows, [False] * len(order)
    )


def _add_ranges(page: Page, run: ProjectionRun, results: Sequence[ScenarioResult]) -> None:
    def row(index: int, result: ScenarioResult) -> list[Any]:
        change = result.changes[index]
        cells = [run.projector.species[index].name, result.name, _km2(change.range_km2)]
        cells += [_share(change.range_km2, result.area_km2)]
        cells += [_share(change.novel_km2, change.range_km2)]
        if result is results[0]:
            return cells + [""] * 7
        return [
            *cells,
            *map(_km2, (change.stable_km2, change.loss_km2, change.gain_km2)),
            _share(change.novel_gain_km2, change.gain_km2),
            _km2(change.unknown_km2) if result.total("unknown_km2") else "",
            *map(_signed, (change.change_percent, change.no_dispersal_change_percent)),
        ]

    count = min(len(run.projector.species), max(LISTED_ROWS // len(results), 1))
    page.heading("Ranges")
    if count < len(run.projector.species):
        page.paragraph(f"These are the first {count:,} species. OUTPUT has them all.")
    header = ["Species", "Scenario", "Range, km²", "Share of the area", "Novel in range"]
    header += ["Stable, km²", "Lost, km²", "Gained, km²", "Novel in gain", "Unknown, km²"]
    rows = (row(index, result) for index in range(count) for result in results)
    page.table([*header, "Change", "With no dispersal"], rows)


def _add_novelty(page: Page, run: ProjectionRun, results: Sequence[ScenarioResult]) -> None:
    shown = [result for result in results[: PICTURED_SCENARIOS + 1] if result.novel_shares.any()]
    if not shown:
        return
    page.heading("Novel cells")
    shared = len(set(run.projector.rules)) == 1
    page.gallery(
        _small(
            run,
            result.pictures["novel", 0],
            figures.NOVEL_OR_NOT if shared else figures.NOVEL_SHARES,
            "Species to which it is novel (%)",
            f"In '{result.name}', {percent(float(result.novel_shares.mean()))} of the area is "
            f"novel by {run.novel_by}"
            f"{' (orange)' if shared else ', on average over the species'}.",
        )
        for result in shown
    )


def _add_species_maps(page: Page, run: ProjectionRun, results: Sequence[ScenarioResult]) -> None:
    species, shown = run.projector.species, results[: PICTURED_SCENARIOS + 1]
    page.heading("Maps of species")
    if len(species) > PICTURED_SPECIES or len(shown) < len(results):
        page.paragraph("These are the first species and scenarios. MAPS has them all.")
    if run.projector.masks:
        page.paragraph("Masked cells are blank in the maps of suitability.")
    for index, one in enumerate(species[:PICTURED_SPECIES]):
        page.heading(one.name, 3)
        pictures = [result.pictures["suitability", index] for result in shown]
        ramp = sequential(0, figures.highest(pictures) if run.form == "raw" else 1)
        maps = [
            _small(run, picture, ramp, f"Suitability ({run.form})", f"Suitability in '{r.name}'.")
            for picture, r in zip(pictures, shown)
        ]
        maps += [
            (
                figures.class_map(result.pictures["change", index], CHANGE_CLASSES, SMALL),
                f"The range from the baseline to '{result.name}'.",
            )
            for result in shown[1:]
            if np.isfinite(result.changes[index].stable_km2)
        ]
        page.gallery(maps)


def _small(
    run: ProjectionRun, picture: Picture, ramp: Ramp, unit: str, caption: str
) -> tuple[bytes, str]:
    run.heartbeat()
    return map_figure(picture, ramp, width=SMALL, unit=unit, legend=False), caption


def _km2(area: float) -> str:
    if not np.isfinite(area):
        return ""
    return f"{area:.3g}" if area < 100 else f"{area:,.0f}"


def _signed(change: float | None) -> str:
    if change is None or not np.isfinite(change):
        return ""
    return f"{change:+,.1f}%" if change else "0.0%"


def _share(part: float, whole: float) -> str:
    return percent(part, whole) if whole > 0 else ""
