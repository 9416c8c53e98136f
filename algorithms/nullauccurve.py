"""Null AUC curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core import limits
from ..core.errors import NicheCheckError
from ..core.nulltests.critical_curve import (
    PAPER_SIZES,
    CurvePoint,
    check_backgrounds,
    fit_curve,
    judge_models,
    null_points,
)
from ..layers.output.vectors import Rows
from ..layers.records.fitted_models import read_fitted_models
from ..reports.curve import curve_report
from .framework import parameters as p
from .framework.base import SIGNIFICANCE, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import (
    areas,
    collections,
    null_tables,
    nulls,
    predictors,
    procedure,
    records,
    study_area,
)

MODEL_COLUMNS = {"SPECIES": "name", "CELLS": "sample size", "AUC": "training AUC"}


class NullAucCurve(Algorithm):
    ID = "nullauccurve"
    TITLE = "Null AUC curve"
    GROUP = SIGNIFICANCE
    HELP = """Gives the AUC that a model must exceed to beat chance, by its number of cells
    (Figure 1 of Raes & ter Steege 2007).

    It can also judge models that you have already fitted: give Maxent's maxentResults.csv, or
    any table of name, sample size and training AUC. Each is judged against random sets of
    exactly its own size.

    Those verdicts hold only if the layers, study area, feature classes, regularization and
    background size here are the same as in your own runs. Maxent itself adds product features
    from 80 cells, which auto does not."""
    NUMBERS = {"TESTED": "Fitted models with a verdict", "SIGNIFICANT": "Significant fitted models"}

    def definitions(self) -> list[p.Definition]:
        sizes = ",".join(map(str, PAPER_SIZES))
        return [
            predictors.layers(),
            collections.table(),
            areas.study_area(),
            p.text(
                "SIZES",
                "Numbers of cells",
                "Whole numbers with commas between them. The default is the paper's.",
                sizes,
            ),
            nulls.choice(per_species=False),
            nulls.replicates(),
            p.table(
                "MODELS",
                "Fitted models to judge",
                "A maxentResults.csv, or a table of name, sample size and training AUC. The models "
                "must have been fitted with the same layers and settings as are given here.",
                optional=True,
            ),
            *p.advanced(
                *predictors.categorical(),
                collections.raster(),
                nulls.alpha(),
                procedure.bias_correction("none"),
                *procedure.settings(),
                *(
                    p.field(
                        f"MODELS_{role}_FIELD",
                        f"Fitted models: {word} column",
                        "By default a column with a usual name.",
                        "MODELS",
                    )
                    for role, word in MODEL_COLUMNS.items()
                ),
                *collections.fields(),
                records.encoding(),
                predictors.warp(),
                p.threads(),
            ),
            p.table_output(
                "OUTPUT",
                "Null AUC curve",
                "The critical AUC and the fitted curve, by null and size.",
            ),
            p.table_output(
                "VERDICTS",
                "Verdicts on fitted models",
                "A row per fitted model, as the null-model test gives it.",
            ),
            nulls.values_output(),
            p.report("Null AUC curve", "The curves, the verdicts and a methods paragraph."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        chosen_nulls, sizes = nulls.read(job), _sizes(job.words("SIZES"))
        replicates, alpha = nulls.read_level(job)
        method = procedure.read(job)
        models = []
        if job.has("MODELS"):
            chosen = [job.text(f"MODELS_{role}_FIELD") for role in MODEL_COLUMNS]
            models = read_fitted_models(job.inputs.tables["MODELS"][0], chosen)
        # The null models must be fitted as the jar fitted its own, which counts cells equally.
        by_jar = any(model.background is not None for model in models)
        area = study_area.read(
            job, predictors.read(job), method, job.progress(0, 5), even_background=by_jar
        )
        check_backgrounds(models, area.study, job.integer("BACKGROUND"))
        pools = area.pools_for(chosen_nulls)
        wanted = sizes + [model.cells for model in models if model.is_testable]
        with job.threads() as executor:
            points = null_points(
                area.study,
                pools,
                wanted,
                replicates=replicates,
                alpha=alpha,
                executor=executor,
                progress=nulls.timed(job, job.progress(5, 95)),
            )
        curve = fit_curve([point for point in points if point.cells in sizes])
        verdicts = judge_models(models, points, pools, alpha)
        _warn(job, points)

        columns = {"null": str, "cells": int, "critical": float, "fitted": float, "features": str}
        outputs.table(
            "OUTPUT", Rows(columns, ([getattr(point, name) for name in columns] for point in curve))
        )
        outputs.table("VERDICTS", null_tables.species_table(verdicts, chosen_nulls))
        distributions = [
            (point.null, point.cells, None, point.sets) for point in points if point.sets
        ]
        outputs.table("NULL_VALUES", null_tables.null_values_table(distributions))
        if "REPORT" in outputs:
            run = area.for_report(job)
            outputs.text(
                "REPORT", curve_report(run, replicates, alpha, chosen_nulls, curve, verdicts)
            )
        return null_tables.verdict_counts(verdicts)


def _sizes(words: Sequence[str]) -> list[int]:
    if not words or not all(word.isdecimal() and int(word) >= 2 for word in words):
        raise NicheCheckError(
            f"SIZES is '{','.join(words)}'. "
            "Give whole numbers from 2 up with commas between them, such as '10,20,50'."
        )
    limits.SET_CELLS.check(max(map(int, words)))
    return list(map(int, words))


def _warn(job: Job, points: Sequence[CurvePoint]) -> None:
    nulls.warn_of_fits(job, [point.sets for point in points if point.sets])
    smallest = {point.null: point.cells for point in reversed(points) if not point.sets}
    for null, cells in smallest.items():
        job.warn(
            f"Sets of {cells} cells or more would take over half of the '{null}' pool, "
            "so they have no critical value."
        )
