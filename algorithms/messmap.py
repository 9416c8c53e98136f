"""MESS novelty map."""

from __future__ import annotations

from typing import Any

from ..core.novelty.mess import Mess
from ..layers.output.styles import NOVELTY_RAMP, named_classes
from ..reports.novelty import mess_report
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import novelty, predictors


class MessMap(Algorithm):
    ID = "messmap"
    TITLE = "MESS novelty map"
    GROUP = PROJECTION
    HELP = """Maps where a predictor is outside its range in the training area (Elith et al.
    2010).

    100 is typical of the training area, 0 is its edge, and below 0 is novel: -20 is a fifth of
    a range outside. A class that the training area lacks scores -100.

    MESS looks at one predictor at a time. The PURV residual map also finds new combinations."""
    NUMBERS = {"MESS_NOVEL_SHARE": "Share of cells that are novel"}

    def definitions(self) -> list[p.Definition]:
        return [
            *novelty.definitions(*predictors.categorical(), novelty.envelope()),
            p.raster_output("OUTPUT", "MESS", "Below 0 is novel."),
            novelty.limiting_predictor(),
            p.report("MESS", "The map, and the predictors that drive it."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        area, maps = novelty.read(job, outputs, predictors.read(job))
        names, envelope = area.stack.names, job.number("ENVELOPE")
        mess = Mess(area.training, names, envelope)
        maps.add("OUTPUT", ["MESS"], ramp=NOVELTY_RAMP, shown=1)
        maps.add("LIMITING_PREDICTOR", ["limiting predictor"], classes=named_classes(names))

        projected = novelty.NoveltyPass(job, area, maps)
        for block, (found,) in projected.blocks([mess], job.progress(35, 90)):
            maps.write(block, OUTPUT=found.score, LIMITING_PREDICTOR=found.limiting + 1)
        (novel,), (flagged,) = projected.novel, projected.flagged
        share = novel / projected.moments.count
        novelty.warn_of_many_predictors(job, share, len(names))
        if "REPORT" in outputs:
            run = projected.for_report(envelope)
            outputs.text("REPORT", mess_report(run, novel, flagged, maps.previews["OUTPUT", 0]))
        return {"MESS_NOVEL_SHARE": share}
