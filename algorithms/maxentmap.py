"""Maxent distribution map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core import limits
from ..core.models.distribution import THRESHOLDS, Protocol
from ..core.models.model import OUTPUT_FORMS
from ..core.models.species import SpeciesModel
from ..core.saved.novelty import novelty_rules
from ..layers.output.vectors import Rows
from ..layers.rasters.projection_name import projection_name
from ..reports.distribution import distribution_report
from ..reports.mapped import Mapped, MapResults, Scenario, detailed_species
from .framework import parameters as p
from .framework.base import MODELLING, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import (
    areas,
    collections,
    model_tables,
    predictors,
    procedure,
    projection,
    records,
    saved_models,
    species_maps,
    species_models,
    study_area,
)
from .steps.mapping import Maps
from .steps.species_maps import Subjects
from .steps.study_area import StudyAreaData

FIGURES = (
    "auc",
    "test_auc",
    "gain",
    "entropy",
    "min_presence",
    "p10_presence",
    "max_sss",
    "max_sss_area",
)


class MaxentMap(Algorithm):
    ID = "maxentmap"
    TITLE = "Maxent distribution map"
    GROUP = MODELLING
    HELP = """Maps the suitability for one or many species, with the very model that the
    null-model test tests.

    Give the collections of the whole target group if you have them. The map is then corrected
    for where collectors went.

    Each species gets a band. Give projection layers to map another time or place; values beyond
    the training range are clamped to it. Check such a map with the PURV residual map.

    For the protocol of Engler & Rödder (2012), set a buffer of 14 km, 100 runs and 30% test
    cells. The map is then the mean of the runs."""
    NUMBERS = {"MAPPED": "Species mapped", "AUC": "Training AUC, if there is one species"}

    def definitions(self) -> list[p.Definition]:
        return [
            predictors.layers(),
            records.occurrences(),
            records.species(),
            collections.table(),
            projection.layers(),
            areas.study_area(" Projection layers are mapped whole."),
            procedure.tune(),
            *p.advanced(
                *predictors.categorical(),
                *projection.pairing(),
                collections.raster(),
                procedure.bias_correction("auto"),
                *procedure.grid(),
                p.number(
                    "RUNS",
                    "Runs",
                    "Each has its own random split into training and test cells.",
                    1,
                    1,
                ),
                p.number(
                    "TEST_PERCENT",
                    "Test cells (%)",
                    "The share of a species' cells that each run holds out.",
                    0.0,
                    0,
                    90,
                ),
                p.choice(
                    "OUTPUT_FORMAT",
                    "Output format",
                    "Maxent's scales. cloglog and logistic run from 0 to 1; "
                    "raw sums to 1 over the background.",
                    OUTPUT_FORMS,
                ),
                p.choice(
                    "THRESHOLD",
                    "Threshold of the binary map",
                    "max_sss: the highest sum of sensitivity and specificity. p10_presence: "
                    "omits a tenth of the presences. min_presence: omits none.",
                    THRESHOLDS,
                ),
                *procedure.refinements(),
                *records.fields(),
                *collections.fields(),
                records.encoding(),
                predictors.warp(),
                p.threads(),
            ),
            p.raster_output("OUTPUT", "Suitability", "A band per species: the mean of its runs."),
            p.raster_output("SD", "Standard deviation", "Of the suitability, over the runs."),
            p.raster_output(
                "BINARY",
                "Predicted presence",
                "1 where the suitability reaches the threshold, else 0.",
            ),
            p.table_output(
                "SUMMARY",
                "Model summary",
                "A row per species: AUCs, gain and thresholds.",
                by_default=True,
            ),
            *model_tables.destinations(),
            *saved_models.destinations(),
            p.report("Distribution", "Maps, figures, a methods paragraph and the ODMAP table."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        method, protocol = procedure.read(job), _protocol(job, outputs)
        model_tables.check_engine(job, outputs)
        to_save, to_report = saved_models.wanted(job, outputs), "REPORT" in outputs
        stack = predictors.read(job)
        projected = projection.read(job, stack)
        has_scenario = to_report and projected is not stack
        area, _, cells = study_area.read_with_species(job, stack, method, job.progress(0, 10))
        limits.MAPPED_MODELS.check(len(cells) * protocol.runs)
        model_tables.check_size(outputs, area, len(cells))
        # A saved model has the training ranges that tell a scenario's novel cells.
        species, saved = species_models.fit_each(
            job, area, cells, protocol, job.progress(10, 35), to_save=to_save or has_scenario
        )
        species_models.account(job, species, "mapped")
        fitted = {model.name: model.distribution for model in species if model.distribution}
        procedure.warn_of_unconverged(job, sum(model.unconverged for model in fitted.values()))
        species_models.save(job, outputs, area, saved)
        pictured = detailed_species(species) if to_report else []
        explained = model_tables.write(
            job, outputs, area, cells, fitted, pictured, job.progress(35, 45)
        )

        rules = dict(zip(fitted, novelty_rules(saved))) if has_scenario else {}
        subjects = Subjects(fitted, pictured, {name: rules[name] for name in pictured if rules})
        today = _today(job, outputs, area, subjects) if has_scenario else None
        maps = Maps(outputs, projected, area.region if projected is stack else None)
        species_maps.add_rasters(maps, list(fitted))
        progress = job.progress(65 if today else 45, 90)
        mapped = species_maps.map_each(job, maps, area, subjects, progress)
        outputs.table("SUMMARY", _summary(species, mapped.present_shares))
        if to_report:
            is_shared = len(set(rules.values())) == 1
            results = MapResults(
                protocol,
                job.text("THRESHOLD"),
                species,
                today or mapped,
                Scenario(_scenario_name(job), mapped, is_shared) if today else None,
                {name: stack.grid.centres(cells[name].ids) for name in pictured},
                *explained,
                with_coefficients="COEFFICIENTS" in outputs,
            )
            outputs.text("REPORT", distribution_report(area.for_report(job), results))
        single = {"AUC": species[0].summary["auc"]} if len(species) == 1 else {}
        return {"MAPPED": len(fitted)} | single


def _protocol(job: Job, outputs: Outputs) -> Protocol:
    runs, test_percent = job.integer("RUNS"), job.number("TEST_PERCENT")
    limits.MAPPED_MODELS.check(runs)
    if runs > 1 and not test_percent:
        job.warn("With TEST_PERCENT at 0 every run would be the same model, so one was fitted.")
        runs = 1
    return Protocol(
        runs,
        test_percent,
        job.text("OUTPUT_FORMAT"),
        any(name in outputs for name in ("IMPORTANCE", "REPORT", "SAVED_MODELS")),
    )


def _today(job: Job, outputs: Outputs, area: StudyAreaData, subjects: Subjects) -> Mapped:
    """The study area, which the report sets beside a projection. No raster is written."""
    if area.study.correction == "none" and not area.study.buffers:
        subjects = replace(subjects, rules={})
    maps = Maps(outputs, area.stack, area.region)
    return species_maps.map_each(job, maps, area, subjects, job.progress(45, 65))


def _scenario_name(job: Job) -> str:
    rasters = job.inputs.rasters
    return projection_name(rasters["PROJECTION"], rasters["PREDICTORS"])


def _summary(species: Sequence[SpeciesModel], present_shares: Mapping[str, float]) -> Rows:
    columns: dict[str, type] = {"species": str, "cells": int, **dict.fromkeys(FIGURES, float)}
    columns |= {"present_share": float, "status": str, "features": str, "band": int}
    columns |= {"regularization": float, "predictors": str}
    bands = {name: band for band, name in enumerate(present_shares, 1)}

    def row(model: SpeciesModel) -> list[Any]:
        cells = {**vars(model), **model.summary, "species": model.name}
        cells |= {"present_share": present_shares.get(model.name), "band": bands.get(model.name)}
        if model.distribution:
            cells |= procedure.settings_cells(model.distribution.settings)
        return [cells.get(column) for column in columns]

    return Rows(columns, map(row, species))
