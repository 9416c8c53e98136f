"""Maxent distribution map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core import limits
from ..core.models.distribution import OUTPUT_FORMS, THRESHOLDS, Protocol
from ..layers.output.vectors import Rows
from ..reports.distribution import MappedSpecies, distribution_report
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import areas, modelling, predictors, procedure, projection, records
from .steps.mapping import Maps
from .steps.species_maps import fit_species, map_species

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
    GROUP = PROJECTION
    HELP = """Maps the suitability for one or many species, with the very model that the
    null-model test tests.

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
            projection.layers(),
            areas.study_area(" Projection layers are mapped whole."),
            *p.advanced(
                *predictors.categorical(),
                *projection.pairing(),
                p.number(
                    "BUFFER_KM",
                    "Background buffer (km)",
                    "Above 0, each species' background is the cells "
                    "within this ground distance of its records.",
                    0.0,
                    0,
                ),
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
                procedure.min_cells(),
                procedure.engine(),
                *procedure.settings(),
                *records.fields(),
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
            p.table_output(
                "IMPORTANCE",
                "Predictor importance",
                "Permutation importance in percent, by species and predictor.",
            ),
            p.report("Distribution", "Maps, ROC and response curves, and a methods paragraph."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        protocol = _protocol(job, outputs)
        stack = predictors.read(job)
        projected = projection.read(job, stack)
        setting, records, cells = modelling.species_setting(job, stack, job.progress(0, 10))
        limits.MAPPED_MODELS.check(len(cells) * protocol.runs)
        species = fit_species(job, setting, records, cells, protocol)
        fitted = [own for own in species if own.distribution]

        maps = Maps(outputs, projected, setting.region if projected is stack else None)
        map_species(job, maps, setting, fitted, protocol)
        outputs.table("SUMMARY", _summary(species))
        outputs.table("IMPORTANCE", _importance(fitted, stack.names))
        if "REPORT" in outputs:
            settings = job.text("THRESHOLD"), job.number("BUFFER_KM"), projected is not stack
            report = distribution_report(
                modelling.run_of(job, setting),
                protocol,
                species,
                list(maps.previews.values()),
                *settings,
            )
            outputs.text("REPORT", report)
        return {"MAPPED": len(fitted)} | (
            {"AUC": fitted[0].summary["auc"]} if len(species) == 1 else {}
        )


def _protocol(job: Job, outputs: Outputs) -> Protocol:
    procedure.read(job)
    runs, test_percent = job.integer("RUNS"), job.number("TEST_PERCENT")
    limits.MAPPED_MODELS.check(runs)
    if runs > 1 and not test_percent:
        job.warn("With TEST_PERCENT at 0 every run would be the same model, so one was fitted.")
        runs = 1
    return Protocol(
        runs,
        test_percent,
        job.text("OUTPUT_FORMAT"),
        "IMPORTANCE" in outputs or "REPORT" in outputs,
    )


def _summary(species: Sequence[MappedSpecies]) -> Rows:
    columns: dict[str, type] = {"species": str, "cells": int, **dict.fromkeys(FIGURES, float)}
    columns |= {"present_share": float, "status": str, "features": str, "band": int}
    rows = ({**vars(own), **own.summary, "species": own.name} for own in species)
    return Rows(columns, ([row.get(column) for column in columns] for row in rows))


def _importance(fitted: Sequence[MappedSpecies], predictors: Sequence[str]) -> Rows:
    rows = (
        (own.name, *pair)
        for own in fitted
        if own.distribution
        for pair in zip(predictors, own.distribution.importance)
    )
    return Rows({"species": str, "predictor": str, "importance": float}, rows)
