"""The reports of the PURV, MESS and ExDet maps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.novelty.moments import Moments
from ..core.novelty.purv import CLASSES, Purv
from ..core.novelty.training import Training
from ..layers.output.styles import CLASS_COLOURS, EXDET_RAMP, NOVELTY_RAMP
from .data_words import Ground, listed
from .drawing import Picture, label, map_figure, plain, plots, png
from .methods import software
from .page import Page, percent
from .references import cited_in

PLOTTED_PAIRS = 6
LISTED_PAIRS = 20


@dataclass(frozen=True)
class NoveltyRun:
    """What a novelty report needs beyond its scores."""

    predictors: Sequence[str]
    area: str
    """Which cells are the training area, in words that follow "cells"."""
    envelope: float
    training: Training
    projection: Moments
    plotted: Floats
    """(predictors, cells): a sample of the projection"""
    notes: Sequence[str]
    heartbeat: Callable[[], None]
    scenario: str = ""
    """The projection's name. Empty if the predictors themselves are mapped."""
    ground: Ground | None = None
    """The map's extent and resolution."""
    records: Floats | None = None
    """(n, 2) places of the records that set the training area."""

    @property
    def cells(self) -> str:
        """Words for the mapped cells."""
        layers = f"the scenario '{self.scenario}'" if self.scenario else "the predictor layers"
        return f"the {self.projection.count:,} cells of {layers}"

    @property
    def limits(self) -> str:
        """Words for what a predictor must stay within."""
        central = f"the central {self.envelope:g}% of its training values"
        return central if self.envelope < 100 else "its training range"

    def map_caption(self, text: str) -> str:
        """For the map that shows the records."""
        return text if self.records is None else f"{text} The dots are the training records."


def purv_report(
    run: NoveltyRun,
    purv: Purv,
    counts: Ints,
    flagged_shares: Floats,
    outside: Ints,
    pictures: Sequence[Picture],
) -> str:
    """`counts` are the cells in each novelty class, and `outside` those out of each predictor's
    range. The pictures are PURV, MESS and the classes."""
    cells = int(counts.sum())
    verdict = (
        f"Conditions are novel in {percent(cells - counts[0], cells)} of {run.cells}. "
        "PURV finds a new relation between "
        f"predictors in {percent(counts[2] + counts[3], cells)}, "
        f"and MESS a predictor out of range in {percent(counts[1] + counts[3], cells)}. "
        f"{counts[2]:,} novel cells would be missed by MESS alone."
    )
    page = Page("PURV residual map", verdict, run.notes)
    page.heading("Maps")
    page.figure(
        map_figure(pictures[2], list(zip(range(4), CLASS_COLOURS, CLASSES)), records=run.records),
        run.map_caption("Which method finds each cell novel."),
    )
    page.figure(
        map_figure(pictures[0], NOVELTY_RAMP), "PURV: the lowest similarity of any pair's residual."
    )
    page.figure(
        map_figure(pictures[1], NOVELTY_RAMP), "MESS: the lowest similarity of any predictor."
    )

    worst = [i for i in np.argsort(-flagged_shares, kind="stable") if flagged_shares[i]]
    if worst:
        # A pair's two directions look alike, and so do the pairs of one response that is out of
        # range. Only the strongest of them is plotted.
        stronger = {frozenset(purv.pairs[i]): i for i in reversed(worst)}.values()
        strongest = {purv.pairs[i, 0]: i for i in sorted(stronger, key=worst.index, reverse=True)}
        plotted = sorted(strongest.values(), key=worst.index)[:PLOTTED_PAIRS]
        page.heading("The pairs that drive it")
        page.paragraph(
            "Grey is the training area and blue the projection. "
            "Red cells lie outside the dashed range of training residuals."
        )
        page.gallery(
            (
                _scatter(run, purv, i),
                f"{purv.names[i]} flags {percent(flagged_shares[i])} of the cells.",
            )
            for i in plotted
        )
        before, after = (
            moments.correlation[tuple(purv.pairs.T)].tolist()
            for moments in (run.training.moments, run.projection)
        )
        rows = [
            (purv.names[i], before[i], after[i], percent(flagged_shares[i]))
            for i in worst[:LISTED_PAIRS]
        ]
        page.table(
            ["Response ~ predictor", "r in training", "r in projection", "Cells flagged"], rows
        )
    add_ranges(page, run, outside)
    _add_correlations(page, run)
    return finish(
        page,
        run,
        "PURV (Engler & Rödder 2012) and MESS (Elith et al. 2010)",
        "Predictors were standardised in the training area, "
        f"{len(purv.pairs)} pairwise linear regressions were fitted there, and "
        "each projection cell's residuals were scored by MESS against the training residuals. "
        "Scores below 0 count as novel.",
    )


def mess_report(run: NoveltyRun, novel: int, flagged: Ints, picture: Picture) -> str:
    """`flagged` counts, for each predictor, the cells outside its range."""
    cells = run.projection.count
    page = Page(
        "MESS novelty map",
        f"{percent(novel, cells)} of {run.cells} are novel: a predictor lies outside {run.limits}.",
        run.notes,
    )
    page.figure(
        map_figure(picture, NOVELTY_RAMP, records=run.records),
        run.map_caption("The lowest similarity of any predictor."),
    )
    add_ranges(page, run, flagged)
    return finish(page, run, "MESS (Elith et al. 2010)", "Scores below 0 count as novel.")


