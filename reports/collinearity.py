"""Correlated predictors: the report of their selection, and a paragraph for other reports."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.models.collinearity import EXACT_VIF, STRONG, CorrelatedPair, Selection
from .drawing import plain, plots, png
from .methods import software
from .page import Page
from .references import cited_in

MOST_PAIRS = 10
MOST_NUMBERED = 25
"""With more predictors, the cells of the matrix are too small for their numbers."""


def add_correlated_pairs(page: Page, pairs: Sequence[CorrelatedPair]) -> None:
    """Name the strongest of the pairs that `correlated_pairs` found, if there are any."""
    if not pairs:
        return
    named = "; ".join(
        f"{pair.first} and {pair.second} ({pair.r:.2f})" for pair in pairs[:MOST_PAIRS]
    )
    if len(pairs) > MOST_PAIRS:
        named += f"; and {len(pairs) - MOST_PAIRS:,} more"
    count = f"{len(pairs):,} pairs of predictors are"
    if len(pairs) == 1:
        count = "One pair of predictors is"
    page.paragraph(
        f"{count} strongly correlated, with |r| above {STRONG:g}: {named}. A model cannot tell "
        "such predictors apart, so read their importances and responses with care. 'Select "
        "uncorrelated predictors' chooses a set without them."
    )


def selection_report(
    selection: Selection,
    categorical: Sequence[str],
    cells: int,
    max_correlation: float,
    max_vif: float,
    required: Sequence[str],
    notes: Sequence[str],
) -> str:
    """The whole page."""
    names = selection.names
    kept = ", ".join(name for name, is_kept in zip(names, selection.kept) if is_kept)
    verdict = f"Of {len(names)} continuous predictors, these are kept: {kept}."
    if categorical:
        verdict += f" The categorical ones are kept untested: {', '.join(categorical)}."
    page = Page("Uncorrelated predictors", verdict, notes)
    page.heading("Correlation matrix")
    page.figure(
        _matrix(selection),
        f"Pearson's r over {cells:,} cells. The kept predictors come first, in bold and framed. "
        "A constant predictor is grey.",
    )
    page.heading("Predictors")
    page.paragraph(
        "A variance inflation factor (VIF) is 1 for a predictor that the others say nothing "
        "about, and 10 if they explain 90% of its variance. For a dropped predictor, the second "
        "VIF is the one that it would have beside the kept ones."
    )
    page.table(
        ["Predictor", "Kept", "VIF among all", "VIF among the kept", "Why it is dropped"],
        [
            (name, "yes" if is_kept else "no", _vif(before), _vif(after), reason)
            for name, is_kept, before, after, reason in zip(
                names, selection.kept, selection.vif_all, selection.vif_kept, selection.reasons
            )
        ],
    )
    methods = (
        f"Collinearity among {len(names)} predictors was measured in {software()} over all "
        f"{cells:,} cells of the study area. While any pair had a Pearson's |r| above "
        f"{max_correlation:g} (Dormann et al. 2013), the member of the strongest pair with the "
        "higher variance inflation factor (VIF) was dropped. Then the predictor with the highest "
        f"VIF was dropped until none exceeded {max_vif:g} (Naimi et al. 2014). Dropped predictors "
        "that then broke neither limit were taken back. "
    )
    if required:
        methods += f"These were kept regardless: {', '.join(required)}. "
    methods += f"The selected predictors were {', '.join([kept, *categorical])}."
    return page.finish(methods, cited_in(methods))


def _vif(value: float) -> str:
    return "" if np.isnan(value) else "infinite" if value >= EXACT_VIF else f"{value:,.2f}"


def _matrix(selection: Selection) -> bytes:
    from matplotlib.patches import Rectangle

    order, kept = np.argsort(~selection.kept, kind="stable"), int(selection.kept.sum())
    r, count = selection.correlation[np.ix_(order, order)], len(order)
    labels = [plain(selection.names[index], 30) for index in order]
    side = float(np.clip(0.36 * count, 2.5, max(7.2, 0.08 * count)))
    points = min(8, 60 * side / count)
    room = 0.3 + points / 100 * max(map(len, labels))
    (axes,) = plots(side + room + 0.9, side + room + 0.1, margins=(room, room, 0.9, 0.1))
    axes.set_facecolor("#cccccc")
    image = axes.imshow(r, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    for axis, turn in ((axes.xaxis, 90), (axes.yaxis, 0)):
        axis.set_ticks(range(count))
        for text in axis.set_ticklabels(labels, fontsize=points, rotation=turn)[:kept]:
            text.set_fontweight("bold")
    for row, column in np.argwhere(np.isfinite(r)) if count <= MOST_NUMBERED else ():
        value = r[row, column]
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=6.5, color=colour)
    axes.add_patch(Rectangle((-0.5, -0.5), kept, kept, fill=False, linewidth=2, clip_on=False))
    scale = axes.inset_axes([1 + 0.15 / side, 0, 0.15 / side, 1])
    axes.figure.colorbar(image, cax=scale, ticks=[-1, -0.5, 0, 0.5, 1]).ax.tick_params(labelsize=8)
    return png(axes)
