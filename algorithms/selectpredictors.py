"""Select uncorrelated predictors."""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..core.errors import NicheCheckError
from ..core.models.collinearity import EXACT_VIF, STRONG, Selection, select_predictors
from ..core.novelty.moments import Moments
from ..layers.areas.regions import Region
from ..layers.output.styles import ramp_style, sequential
from ..layers.output.vectors import Rows
from ..layers.rasters.bands import Band
from ..layers.rasters.names import position_of, stack_of, words
from ..layers.rasters.stack import Stack
from ..reports.collinearity import selection_report
from .framework import parameters as p
from .framework.base import PREPARATION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import areas, predictors
from .steps.mapping import over_blocks

COLUMNS = {"predictor": str, "kept": int, "vif": float, "vif_kept": float, "reason": str}


class SelectPredictors(Algorithm):
    ID = "selectpredictors"
    TITLE = "Select uncorrelated predictors"
    GROUP = PREPARATION
    HELP = """Drops predictors until no two are strongly correlated and none is largely explained
    by the others.

    Of the most correlated pair, the one with the higher variance inflation factor (VIF) goes,
    and after the pairs the highest VIF. Name the predictors that matter to your species, and
    they stay.

    The choice uses no records, so a null-model test on the selected layers remains valid."""
    NUMBERS = {"KEPT": "Predictors kept"}

    def definitions(self) -> list[p.Definition]:
        categorical, *bands = predictors.categorical(" They are kept without a test.")
        return [
            predictors.layers(),
            categorical,
            areas.study_area(" The stack of selected predictors is cut to them too."),
            p.number(
                "MAX_CORRELATION",
                "Highest correlation",
                "No two kept predictors have a Pearson's |r| above this. 1 sets no limit.",
                STRONG,
                0,
                1,
            ),
            p.number(
                "MAX_VIF",
                "Highest variance inflation factor",
                "At 10, the other kept predictors explain at most 90% of the variance of each.",
                10.0,
                1,
                EXACT_VIF / 100,
            ),
            p.text("KEEP", "Predictors that must stay", "Their names, with commas between them."),
            *p.advanced(*bands, predictors.warp(), p.threads()),
            p.table_output(
                "OUTPUT", "Predictor selection", "Each predictor's VIF, and why it is dropped."
            ),
            p.raster_output(
                "STACK",
                "Selected predictors",
                "The kept layers as the named bands of one raster, for use as the predictors of "
                "the other algorithms.",
                by_default=True,
            ),
            p.report("Predictor selection", "It shows the correlation matrix."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        given = predictors.read(job)
        stack = Stack(sorted(given.bands, key=_by_name), given.grid, job.flag("WARP"))
        count = len(stack.bands) - len(stack.categorical)
        names, categorical = stack.names[:count], stack.names[count:]
        if not count:
            raise NicheCheckError("Every layer is categorical, so there are no correlations.")
        keep = {position_of(name, stack.names, "KEEP") for name in job.names("KEEP")}
        region = areas.read(job, "STUDY_AREA", stack.grid)
        blocks = over_blocks(
            job,
            stack,
            region,
            lambda block: Moments.of(block.values[:count]),
            job.progress(0, 60),
            "study area",
        )
        moments = reduce(add, (part for _, part in blocks))
        if moments.constant.all():
            raise NicheCheckError("No predictor varies within the study area. Check its extent.")

        most_r, most_vif = job.number("MAX_CORRELATION"), job.number("MAX_VIF")
        selection = job.cancellable(
            lambda: select_predictors(
                moments.correlation, names, max_correlation=most_r, max_vif=most_vif, keep=keep
            )
        )
        _warn_of_broken_limits(job, selection, most_r, most_vif)
        kept = [*np.flatnonzero(selection.kept).tolist(), *stack.categorical]
        job.say(f"Kept: {', '.join(stack.names[index] for index in kept)}.")

        rows = zip(names, selection.kept, selection.vif_all, selection.vif_kept, selection.reasons)
        untested = [(name, 1, None, None, "") for name in categorical]
        outputs.table("OUTPUT", Rows(COLUMNS, [*rows, *untested]))
        if "STACK" in outputs:
            _write_stack(job, outputs, stack, kept, region)
            first = kept[0]
            ramp = sequential(float(moments.low[first]), float(moments.high[first]))
            outputs.style("STACK", ramp_style(ramp))
        if "REPORT" in outputs:
            required = [names[index] for index in sorted(keep) if index < count]
            page = selection_report(
                selection, categorical, moments.count, most_r, most_vif, required, job.notes
            )
            outputs.text("REPORT", page)
        return {"KEPT": len(kept)}


def _by_name(band: Band) -> tuple[Any, ...]:
    """An order that owes nothing to the user's, with bio2 before bio10."""
    natural = [word.zfill(20) if word.isdecimal() else word for word in words(band.name)]
    return band.categorical, natural, band.name, band.source, band.number


def _warn_of_broken_limits(job: Job, selection: Selection, most_r: float, most_vif: float) -> None:
    kept = selection.kept
    strength = np.triu(np.abs(selection.correlation), 1).round(6) * np.outer(kept, kept)
    close = strength > most_r
    broken = close.any(axis=0) | close.any(axis=1) | kept & (selection.vif_kept.round(6) > most_vif)
    if broken.any():
        names = ", ".join(name for name, is_broken in zip(selection.names, broken) if is_broken)
        job.warn(f"These stay because of KEEP, although together they exceed a limit: {names}.")


def _write_stack(
    job: Job, outputs: Outputs, given: Stack, kept: list[int], region: Region | None
) -> None:
    """The kept bands are read anew, so that the gaps of a dropped layer cost no cells."""
    stack = Stack([given.bands[index] for index in kept], given.grid, job.flag("WARP"))
    names = [given.names[index] for index in kept]
    writer = outputs.raster("STACK", stack.grid, stack.extent(region), names)
    codes = {index: np.zeros(0) for index in stack.categorical}
    for block in stack.blocks(region, job.progress(60, 95)):
        for index, values in enumerate(block.values):
            writer.write(block.window, block.valid, values, index)
        codes = {index: np.union1d(seen, block.values[index]) for index, seen in codes.items()}
        stack.check_classes(list(codes.values()))
    for index, seen in codes.items():
        if (seen % 1).any():
            raise NicheCheckError(
                f"Layer '{names[index]}' is categorical, but its codes are not whole numbers. "
                "Number its classes, or move it to PREDICTORS."
            )
        # Class names are what marks a band as categorical, so every code needs one.
        labels = {int(code): f"class {int(code)}" for code in seen} | dict(
            stack.bands[index].labels
        )
        writer.name_classes(index, sorted(labels.items()))
    if unnamed := [name for name in names if stack_of(name)]:
        job.warn(
            f"Bands such as '{unnamed[0]}' have no names of their own. To project from the stack, "
            "pair them with the projection's bands in PARTNERS."
        )
