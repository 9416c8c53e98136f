"""The figures that papers print of a model: importance, jackknife, ROC and response curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.models.distribution import ROC_SHARES, Distribution
from ..core.models.refits import Jackknife
from ..core.models.responses import Response
from ..core.models.species import Regression, SpeciesModel
from .drawing import label, plain, plots, png

MODEL, ALONE, WITHOUT, ALL = "#1b7f3b", "#0072b2", "#9fd0c7", "#c1121f"
PANELS = 4
"""Response curves side by side."""
MOST_BARS = 25
LONGEST_NAME = 26


def importance_bars(
    importance: Mapping[str, float], title: str = "permutation importance"
) -> bytes:
    """The most important predictor on top."""
    names = sorted(importance, key=lambda name: -importance[name])[:MOST_BARS]
    axes, values = _bar_axes(names, 0.24), [importance[name] for name in names]
    axes.barh(range(len(names)), values, 0.7, color=MODEL)
    for row, value in enumerate(values):
        axes.text(value, row, f" {value:.1f}", va="center", size=8)
    axes.set_xlim(0, 1.15 * max(*values, 1))
    label(axes, f"{title} (%)")
    return png(axes)


def jackknife_bars(jackknife: Jackknife, whole: float, *, on_test: bool = False) -> bytes:
    """Gains, or test AUCs, beside that of the `whole` model. The best by itself is on top."""
    without, only = jackknife.gain_without, jackknife.gain_only
    if on_test:
        without, only = jackknife.test_auc_without, jackknife.test_auc_only
    order = np.argsort(-jackknife.gain_only, kind="stable")[:MOST_BARS]
    axes, rows = _bar_axes([jackknife.predictors[i] for i in order], 0.3), np.arange(len(order))
    chance = 0.5 if on_test else 0
    axes.barh(rows - 0.19, only[order] - chance, 0.38, chance, color=ALONE, label="only this")
    axes.barh(rows + 0.19, without[order] - chance, 0.38, chance, color=WITHOUT, label="without it")
    axes.axvline(whole, color=ALL, label="all")
    label(axes, "test AUC" if on_test else "training gain")
    legend_above(axes)
    return png(axes)


def _bar_axes(names: Sequence[str], row_inches: float) -> Any:
    texts = [plain(name, LONGEST_NAME) for name in names]
    room = 0.25 + 0.07 * max(map(len, texts))
    (axes,) = plots(4.3, 0.8 + row_inches * max(len(names), 2), margins=(room, 0.5, 0.15, 0.3))
    axes.set_yticks(range(len(names)))
    axes.set_yticklabels(texts)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes


def roc_curves(distribution: Distribution) -> bytes:
    """Of the training cells, and of any test cells."""
    (axes,) = plots(3.2, 3, margins=(0.6, 0.5, 0.15, 0.3))
    axes.plot([0, 1], [0, 1], color="#bbb", linewidth=1)
    for curve, name, colour in zip(distribution.roc, ("training", "test"), (MODEL, ALONE)):
        if np.isfinite(curve).all():
            axes.plot(ROC_SHARES, curve, label=name, color=colour)
    label(axes, "share of the background", "sensitivity")
    legend_above(axes)
    return png(axes)


def response_curves(responses: Sequence[Response], form: str) -> bytes:
    """A row of at most PANELS, with the presences as a rug."""
    panels = plots(2.2, 2.2, len(responses), (0.7 if form == "raw" else 0.55, 0.45, 0.12, 0.3))
    for axes, response in zip(panels, responses):
        curves = {"in the model": (response.marginal, MODEL), "alone": (response.alone, ALONE)}
        drawn = {name: pair for name, pair in curves.items() if pair[0] is not None}
        (_draw_classes if response.is_categorical else _draw_curves)(axes, response, drawn)
        top = axes.get_ylim()[1] if form == "raw" else 1.02
        axes.set_ylim(-0.08 * top, top)
        axes.locator_params(axis="y", nbins=3)
        title = f"suitability ({form})" if axes is panels[0] else ""
        label(axes, "", title)
        axes.set_xlabel(plain(response.predictor, LONGEST_NAME), fontsize=9)
    if responses[0].alone is not None:
        legend_above(panels[0])
    return png(panels[0])


def _draw_curves(axes: Any, response: Response, curves: Mapping[str, tuple[Any, str]]) -> None:
    for name, ((mean, deviation), colour) in curves.items():
        axes.plot(response.levels, mean, "--" if name == "alone" else "-", color=colour, label=name)
        if deviation.any():
            band = (mean - deviation).clip(0), mean + deviation
            axes.fill_between(response.levels, *band, color=colour, alpha=0.2, linewidth=0)
    _draw_rug(axes, response.presences)
    axes.locator_params(axis="x", nbins=4)


def _draw_classes(axes: Any, response: Response, curves: Mapping[str, tuple[Any, str]]) -> None:
    places, width = np.arange(len(response.levels)), 0.8 / len(curves)
    for number, (name, ((mean, deviation), colour)) in enumerate(curves.items()):
        left, spread = places - 0.4 + number * width, deviation if deviation.any() else None
        axes.bar(left, mean, width, align="edge", yerr=spread, color=colour, label=name)
    # A class's presences are spread out under its bars, so that they can be counted.
    rugs = [place + np.linspace(-0.4, 0.4, n + 2)[1:-1] for place, n in enumerate(response.counts)]
    _draw_rug(axes, np.concatenate(rugs))
    named = places[:: -(-len(places) // 8)]
    axes.set_xticks(named)
    axes.set_xticklabels([f"{code:.0f}" for code in response.levels[named]])


def _draw_rug(axes: Any, values: Floats) -> None:
    style = {"color": "k", "markersize": 6, "markeredgewidth": 0.5}
    axes.plot(
        values, np.full(len(values), 0.03), "|", transform=axes.get_xaxis_transform(), **style
    )


def auc_by_area(species: Sequence[SpeciesModel], line: Regression) -> tuple[bytes, str]:
    """A point per species, and the caption."""
    area, auc = np.array(
        [(100 * model.summary["max_sss_area"], model.summary["auc"]) for model in species]
    ).T
    (axes,) = plots(4.3, 3)
    axes.plot(area, auc, "o", markersize=4, color=ALONE)
    axes.plot(np.sort(area), line.intercept + line.slope * np.sort(area), color="#46525e")
    label(axes, "background predicted present (%)", "training AUC")
    caption = (
        f"AUC against predicted area: AUC = {line.intercept:.3f} {line.slope:+.4f} x area "
        f"(R² = {line.r_squared:.2f}, {len(auc):,} species), with the area at the maximum of "
        "sensitivity plus specificity. A widespread species cannot reach a high AUC, so no fixed "
        "AUC marks a good model."
    )
    return png(axes), caption


def legend_above(axes: Any) -> None:
    """In one line."""
    spacing = {"handlelength": 1.4, "columnspacing": 1, "borderaxespad": 0}
    axes.legend(
        loc="lower left", bbox_to_anchor=(-0.05, 1), ncol=8, frameon=False, fontsize=8, **spacing
    )