def exdet_report(run: NoveltyRun, rank: int, leads: Ints, picture: Picture) -> str:
    """`leads` counts, for NT1 and NT2, the cells where each predictor matters most."""
    cells, (by_range, by_combination) = run.projection.count, leads.sum(axis=1)
    verdict = (
        f"Of {run.cells}, {percent(by_range, cells)} lie "
        "outside a predictor's training range (NT1), and another "
        f"{percent(by_combination, cells)} are in a novel combination (NT2)."
    )
    page = Page("ExDet novelty map", verdict, run.notes)
    page.figure(
        map_figure(picture, EXDET_RAMP, records=run.records),
        run.map_caption(
            "Below 0 is NT1, the distance outside the ranges. The rest is NT2, the "
            "squared Mahalanobis distance over the largest in training."
        ),
    )
    rows = [
        (run.predictors[i], *leads[:, i].tolist())
        for i in np.argsort(-leads.sum(axis=0), kind="stable")
        if leads[:, i].any()
    ]
    if rows:
        page.heading("The most influential predictor in novel cells")
        page.table(["Predictor", "NT1 cells", "NT2 cells"], rows)
    _add_correlations(page, run)
    how = (
        f"Mahalanobis distances were taken in the {rank} independent directions "
        "of the training data. NT1 below 0 and NT2 above 1 count as novel."
    )
    if rank < np.count_nonzero(~run.training.moments.constant):
        how += " Cells that break an exact linear relation of the training data have NT2 above 1."
    return finish(page, run, "ExDet (Mesgaran et al. 2014)", how)


def add_ranges(page: Page, run: NoveltyRun, outside: Ints, weights: Floats | None = None) -> None:
    """A table of the predictors, those with most cells `outside` their training range first."""
    projection, continuous = run.projection, len(run.training.sample)
    header = ["Predictor", "Training range", "Projection range", "Cells outside", "Share"]
    rows = []
    for i in np.argsort(-outside, kind="stable"):
        ranges = [run.training.ranges[i], (projection.low[i], projection.high[i])]
        spans = [
            f"{low:.5g} to {high:.5g}" if i < continuous else "classes" for low, high in ranges
        ]
        rows.append(
            [run.predictors[i], *spans, int(outside[i]), percent(outside[i], projection.count)]
        )
        if weights is not None:
            rows[-1].append(float(weights[i]) if i < continuous else None)
    page.heading("The predictors and their ranges")
    if run.envelope < 100:
        page.paragraph(f"A predictor counts as outside if it leaves {run.limits}.")
    page.table(header if weights is None else [*header, "Weight"], rows)


def finish(page: Page, run: NoveltyRun, method: str, how: str) -> str:
    """The whole page, with a methods paragraph on `method` that ends with `how`."""
    ground = run.ground
    where = f", within {ground.extent} and at a resolution of {ground.resolution}" if ground else ""
    methods = (
        f"Novel conditions were mapped with {method} in {software()}. "
        f"The predictors were {listed(run.predictors)}. "
        f"The training area was the {run.training.moments.count:,} cells {run.area}. "
        f"It was compared with {run.cells}{where}. {how}"
    )
    if run.envelope < 100:
        methods += (
            f" Only the central {run.envelope:g}% of each "
            "variable's training values counted as familiar."
        )
    return page.finish(methods, cited_in(methods))


def _scatter(run: NoveltyRun, purv: Purv, pair: int) -> bytes:
    """Figure 1 of Engler & Rödder, in the layers' own units."""
    run.heartbeat()
    (y, x), (axes,) = purv.pairs[pair], plots(3.6, 2.9)
    sample = run.training.sample[:, :: run.training.sample.shape[1] // 4000 + 1]
    residuals = purv.variables(run.plotted, slice(pair, pair + 1))[0]
    outside = (residuals < purv.low[pair]) | (residuals > purv.high[pair])
    for values, colour in (
        (run.plotted[:, ~outside], "#7fb5d9"),
        (sample, "#59636d"),
        (run.plotted[:, outside], "#d6402f"),
    ):
        axes.plot(values[x], values[y], ".", color=colour, markersize=2.5, markeredgewidth=0)
    slope, intercept = (part[pair] for part in purv.raw_lines())
    ends = np.array(axes.get_xlim())
    for residual, style in ((0, "-"), (purv.low[pair], "--"), (purv.high[pair], "--")):
        axes.plot(
            ends,
            intercept + slope * ends + residual * run.training.moments.spread[y],
            style,
            color="black",
            linewidth=0.9,
        )
    label(axes, run.predictors[x], run.predictors[y])
    return png(axes)


def _add_correlations(page: Page, run: NoveltyRun) -> None:
    count = len(run.training.sample)
    if count < 2:
        return
    change = run.projection.correlation[:count, :count] - run.training.moments.correlation
    side = float(np.clip(0.22 * count, 2.2, 7))
    names = [plain(name, 22) for name in run.predictors[:count]]
    edge = 0.2 + 0.075 * max(map(len, names))
    (axes,) = plots(edge + side + 1.2, edge + side + 0.15, margins=(edge, edge, 1.2, 0.15))
    most = max(float(np.nan_to_num(np.abs(change)).max()), 0.05)
    image = axes.imshow(change, cmap="RdBu_r", vmin=-most, vmax=most)
    size = min(8, 50 * side / count)
    axes.set(xticks=range(count), yticks=range(count))
    axes.set_xticklabels(names, rotation=90, fontsize=size)
    axes.set_yticklabels(names, fontsize=size)
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.05, 0, 0.05, 1)))
    bar.ax.tick_params(labelsize=8)
    bar.set_label("Change in r", fontsize=9)
    page.heading("The change in correlations")
    page.figure(png(axes), "Pearson's r in the projection minus r in the training area.")
