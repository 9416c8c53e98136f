"""The figures of Raes & ter Steege (2007), and the table of verdicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.nulltests.critical_curve import CurvePoint, segments
from ..core.nulltests.species import OK, SpeciesResult
from ..layers.output.rasters import Preview
from .drawing import label, map_figure, plots, png
from .page import Page

NULL_COLOURS = {
    "area": "#8a949e",
    "collections": "#e69f00",
    "effort": "#0072b2",
    "spatial": "#009e73",
}
OBSERVED = "#c1121f"


def histograms(
    nulls: Mapping[str, tuple[Floats, float]], observed: float, width: float = 3.6
) -> bytes:
    """Figure 2: each null's AUCs and its critical value, against the observed AUC."""
    (axes,) = plots(width, 0.62 * width, margins=(0.5, 0.45, 0.15, 0.3))
    every = np.concatenate([[observed], *(aucs for aucs, _ in nulls.values())])
    edges = np.linspace(np.nanmin(every) - 0.005, np.nanmax(every) + 0.005, 45)
    for null, (aucs, critical) in nulls.items():
        counts = np.histogram(aucs[np.isfinite(aucs)], edges)[0]
        axes.stairs(counts, edges, fill=True, alpha=0.5, color=NULL_COLOURS[null], label=null)
        axes.axvline(critical, color=NULL_COLOURS[null], linestyle=":", linewidth=1.2)
    axes.axvline(observed, color=OBSERVED, linewidth=2)
    label(axes, "AUC", "random sets")
    _legend_above(axes, len(nulls))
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
    _legend_above(axes, 2)
    return png(axes)


def auc_by_cells(results: Sequence[SpeciesResult], points: Sequence[CurvePoint]) -> bytes:
    """Figure 1: critical values by number of cells, any fitted curves, and the species."""
    from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

    (axes,) = plots(8.4, 4.2, margins=(0.65, 0.5, 2.1, 0.15))
    for null, colour in NULL_COLOURS.items():
        own = [point for point in points if point.null == null and point.sets]
        if own:
            values = [(point.cells, point.critical) for point in own]
            axes.plot(
                *zip(*values),
                "_",
                color=colour,
                markersize=9,
                markeredgewidth=2,
                label=f"critical: {null}",
            )
        for segment in segments(own):
            axes.plot(
                *zip(*((point.cells, point.fitted) for point in segment)), color=colour, linewidth=1
            )
    for verdict, marker, fill in (
        ("significant", "o", "full"),
        ("not significant", "o", "none"),
        ("not tested", "x", "none"),
    ):
        species = [
            (own.cells, own.observed["auc"])
            for own in results
            if own.observed and own.verdict == verdict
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
    label(axes, "cells", "AUC")
    if axes.lines:
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9)
    return png(axes)


def add_collection_map(page: Page, picture: Preview | None) -> None:
    """Figure 3, if there are collections."""
    if picture:
        page.heading("Where collectors went")
        ramp = [(0, "#d9dfe4", "study area"), (1, "#14508f", "collection cells")]
        page.figure(map_figure(picture, ramp), "The cells with at least one collection.")


def add_verdicts(
    page: Page, results: Sequence[SpeciesResult], nulls: Sequence[str], extras: Sequence[str] = ()
) -> None:
    """The table of those with an AUC, and the reasons of those without a verdict."""
    header = [
        "Species",
        "Verdict",
        "Cells",
        "AUC",
        *(f"Critical AUC: {null}" for null in nulls),
        "p",
        "q",
    ]
    header += [title for measure in extras for title in (measure.capitalize(), f"p of {measure}")]

    def row(own: SpeciesResult) -> list[Any]:
        cells: list[Any] = [own.name, own.verdict, own.cells, own.observed["auc"]]
        cells += [own.nulls[null].critical if null in own.nulls else None for null in nulls]
        cells += [own.p_value, own.q_value]
        for measure in extras:
            p_value = (
                own.nulls[own.decided_by].comparisons[measure].p_value if own.decided_by else None
            )
            cells += [own.observed[measure], p_value]
        return cells

    if any(own.observed for own in results):
        page.heading("Verdicts")
        page.paragraph(
            "An AUC must exceed the critical value to be significant. "
            f"p is against the '{nulls[-1]}' null, "
            "which decides. q is the false discovery rate over the species of this run."
        )
        page.table(header, [row(own) for own in results if own.observed])
    if untested := [(own.name, own.status) for own in results if own.status != OK]:
        page.heading("Species without a verdict")
        page.table(["Species", "Reason"], untested)


def _legend_above(axes: Any, entries: int) -> None:
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.05, 1),
        ncol=entries,
        frameon=False,
        fontsize=8,
        handlelength=1,
        columnspacing=1,
        borderaxespad=0,
    )
