"""PURV residual map."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.novelty.measure import Novelty
from ..core.novelty.mess import Mess
from ..core.novelty.moments import Moments
from ..core.novelty.purv import CLASSES, DIRECTIONS, Purv, novelty_classes, ordered_pairs
from ..layers.output.outlines import multipolygons_of
from ..layers.output.rasters import RasterWriter
from ..layers.output.styles import (
    CLASS_COLOURS,
    NOVELTY_RAMP,
    named_classes,
    sequential,
    zone_style,
)
from ..layers.output.vectors import Rows
from ..layers.rasters.stack import Block
from ..reports.novelty import purv_report
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import novelty, predictors
from .steps.mapping import Maps
from .steps.training_area import TrainingArea

ZONE_METHODS = ("PURV", "MESS")


class PurvMap(Algorithm):
    ID = "purvmap"
    TITLE = "PURV residual map"
    GROUP = PROJECTION
    HELP = """Maps where the predictors relate to each other in ways that the training area
    never showed (Engler & Rödder 2012).

    A model can fail where each predictor is within its training range but their combination is
    new: hot summers with colder winters, say. MESS does not see that. PURV regresses each
    predictor on each other in the training area, and scores the residuals of every projection
    cell.

    Below 0 is novel: do not trust a projection there. The MESS map is made alongside.

    The training area is the polygons, or the cells near the occurrences, or else every cell."""
    NUMBERS = {
        "PURV_NOVEL_SHARE": "Share of cells that PURV finds novel",
        "MESS_NOVEL_SHARE": "Share of cells that MESS finds novel",
    }

    def definitions(self) -> list[p.Definition]:
        direction = p.choice(
            "DIRECTION",
            "Direction of the regressions",
            "both makes the map independent of the order of layers. "
            "listed regresses each later layer on each earlier one only.",
            DIRECTIONS,
        )
        return [
            *novelty.definitions(
                direction, novelty.envelope(), *predictors.categorical(" They count for MESS only.")
            ),
            p.raster_output(
                "OUTPUT", "PURV", "Below 0, a relation between two predictors is novel."
            ),
            p.raster_output(
                "MESS",
                "MESS",
                "Below 0, a predictor is outside its training range.",
                by_default=True,
            ),
            p.table_output(
                "ZONES",
                "Novel zones",
                "Hatched polygons, to lay over a suitability map.",
                by_default=True,
                kind=p.SourceType.TypeVectorPolygon,
            ),
            p.report(
                "PURV", "The maps, the pairs that drive them, and the change in correlations."
            ),
            p.raster_output(
                "CLASSES", "Novelty classes", "0 familiar, 1 MESS only, 2 PURV only, 3 both."
            ),
            p.raster_output(
                "LIMITING_PAIR",
                "Limiting pair",
                "The pair that sets each cell's PURV score: its row in the table of pairs.",
            ),
            novelty.limiting_predictor(),
            p.table_output(
                "PAIRS",
                "Pairs",
                "Each regression, its residual range and the share of cells that it flags.",
            ),
            p.raster_output(
                "RESIDUALS",
                "Residuals",
                "A band per pair, in standard deviations of the response. It can be very large.",
            ),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        direction, envelope = job.text("DIRECTION"), job.number("ENVELOPE")
        stack = predictors.read(job)
        continuous = stack.names[: len(stack.names) - len(stack.categorical)]
        ordered_pairs(len(continuous), direction)
        (area, maps), names = novelty.read(job, outputs, stack), stack.names
        purv = Purv(area.training, continuous, envelope, direction)
        mess = Mess(area.training, names, envelope)
        if len(purv.flat):
            job.note(
                "These pairs have no residual range, so any departure scores -100: "
                f"{', '.join(purv.names[i] for i in purv.flat[:12])}."
            )
        maps.add("OUTPUT", ["PURV"], ramp=NOVELTY_RAMP, shown=1)
        maps.add("MESS", ["MESS"], ramp=NOVELTY_RAMP, shown=1)
        maps.add(
            "CLASSES",
            ["novelty class"],
            classes=list(zip(range(4), CLASS_COLOURS, CLASSES)),
            shown=1,
        )
        maps.add("LIMITING_PAIR", ["limiting pair"], classes=named_classes(purv.names))
        maps.add("LIMITING_PREDICTOR", ["limiting predictor"], classes=named_classes(names))

        projected = novelty.NoveltyPass(job, area, maps)
        correlated = "PAIRS" in outputs or "REPORT" in outputs
        counts = _write_scores(
            outputs,
            maps,
            projected.blocks([purv, mess], job.progress(35, 80), correlated=correlated),
        )
        if "RESIDUALS" in outputs:
            _map_residuals(job, maps, purv)
        outputs.table(
            "ZONES",
            Rows({"method": str}, _zones(job, outputs), "MultiPolygon", maps.stack.grid.crs),
        )
        outputs.style("ZONES", zone_style())
        novelty.warn_of_many_predictors(job, 1 - counts[0] / counts.sum(), len(names))
        shares = projected.flagged[0] / counts.sum()
        outputs.table("PAIRS", _pairs_table(area, projected.moments, purv, shares))
        if "REPORT" in outputs:
            outputs.text(
                "REPORT",
                purv_report(
                    projected.for_report(envelope),
                    purv,
                    counts,
                    shares,
                    projected.flagged[1],
                    list(maps.previews.values()),
                ),
            )
        return {
            "PURV_NOVEL_SHARE": float(counts[[2, 3]].sum() / counts.sum()),
            "MESS_NOVEL_SHARE": float(counts[[1, 3]].sum() / counts.sum()),
        }


def _write_scores(
    outputs: Outputs, maps: Maps, blocks: Iterable[tuple[Block, list[Novelty]]]
) -> Ints:
    """Write the maps of PURV and MESS. Returns the cells in each class."""
    counts = np.zeros(len(CLASSES), np.int64)
    with ExitStack() as files:
        masks = [
            files.enter_context(
                RasterWriter(
                    outputs.scratch / f"{name}.tif", maps.stack.grid, maps.extent, [name], "uint8"
                )
            )
            for name in ZONE_METHODS
            if "ZONES" in outputs
        ]
        for block, (pairs, plain) in blocks:
            classes = novelty_classes(pairs, plain)
            maps.write(block, OUTPUT=pairs.score, MESS=plain.score, CLASSES=classes)
            maps.write(
                block, LIMITING_PAIR=pairs.limiting + 1, LIMITING_PREDICTOR=plain.limiting + 1
            )
            for mask, scores in zip(masks, (pairs, plain)):
                novel = block.valid.copy()
                novel[block.valid] = scores.novel
                mask.write_mask(block.window, novel)
            counts += np.bincount(classes, minlength=len(CLASSES))
    return counts


def _map_residuals(job: Job, maps: Maps, purv: Purv) -> None:
    maps.add("RESIDUALS", purv.names, ramp=sequential(purv.low[0], purv.high[0]))
    for group, progress in maps.passes(len(purv.names), 4, job.progress(80, 90)):
        for block in maps.stack.blocks(maps.region, progress):
            for band, residuals in zip(
                group, purv.variables(block.values, slice(group.start, group.stop))
            ):
                maps.write(block, band, RESIDUALS=residuals)


def _zones(job: Job, outputs: Outputs) -> Iterator[tuple[str, Any]]:
    for name, start in zip(ZONE_METHODS, (90, 94)):
        for polygon in multipolygons_of(
            outputs.scratch / f"{name}.tif", job.progress(start, start + 4)
        ):
            yield name, polygon


def _pairs_table(
    area: TrainingArea, projection: Moments, purv: Purv, flagged_shares: Floats
) -> Rows:
    response, explanatory = purv.pairs.T
    names = np.array(area.stack.names, object)
    raw_slope, raw_intercept = purv.raw_lines()
    numbers = {
        "slope": purv.slopes,
        "intercept": np.zeros(len(response)),
        "residual_min": purv.low,
        "residual_max": purv.high,
        "r_training": area.training.moments.correlation[response, explanatory],
        "r_projection": projection.correlation[response, explanatory],
        "flagged_share": flagged_shares,
        "raw_slope": raw_slope,
        "raw_intercept": raw_intercept,
    }
    columns: dict[str, type] = {"pair": int, "response": str, "predictor": str}
    rows = zip(range(1, len(response) + 1), names[response], names[explanatory], *numbers.values())
    return Rows(columns | dict.fromkeys(numbers, float), rows)
