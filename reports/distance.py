"""The report of the distance novelty map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Flags, Floats, Ints
from ..core.novelty.distance import AreaOfApplicability, DistanceMeasure, Shape
from ..layers.output.styles import NOVEL_CLASSES, Ramp, short_number
from .drawing import Picture, label, map_figure, plots, png
from .novelty import NoveltyRun, add_ranges, finish
from .page import Page, percent


def distance_report(
    run: NoveltyRun,
    measure: DistanceMeasure,
    *,
    novel: int,
    outside: Ints,
    sample: tuple[Floats, Flags],
    ramp: Ramp,
    pictures: Sequence[Picture],
) -> str:
    """`outside` counts each predictor's cells out of range, and `sample` is some cells' distances
    and verdicts. The pictures are the distance and the novel cells."""
    cells, (method, how, rule) = run.projection.count, _wording(measure)
    verdict = (
        f"{percent(novel, cells)} of {run.cells} are novel: {rule}. "
        f"The median distance is {short_number(float(np.median(sample[0])))}."
    )
    page = Page(f"Distance novelty map: {measure.name}", verdict, run.notes)
    page.heading("Maps")
    page.figure(
        map_figure(pictures[0], ramp, records=run.records),
        run.map_caption(f"{measure.name}: the distance to the training area."),
    )
    page.figure(map_figure(pictures[1], NOVEL_CLASSES), f"A cell is novel where {rule}.")
    page.heading("How far the cells are")
    page.figure(
        _histogram(measure, *sample, ramp[-1][0]),
        f"The distances of {len(sample[0]):,} cells. The last bar includes all that lie beyond it.",
    )
    weighted = isinstance(measure, AreaOfApplicability) and measure.is_weighted
    add_ranges(page, run, outside, measure.weights if weighted else None)
    if measure.compared < run.training.moments.count:
        how += f" Distances were measured to a sample of {measure.compared:,} training cells."
    return finish(page, run, method, f"{how} A cell counted as novel where {rule}.")


def _wording(measure: DistanceMeasure) -> tuple[str, str, str]:
    """The method's name, how it was used, and when a cell is novel."""
    standardised = "Predictors were standardised by their training mean and standard deviation"
    if isinstance(measure, Shape):
        how = (
            "Shape is 100 times the Mahalanobis distance to the nearest training cell, over the "
            "training cells' mean distance to their centroid."
        )
        return "Shape (Velazco et al. 2024)", how, f"Shape is above {measure.threshold:g}"
    if isinstance(measure, AreaOfApplicability):
        weighted = " and weighted by their permutation importance" if measure.is_weighted else ""
        nearest = "in another spatial block" if measure.has_folds else "other one"
        how = (
            f"{standardised}{weighted}. The dissimilarity index is the distance to the nearest "
            "training cell, over the mean distance between training cells. Its threshold was the "
            "upper quartile plus 1.5 interquartile ranges, or the maximum if that was less, of "
            f"each training cell's index to the nearest {nearest}."
        )
        rule = f"the dissimilarity index is above {measure.threshold:.3g}"
        return "the area of applicability (Meyer & Pebesma 2021)", how, rule
    how = (
        f"{standardised}. MOP is the mean Euclidean distance to the nearest "
        f"{100 * measure.nearest / measure.compared:.2g}% of the training cells."
    )
    rule = "a predictor is outside its training range"
    return "mobility-oriented parity (MOP; Owens et al. 2013)", how, rule


def _histogram(measure: DistanceMeasure, scores: Floats, novel: Flags, highest: float) -> bytes:
    (axes,) = plots(6.5, 2.8)
    edges, scores = np.linspace(0, highest, 61), np.minimum(scores, highest)
    below = np.zeros(len(edges) - 1)
    for (_, colour, name), cells in zip(NOVEL_CLASSES, (~novel, novel)):
        above = below + 100 * np.histogram(scores[cells], edges)[0] / len(scores)
        heights = np.append(below, 0), np.append(above, 0)
        axes.fill_between(edges, *heights, step="post", color=colour, linewidth=0, label=name)
        below = above
    if measure.threshold is not None:
        axes.axvline(
            measure.threshold, color="black", linestyle="--", linewidth=1, label="threshold"
        )
    axes.set(xlim=(0, highest), ylim=(0, None))
    axes.legend(frameon=False, fontsize=9, loc="upper right")
    label(axes, measure.name, "Cells (%)")
    return png(axes)
