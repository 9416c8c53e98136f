"""Collection-bias test."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import NicheCheckError
from ..core.models.distribution import Protocol, fit_distribution
from ..core.nulltests.collection_bias import BiasResult, collection_bias_test, predictor_bias
from ..layers.output.styles import sequential
from ..layers.output.vectors import Rows
from ..layers.rasters.stack import Block
from ..layers.rasters.survey import read_effort
from ..reports.bias import bias_report
from .framework import parameters as p
from .framework.base import SIGNIFICANCE, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import areas, collections, nulls, predictors, procedure, records, study_area
from .steps.mapping import Maps, over_blocks
from .steps.null_tables import null_values_table
from .steps.study_area import StudyAreaData

BY_PREDICTOR = {"predictor": str, "mean_shift": float, "ks_distance": float, "range_share": float}


class CollectionBiasTest(Algorithm):
    ID = "collectionbiastest"
    TITLE = "Collection-bias test"
    GROUP = SIGNIFICANCE
    HELP = """Tests whether collectors sampled the environments of the area unevenly (Raes & ter
    Steege 2007).

    All cells with a collection are modelled as if they were one species, and compared with as
    many random cells. If they are significant, the collections are biased, and each species
    must be tested against the collection cells and not against the whole area.

    Give either the collections or a raster of effort."""
    NUMBERS = {"BIASED": "1 if biased, else 0", "AUC": "AUC", "P_VALUE": "p-value"}

    def definitions(self) -> list[p.Definition]:
        return [
            predictors.layers(),
            collections.table(),
            collections.raster(),
            areas.study_area(),
            nulls.replicates(),
            *p.advanced(
                *predictors.categorical(),
                nulls.alpha(),
                *procedure.settings(),
                *collections.fields(),
                records.encoding(),
                predictors.warp(),
                p.threads(),
            ),
            p.table_output(
                "OUTPUT", "Collection-bias test", "One row with the AUC and the verdict."
            ),
            p.table_output(
                "PREDICTOR_BIAS",
                "Bias by predictor",
                "How the collection cells differ from the area in each predictor.",
            ),
            p.raster_output(
                "EFFORT",
                "Collection effort",
                "Species recorded per cell. The tests accept it as a raster of effort.",
            ),
            p.raster_output(
                "BIAS_MAP",
                "Bias map",
                "The fitted model: which environments collectors favoured, from 0 to 1.",
            ),
            nulls.values_output(),
            p.report("Collection-bias", "The verdict, figures and a methods paragraph."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        if not collections.are_given(job):
            raise NicheCheckError("Give COLLECTIONS or COLLECTION_RASTER: where collectors went.")
        replicates, alpha = nulls.read_level(job)
        method = procedure.read(job)
        area = study_area.read(job, predictors.read(job), method, job.progress(0, 10))
        everywhere, collected = area.pools["area"], area.pools["collections"]
        with job.threads() as executor:
            result = collection_bias_test(
                area.study,
                collected,
                everywhere,
                replicates=replicates,
                alpha=alpha,
                executor=executor,
                progress=job.progress(10, 85),
            )
        nulls.warn_of_fits(job, [result.observed, result.nulls])
        if len(result.tested) < collected.size:
            job.note(
                f"A sample of {len(result.tested):,} collection cells was tested, "
                "so that they do not swamp the background."
            )

        outputs.table("OUTPUT", _table(result, collected.size, everywhere.size))
        outputs.table(
            "NULL_VALUES", null_values_table([("area", len(result.tested), None, result.nulls)])
        )
        by_predictor = (
            _by_predictor(job, area) if "REPORT" in outputs or "PREDICTOR_BIAS" in outputs else []
        )
        outputs.table("PREDICTOR_BIAS", Rows(BY_PREDICTOR, by_predictor))
        if "EFFORT" in outputs or "BIAS_MAP" in outputs:
            _write_maps(job, outputs, area, result)
        if "REPORT" in outputs:
            run = area.for_report(job)
            outputs.text(
                "REPORT",
                bias_report(
                    run,
                    replicates,
                    alpha,
                    result,
                    collected.size,
                    by_predictor,
                    area.picture(),
                ),
            )
        return {
            "BIASED": int(result.biased),
            "AUC": result.auc,
            "P_VALUE": result.comparison.p_value,
        }


def _table(result: BiasResult, cells: int, area_cells: int) -> Rows:
    row = {
        "cells": cells,
        "area_cells": area_cells,
        "share": cells / area_cells,
        "auc": result.auc,
        "critical": result.critical,
        "p_value": result.comparison.p_value,
        "ses": result.comparison.effect_size,
        "biased": int(result.biased),
        "tested_cells": len(result.tested),
    }
    return Rows({name: type(value) for name, value in row.items()}, [list(row.values())])


def _by_predictor(job: Job, area: StudyAreaData) -> list[tuple[Any, ...]]:
    collected, everywhere = (area.pools[name].cells.values.T for name in ("collections", "area"))
    rows = []
    for index, name in enumerate(area.stack.names):
        job.heartbeat()
        bias = predictor_bias(
            collected[index],
            everywhere[index],
            area.pools["area"].weights,
            categorical=index in area.stack.categorical,
        )
        rows.append((name, *astuple(bias)))
    return rows


def _write_maps(job: Job, outputs: Outputs, area: StudyAreaData, result: BiasResult) -> None:
    pool = area.pools["effort"]
    weights = np.asarray(pool.weights)
    maps = Maps(outputs, area.stack, area.region)
    maps.add("EFFORT", ["collection effort"], ramp=sequential(0, float(weights.max())))
    maps.add("BIAS_MAP", ["collection bias"], ramp=sequential(0, 1))
    model = fit_distribution(area.study, result.tested, Protocol(importance=False))

    def effort(block: Block) -> Floats:
        if area.effort_raster:
            return read_effort(area.effort_raster, block)
        ids = block.ids
        return weights.take(pool.cells.ids.searchsorted(ids), mode="clip") * pool.cells.holds(ids)

    def bias(block: Block) -> Floats:
        return model.predict(block.values.T)[0] if "BIAS_MAP" in outputs else np.zeros(0)

    for block, favoured in over_blocks(job, area.stack, area.region, bias, job.progress(85, 97)):
        maps.write(block, EFFORT=effort(block), BIAS_MAP=favoured)
