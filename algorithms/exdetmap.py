"""ExDet novelty map."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.novelty.exdet import ExDet
from ..layers.output.styles import CLASS_COLOURS, EXDET_RAMP, named_classes
from ..reports.novelty import exdet_report
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import novelty, predictors


class ExDetMap(Algorithm):
    ID = "exdetmap"
    TITLE = "ExDet novelty map"
    GROUP = PROJECTION
    HELP = """Maps novel ranges (NT1) and novel combinations (NT2) of the predictors (Mesgaran
    et al. 2014).

    Below 0, a predictor is outside its training range. From 0 to 1 is familiar. Above 1, a cell
    is within every range but farther from the training mean than any training cell, allowing
    for the correlations.

    Predictors may follow exactly from others, as bio7 does from bio5 and bio6. A cell that breaks
    such a relation is in a novel combination."""
    NUMBERS = {
        "NT1_NOVEL_SHARE": "Share of cells outside a range",
        "NT2_NOVEL_SHARE": "Share of cells in every range but in a novel combination",
        "RANK": "Independent directions in the training data",
    }

    def definitions(self) -> list[p.Definition]:
        return [
            *novelty.definitions(),
            p.raster_output("OUTPUT", "ExDet", "NT1 where it is below 0, else NT2."),
            p.raster_output(
                "NT1", "NT1", "Minus the sum of the distances outside the ranges, in ranges."
            ),
            p.raster_output(
                "NT2", "NT2", "The squared Mahalanobis distance over the largest in training."
            ),
            p.raster_output(
                "LIMITING_PREDICTOR",
                "Most influential predictor",
                "In novel cells, numbered from 1 and named in the legend; else 0.",
            ),
            p.report("ExDet", "The map, and the predictors that drive it."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        area, maps = novelty.read(job, outputs, predictors.read(job))
        names, exdet = area.stack.names, ExDet(area.training)
        novelty.note_rank(job, names, exdet.whitening)
        maps.add("OUTPUT", ["ExDet"], ramp=EXDET_RAMP, shown=1)
        maps.add("NT1", ["NT1"], ramp=EXDET_RAMP[:3])
        maps.add("NT2", ["NT2"], ramp=EXDET_RAMP[2:])
        maps.add(
            "LIMITING_PREDICTOR",
            ["most influential predictor"],
            classes=[(0, CLASS_COLOURS[0], "familiar"), *named_classes(names)],
        )

        projected, off_relation = novelty.NoveltyPass(job, area, maps), 0
        blocks = projected.blocks([exdet], job.progress(35, 90), correlated="REPORT" in outputs)
        for block, (found,) in blocks:
            maps.write(block, OUTPUT=found.score, LIMITING_PREDICTOR=found.limiting + 1)
            maps.write(block, NT1=found.nt1, NT2=found.nt2)
            off_relation += int(np.count_nonzero(found.off_relation))
        (leads,) = projected.flagged
        by_range, by_combination = (leads.sum(axis=1) / projected.moments.count).tolist()
        novelty.warn_of_many_predictors(job, by_range + by_combination, len(names))
        novelty.warn_of_broken_relations(job, off_relation)
        if "REPORT" in outputs:
            outputs.text(
                "REPORT",
                exdet_report(projected.for_report(), exdet.rank, leads, maps.previews["OUTPUT", 0]),
            )
        return {"NT1_NOVEL_SHARE": by_range, "NT2_NOVEL_SHARE": by_combination, "RANK": exdet.rank}
