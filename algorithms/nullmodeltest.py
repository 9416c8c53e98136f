"""Null-model AUC test."""

from __future__ import annotations

from typing import Any

from ..core.cells import Cells
from ..core.cluster import cluster
from ..core.nullmodel import OK, SpeciesResult, null_model_test
from ..core.pools import NULLS, Pool
from ..core.significance import check_replicates
from ..core.simulation import Experiment, check_statistic
from ..core.statistics import STATISTICS
from ..layers.styles import verdict_style
from ..reports.nullmodel import null_model_report
from . import inputs, modelling, null_tables, shared
from . import parameters as p
from .base import SIGNIFICANCE, Algorithm
from .job import Job
from .outputs import Outputs

LOGGED_SPECIES = 50


class NullModelTest(Algorithm):
    ID = "nullmodeltest"
    TITLE = "Null-model AUC test"
    GROUP = SIGNIFICANCE
    HELP = """Tests whether each species' model is better than chance (Raes & ter Steege 2007).

    An AUC of 0.8 can come from pure chance when there are few records and many predictors. So
    the same model is fitted to many random sets of as many cells, and the species is
    significant only if it beats nearly all of them.

    Give the collections of the whole target group if you have them. Random sets then come from
    where collectors went, and a species cannot pass just because it was collected along roads.

    A species counts once per cell. One that cannot be tested gets a row that says why."""
    NUMBERS = {
        "TESTED": "Species with a verdict",
        "SIGNIFICANT": "Significant species",
        "AUC": "AUC, if there is one species",
        "P_VALUE": "p-value, if there is one species",
    }

    def definitions(self) -> list[p.Definition]:
        return [
            shared.predictors(),
            shared.occurrences(),
            shared.species(),
            shared.collections(),
            shared.study_area(),
            shared.nulls(NULLS),
            shared.replicates(),
            *p.advanced(
                shared.categorical(),
                shared.collection_raster(),
                shared.alpha(),
                shared.min_cells(),
                p.choice(
                    "STATISTIC",
                    "Statistic",
                    "training is the paper's: the AUC on the cells that were fitted. "
                    "withheld scores "
                    "cells that the fit did not see, in four folds, "
                    "and adds omission and the Boyce index.",
                    tuple(STATISTICS),
                ),
                shared.engine(),
                *shared.model_settings(),
                *shared.record_fields(),
                *shared.collection_fields(),
                *shared.reading_and_threads(),
                p.text(
                    "SCHEDULER",
                    "Dask scheduler",
                    "The address of a dask.distributed cluster that you run, "
                    "such as tcp://host:8786. "
                    "Its workers need nichecheck installed. "
                    "By default this computer does the work.",
                ),
            ),
            p.table_output(
                "OUTPUT", "Null-model test", "A row per species with its AUC and verdict."
            ),
            shared.null_values(),
            p.table_output(
                "POINTS",
                "Records with verdicts",
                "Each record, with what became of it and its species' verdict.",
                kind=p.SourceType.TypeVectorPoint,
            ),
            p.report(
                "Null-model", "Verdicts, figures, what was left out, and a methods paragraph."
            ),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        nulls, statistic = modelling.nulls(job), job.text("STATISTIC")
        check_replicates(job.integer("REPLICATES"), job.number("ALPHA"))
        check_statistic(statistic, modelling.method(job).engine)
        with cluster(job.text("SCHEDULER")) if job.has("SCHEDULER") else job.threads() as executor:
            setting, records, species = modelling.species_setting(
                job, inputs.predictors(job), job.progress(0, 10)
            )
            if statistic == "withheld" or "spatial" in nulls:
                species = {name: setting.located(cells) for name, cells in species.items()}
            pools = job.cancellable(
                lambda: setting.pools_for(nulls, located=statistic == "withheld")
            )
            results = null_model_test(
                setting.study,
                species,
                pools,
                replicates=job.integer("REPLICATES"),
                alpha=job.number("ALPHA"),
                min_cells=job.integer("MIN_CELLS"),
                statistic=statistic,
                executor=executor,
                progress=job.progress(10, 90),
            )
        distributions = list(null_tables.null_sets_of(results, nulls))
        _log(job, results, distributions)

        measures = STATISTICS[statistic].measures
        outputs.table("OUTPUT", null_tables.species_table(results, nulls, measures, records))
        outputs.table("NULL_VALUES", null_tables.null_values_table(distributions, measures))
        outputs.table("POINTS", null_tables.points_table(results, records))
        outputs.style("POINTS", verdict_style())
        if "REPORT" in outputs:
            outputs.text("REPORT", _report(job, setting, pools, species, results))
        single = {"AUC": results[0].observed.get("auc"), "P_VALUE": results[0].p_value}
        return null_tables.verdict_counts(results) | (single if len(results) == 1 else {})


def _log(job: Job, results: list[SpeciesResult], distributions: list[null_tables.NullSets]) -> None:
    modelling.warn_of_fits(
        job, [result.own for result in results if result.own] + [own[-1] for own in distributions]
    )
    for result in results[:LOGGED_SPECIES]:
        outcome = result.status
        if result.status == OK:
            outcome = (
                f"AUC {result.observed['auc']:.3f}, "
                f"p = {result.p_value:.3g} against '{result.decided_by}': {result.verdict}"
            )
        job.say(f"{result.name}: {outcome}.")


def _report(
    job: Job,
    setting: modelling.Setting,
    pools: dict[str, Pool],
    species: dict[str, Cells],
    results: list[SpeciesResult],
) -> str:
    experiment = Experiment(setting.study, pools, job.text("STATISTIC"))
    run = modelling.run_of(job, setting)
    return null_model_report(run, experiment, species, results, setting.collection_map())
