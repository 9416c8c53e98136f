"""The figures of Raes & ter Steege (2007), and the table of verdicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.models.evaluation import STATISTICS, Statistic
from ..core.models.study import OK
from ..core.nulltests.critical_curve import CurvePoint, segments
from ..core.nulltests.nulls import NULLS
from ..core.nulltests.species import SpeciesResult
from .drawing import Picture, label, map_figure, plots, png
from .methods import Run
from .model_figures import legend_above
from .page import Page
from .species_tables import add_left_out, add_species_table

NULL_COLOURS = dict(zip(NULLS, ("#8a949e", "#e69f00", "#0072b2", "#009e73")))
OBSERVED = "#c1121f"
MEASURE_TITLES = {"auc": "AUC", "omission": "Omission", "boyce": "Boyce index", "gain": "Gain"}


def histograms(
    nulls: Mapping[str, tuple[Floats, float]],
    observed: float,
    width: float = 3.6,
    title: str = "AUC",
) -> bytes:
    """Figure 2: each null's values and its critical one, against the observed value."""
    (axes,) = plots(width, 0.62 * width, margins=(0.5, 0.45, 0.15, 0.3))
    every = np.concatenate([[observed], *(values for values, _ in nulls.values())])
    edges = np.linspace(np.nanmin(every) - 0.005, np.nanmax(every) + 0.005, 45)
    for null, (values, critical) in nulls.items():
        counts = np.histogram(values[np.isfinite(values)], edges)[0]
        style = {"alpha": 0.5, "color": NULL_COLOURS[null], "linewidth": 0, "label": null}
        axes.fill_between(edges, [*counts, 0], step="post", **style)
        axes.axvline(critical, color=NULL_COLOURS[null], linestyle=":", linewidth=1.2)
    axes.axvline(observed, color=OBSERVED, linewidth=2)
    axes.set_ylim(bottom=0)
    label(axes, title, "random sets")
    legend_above(axes)
    return png(axes)


def distances(observed: Floats, drawn: Floats) -> bytes:
    """The cumulative pairwise distances of a species, and of (sets, pairs) spatial null sets."""
    (axes,) = plots(3.6, 2.2, margins=(0.6, 0.45, 0.15, 0.3))
    shares = np.linspace(0, 1, 41)
    low, middle, high = np.quantile(np.quantile(drawn, shares, axis=1), [0.05, 0.5, 0.95], axis=1)
    axes.fill_betweenx(shares, low, high, color=NULL_COLOURS["spatial"], alpha=0.3, linewidth=0)
    axes.plot(middle, shares, color=NULL_COLOURS["spatial"], label="null sets")
    axes.plot(np.quantile(observed, shares), shares, color=OBSERVED, label="species")
    label(axes, "distance between cells (km)", "share of pairs")
    legend_above(axes)
    return png(axes)


def by_cells(
    results: Sequence[SpeciesResult], points: Sequence[CurvePoint], title: str = "AUC"
) -> bytes:
    """Figure 1: critical values by number of cells, any fitted curves, and the species."""
    from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

    (axes,) = plots(8.4, 4.2, margins=(0.65, 0.5, 2.1, 0.15))
    for null, colour in NULL_COLOURS.items():
        of_null = [point for point in points if point.null == null and point.sets]
        if of_null:
            values = [(point.cells, point.critical) for point in of_null]
            axes.plot(
                *zip(*values),
                "_",
                color=colour,
                markersize=9,
                markeredgewidth=2,
                label=f"critical: {null}",
            )
        for segment in segments(of_null):
            axes.plot(
                *zip(*((point.cells, point.fitted) for point in segment)), color=colour, linewidth=1
            )
    for verdict, marker, fill in (
        ("significant", "o", "full"),
        ("not significant", "o", "none"),
        ("not tested", "x", "none"),
    ):
        species = [
            (result.cells, result.statistic)
            for result in results
            if result.observed and result.verdict == verdict
        ]
        if species:
            axes.plot(
                *zip(*species), marker, fillstyle=fill, color=OBSERVED, markersize=5, label=verdict
            )
    axes.locator_params(axis="y", nbins=9)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())
    label(axes, "cells", title)
    if axes.lines:
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    return png(axes)


def add_area_map(page: Page, run: Run, picture: Picture, records: Floats | None = None) -> None:
    """Figure 3: any collection cells, and the (cells, 2) x and y of one species' cells."""
    ramp, captions = [(0, "#d9dfe4", "study area")], []
    if cells := run.pool_sizes.get("collections"):
        ramp.append((1, "#14508f", "collection cells"))
        captions.append(f"The {cells:,} cells with at least one collection.")
    if records is not None:
        captions.append(f"The white dots are the species' {len(records):,} cells.")
    if captions:
        page.heading("Where collectors went" if cells else "Where the records are")
        figure = map_figure(picture, ramp, legend_inches=1.5, records=records)
        page.figure(figure, " ".join(captions))


def add_verdicts(
    page: Page,
    results: Sequence[SpeciesResult],
    nulls: Sequence[str],
    statistic: Statistic = STATISTICS["training"],
) -> None:
    """The table of those that were fitted, and the reasons of those without a verdict."""
    deciding, *extras = statistic.measures
    header = ["Species", "Verdict", "Cells", MEASURE_TITLES[deciding]]
    header += [*(f"Critical value: {null}" for null in nulls), "p", "q"]
    for measure in extras:
        header += [MEASURE_TITLES[measure], f"p of {MEASURE_TITLES[measure]}"]

    def row(result: SpeciesResult) -> list[Any]:
        cells: list[Any] = [result.name, result.verdict, result.cells, result.statistic]
        cells += [result.nulls[null].critical if null in result.nulls else None for null in nulls]
        cells += [result.p_value, result.q_value if len(results) > 1 else None]
        against = result.nulls[result.decided_by].comparisons if result.decided_by else {}
        for measure in extras:
            cells += [result.observed[measure], against[measure].p_value if against else None]
        return cells

    if fitted := [result for result in results if result.observed]:
        page.heading("Verdicts" if len(results) > 1 else "Verdict")
        page.paragraph(
            f"The {statistic.title} must exceed the critical value to be significant. "
            f"p is against the '{nulls[-1]}' null, which decides."
            + (" q is the false discovery rate over this run's species." if results[1:] else "")
        )
        add_species_table(page, header, map(row, by_significance(fitted)))
    untested = ((result.name, result.status) for result in results if result.status != OK)
    add_left_out(page, "Species without a verdict", untested)


def by_significance(results: Sequence[SpeciesResult]) -> list[SpeciesResult]:
    """The lowest p first, and among equals the one that is furthest above its critical value."""

    def rank(result: SpeciesResult) -> tuple[float, float]:
        if result.p_value is None or not result.decided_by:
            return np.inf, 0
        return result.p_value, result.nulls[result.decided_by].critical - (result.statistic or 0)

    return sorted(results, key=rank)
