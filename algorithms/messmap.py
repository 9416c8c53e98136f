"""MESS novelty map."""

from __future__ import annotations

from typing import Any

import numpy as np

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
        transfer = novelty.Transfer(job, outputs)
        names, maps = transfer.stack.names, transfer.maps
        mess = Mess(transfer.training, names, job.number("ENVELOPE"))
        maps.add("OUTPUT", ["MESS"], ramp=NOVELTY_RAMP, shown=1)
        maps.add("LIMITING_PREDICTOR", ["limiting predictor"], classes=named_classes(names))

        novel, flagged = 0, np.zeros(len(names), int)
        for block, scores in transfer.blocks(mess.score):
            maps.write(block, OUTPUT=scores.score, LIMITING_PREDICTOR=scores.limiting + 1)
            novel += int(np.count_nonzero(scores.score < 0))
            flagged += scores.flagged
        if "REPORT" in outputs:
            outputs.text(
                "REPORT", mess_report(transfer.run(), novel, flagged, maps.previews["OUTPUT", 0])
            )
        return {"MESS_NOVEL_SHARE": novel / transfer.projection.count}
