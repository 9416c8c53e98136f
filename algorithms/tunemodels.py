"""Tune and evaluate models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.models.comparison import FOLD_MEASURES, Candidate, SpeciesTuning, compare_candidates
from ..core.models.tuning import Tuning
from ..core.sampling.cells import Cells
from ..layers.output.vectors import Rows
from ..layers.records.records import Fate, Records
from ..reports.tuning import tuning_report
from .framework import parameters as p
from .framework.base import MODELLING, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import (
    areas,
    collections,
    predictors,
    procedure,
    records,
    saved_models,
    species_models,
    study_area,
)
from .steps.null_tables import points_table

CANDIDATE_COLUMNS: dict[str, type] = {"species": str, "features": str, "regularization": float}


class TuneModels(Algorithm):
    ID = "tunemodels"
    TITLE = "Tune and evaluate models"
    GROUP = MODELLING
    HELP = """Compares feature classes and regularization multipliers for each species, with the
    folds and measures of ENMeval (Kass et al. 2021), and chooses one.

    Each candidate is fitted to all but one fold of a species' cells and scored on that fold, in
    turn.

    Do not copy the chosen settings into the null-model test, because a model that was chosen for
    its score passes too easily. Give the test the same tuning rule, and it repeats the choice on
    every random set."""
    NUMBERS = {"TUNED": "Species with a chosen model"}

    def definitions(self) -> list[p.Definition]:
        return [
            predictors.layers(),
            records.occurrences(),
            records.species(),
            collections.table(),
            areas.study_area(),
            procedure.tune(Tuning.rule),
            *p.advanced(
                *procedure.grid(),
                *predictors.categorical(),
                collections.raster(),
                procedure.bias_correction("auto"),
                *procedure.refinements(),
                *records.fields(),
                *collections.fields(),
                records.encoding(),
                predictors.warp(),
                p.threads(),
            ),
            p.table_output(
                "OUTPUT", "Candidate models", "A row per species and candidate, with its measures."
            ),
            p.table_output(
                "FOLD_RESULTS", "Results by fold", "A row per species, candidate and fold."
            ),
            p.table_output(
                "POINTS",
                "Records with folds",
                "Each record, with what became of it and the fold of its cell.",
                kind=p.SourceType.TypeVectorPoint,
            ),
            *saved_models.destinations(),
            p.report("Tuning", "The measures of every candidate, the folds, and the methods."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        method = procedure.read(job)
        saved_models.wanted(job, outputs)
        area, placed, species = study_area.read_with_species(
            job, predictors.read(job), method, job.progress(0, 10), validated=True
        )
        compare = partial(compare_candidates, min_cells=job.integer("MIN_CELLS"))
        results = species_models.over_species(job, area, species, compare, job.progress(10, 75))
        species_models.account(job, results, "tuned")
        unconverged = sum(not one.converged for result in results for one in result.candidates)
        procedure.warn_of_unconverged(job, unconverged)

        outputs.table("OUTPUT", _candidates(results))
        outputs.table("FOLD_RESULTS", _by_fold(results))
        if "POINTS" in outputs:
            outputs.table("POINTS", _points(results, species, placed))
        species_models.fit_and_save(job, outputs, area, species, job.progress(75, 95))
        if "REPORT" in outputs:
            centres = {name: area.stack.grid.centres(cells.ids) for name, cells in species.items()}
            report = tuning_report(area.for_report(job), results, centres, area.picture())
            outputs.text("REPORT", report)
        return {"TUNED": sum(result.chosen is not None for result in results)}


def _candidates(results: Sequence[SpeciesTuning]) -> Rows:
    columns = CANDIDATE_COLUMNS | {"auc": float}
    columns |= {name + part: float for name in FOLD_MEASURES for part in ("", "_sd")}
    columns |= {"coefficients": int, "aicc": float, "delta_aicc": float, "chosen": int}
    columns |= {"gain": float, "cells": int, "predictors": str, "status": str}

    def row(result: SpeciesTuning, candidate: Candidate | None) -> list[Any]:
        cells = {"species": result.name, "cells": result.cells, "status": result.status}
        if candidate:
            cells |= {**candidate.measures, **procedure.settings_cells(candidate.settings)}
            count = candidate.measures["coefficients"]
            cells["coefficients"] = None if np.isnan(count) else int(count)
            cells["delta_aicc"] = result.delta_aicc(candidate)
            cells["chosen"] = int(candidate is result.chosen)
        return [cells.get(column) for column in columns]

    rows = (row(one, each) for one in results for each in (one.candidates or (None,)))
    return Rows(columns, rows)


def _by_fold(results: Sequence[SpeciesTuning]) -> Rows:
    columns = CANDIDATE_COLUMNS | {"fold": int, "cells": int} | dict.fromkeys(FOLD_MEASURES, float)
    rows = (
        (result.name, one.settings.features, one.settings.regularization, *values)
        for result in results
        for one in result.candidates
        for values in zip(
            *(part.tolist() for part in np.unique(result.folds + 1, return_counts=True)),
            *(one.by_fold[measure].tolist() for measure in FOLD_MEASURES),
        )
    )
    return Rows(columns, rows)


def _points(
    results: Sequence[SpeciesTuning], species: Mapping[str, Cells], placed: Records
) -> Rows:
    folds = {
        (result.name, cell): fold + 1
        for result in results
        for cell, fold in zip(species[result.name].ids.tolist(), result.folds.tolist())
    }
    is_used = placed.fate == Fate.USED

    def fold_of(record: int, name: str | None) -> list[int | None]:
        return [folds.get((name or "", placed.cells[record])) if is_used[record] else None]

    return points_table(placed, {"fold": int}, fold_of)
