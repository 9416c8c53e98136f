"""Distance novelty map."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.novelty.distance import (
    METHODS,
    AreaOfApplicability,
    DistanceMeasure,
    Mop,
    Shape,
    spatial_blocks,
)
from ..core.sampling.samples import EQUAL, Reservoir
from ..layers.output.styles import NOVEL_CLASSES, distance_ramp
from ..reports.distance import distance_report
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import importances, novelty, predictors, saved_models
from .steps.training_area import TrainingArea

SAMPLED_SCORES = 20_000
"""They set the colour scale and fill the report's histogram."""


class DistanceMap(Algorithm):
    ID = "distancemap"
    TITLE = "Distance novelty map"
    GROUP = PROJECTION
    HELP = """Maps how far each cell's conditions lie from the nearest ones in the training area,
    by MOP, Shape or the area of applicability.

    Unlike MESS and PURV, a distance also sees gaps among the training conditions. The larger it
    is, the less a projection can be trusted.

    mop (Owens et al. 2013) is the mean distance to the nearest 1% of the training cells. shape
    (Velazco et al. 2024) allows for the predictors' correlations. aoa (Meyer & Pebesma 2021) can
    weight the predictors by their importance in a saved model."""
    NUMBERS = {
        "NOVEL_SHARE": "Share of cells that are novel",
        "NOVEL_ABOVE": "Distance above which a cell is novel",
    }

    def definitions(self) -> list[p.Definition]:
        method = p.choice(
            "METHOD",
            "Measure",
            "With mop, a cell is novel where a predictor is out of range. With shape and aoa (the "
            "area of applicability), it is novel where the distance is above a threshold.",
            METHODS,
        )
        percent = p.number(
            "PERCENT",
            "MOP: nearest training cells (%)",
            "The distance is the mean over this percentage of the training cells.",
            1.0,
            0,
            100,
        )
        threshold = p.number(
            "THRESHOLD",
            "Shape: threshold",
            "Above it a cell is novel. At 100, the nearest training cell is as far away as the "
            "training cells are from their centre, on average.",
            100.0,
            0,
        )
        folds = p.choice(
            "FOLDS",
            "Area of applicability: folds",
            "The threshold comes from each training cell's distance to the nearest other one. With "
            "none, that is mostly the cell next door, so the threshold is strict. With blocks, it "
            "is the nearest in another quarter of the training area.",
            ("none", "blocks"),
        )
        models = saved_models.source(
            "For the area of applicability, each predictor is then weighted by its importance in "
            "these models. SPECIES chooses among them.",
            optional=True,
        )
        return [
            *novelty.definitions(
                percent, threshold, folds, models, *predictors.categorical(), essential=[method]
            ),
            p.raster_output(
                "OUTPUT", "Distance", "0 is like the training area, and high is unlike it."
            ),
            p.raster_output(
                "NOVEL", "Novel cells", "1 is novel and 0 familiar. 'Mask novel areas' takes it."
            ),
            p.report("Distance", "The maps, the spread of the distances, and the predictors."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        stack, weights = predictors.read(job), None
        if job.has("SAVED_MODELS") and job.text("METHOD") == "aoa":
            weights = importances.read(job, stack)
        elif job.has("SAVED_MODELS"):
            job.warn("SAVED_MODELS is not used: only the METHOD 'aoa' weights the predictors.")
        area, maps = novelty.read(job, outputs, stack)
        measure = _measure(job, area, weights)
        if measure.compared < area.training.sample.shape[1]:
            job.note(f"Distances are to an even sample of {measure.compared:,} training cells.")
        maps.add("OUTPUT", [measure.name], ramp=distance_ramp(1), shown=1)
        maps.add("NOVEL", ["novel"], classes=NOVEL_CLASSES, shown=1)

        projected, off_relation = novelty.NoveltyPass(job, area, maps), 0
        sampled = Reservoir(SAMPLED_SCORES, seed=0, stream=EQUAL)
        for block, (found,) in projected.blocks([measure], job.progress(35, 90)):
            maps.write(block, OUTPUT=found.score, NOVEL=found.novel)
            sampled.add(block.ids, np.stack([found.score, found.novel], axis=1))
            off_relation += int(np.count_nonzero(found.off_relation))
        novelty.warn_of_broken_relations(job, off_relation)
        (novel,), (outside,) = projected.novel, projected.flagged
        share = novel / projected.moments.count
        _warn_if_most_is_novel(job, measure, share)
        scores, is_novel = sampled.sample()[0].values.T
        # A few absurd cells would otherwise take up the whole scale.
        ramp = distance_ramp(float(np.percentile(scores, 99)), measure.threshold)
        maps.recolour("OUTPUT", ramp)
        if "REPORT" in outputs:
            page = distance_report(
                projected.for_report(),
                measure,
                novel=novel,
                outside=outside,
                sample=(scores, is_novel > 0),
                ramp=ramp,
                pictures=list(maps.previews.values()),
            )
            outputs.text("REPORT", page)
        return {"NOVEL_SHARE": share, "NOVEL_ABOVE": measure.threshold}


def _measure(job: Job, area: TrainingArea, weights: Floats | None) -> DistanceMeasure:
    method, training = job.text("METHOD"), area.training
    if method == "mop":
        return Mop(training, job.number("PERCENT"))
    if method == "shape":
        shape = Shape(training, job.number("THRESHOLD"))
        novelty.note_rank(job, area.stack.names, shape.whitening)
        return shape
    folds = None
    if job.text("FOLDS") == "blocks":
        folds = spatial_blocks(*area.stack.grid.rows_and_columns(training.ids))
    return AreaOfApplicability(training, weights, folds)


def _warn_if_most_is_novel(job: Job, measure: DistanceMeasure, share: float) -> None:
    novelty.warn_of_many_predictors(job, share, int(np.count_nonzero(measure.weights)))
    if share > 0.5 and isinstance(measure, AreaOfApplicability) and not measure.has_folds:
        job.warn(
            "The threshold is strict, since it comes from the differences between neighbouring "
            "training cells. FOLDS 'blocks' takes it from cells that lie further apart."
        )
