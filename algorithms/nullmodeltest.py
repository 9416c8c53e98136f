"""Null-model AUC test."""

from __future__ import annotations

from typing import Any

from ..core import limits
from ..core.models.evaluation import STATISTICS, statistic_for
from ..core.models.study import OK
from ..core.nulltests.simulation import Experiment
from ..core.nulltests.species import SpeciesResult, clustering, null_model_test
from ..core.parallel.cluster import cluster
from ..core.sampling.cells import Cells
from ..core.sampling.pools import Pool
from ..layers.output.styles import verdict_style
from ..reports.null_figures import by_significance
from ..reports.nullmodel import PICTURED_SETS, PICTURED_SPECIES, null_model_report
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
    saved_models,
    species_models,
    study_area,
)
from .steps.study_area import StudyAreaData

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

    A bias correction, tuning and predictor selection are repeated on every random set, so the
    verdict holds for the model that you publish.

    A species counts once per cell. One that cannot be tested gets a row that says why."""
    NUMBERS = {
        "TESTED": "Species with a verdict",
        "SIGNIFICANT": "Significant species",
        "AUC": "AUC, if there is one species",
        "P_VALUE": "p-value, if there is one species",
    }

    def definitions(self) -> list[p.Definition]:
        return [
            predictors.layers(),
            records.occurrences(),
            records.species(),
            collections.table(),
            areas.study_area(),
            procedure.bias_correction("none"),
            nulls.replicates(),
            *p.advanced(
                *predictors.categorical(),
                collections.raster(),
                nulls.alpha(),
                nulls.choice(),
                p.choice(
                    "STATISTIC",
                    "Statistic",
                    "training is the paper's: the AUC on the cells that were fitted. withheld "
                    "scores cells that the fit did not see, and adds omission and the Boyce index. "
                    "gain is the regularised training gain, which finds the most real niches with "
                    "a bias correction. auto is gain with a correction, and training without.",
                    ("auto", *STATISTICS),
                ),
                procedure.tune(),
                *procedure.grid(),
                *procedure.refinements(),
                *records.fields(),
                *collections.fields(),
                records.encoding(),
                predictors.warp(),
                p.threads(),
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
            nulls.values_output(),
            p.table_output(
                "POINTS",
                "Records with verdicts",
                "Each record, with what became of it and its species' verdict.",
                kind=p.SourceType.TypeVectorPoint,
            ),
            *saved_models.destinations(),
            p.report(
                "Null-model", "Verdicts, figures, what was left out, and a methods paragraph."
            ),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        chosen_nulls, correction = nulls.read(job), procedure.correction(job)
        (replicates, alpha), method = nulls.read_level(job), procedure.read(job)
        statistic = statistic_for(job.text("STATISTIC"), method.engine, correction)
        saved_models.wanted(job, outputs)
        with cluster(job.text("SCHEDULER")) if job.has("SCHEDULER") else job.threads() as executor:
            stack, validated = predictors.read(job), STATISTICS[statistic].validates
            area, records, species = study_area.read_with_species(
                job, stack, method, job.progress(0, 10), validated=validated
            )
            if area.has_sampled_buffers:
                limits.BUFFERED_POOL.check(area.pools["area"].size)
            if "spatial" in chosen_nulls:
                species = {
                    name: study_area.located(stack.grid, cells) for name, cells in species.items()
                }
            pools = job.cancellable(lambda: area.pools_for(chosen_nulls))
            results = null_model_test(
                area.study,
                species,
                pools,
                replicates=replicates,
                alpha=alpha,
                min_cells=job.integer("MIN_CELLS"),
                statistic=statistic,
                executor=executor,
                progress=nulls.timed(job, job.progress(10, 90)),
            )
        distributions = list(null_tables.null_sets_of(results, chosen_nulls))
        _log(job, results, distributions)

        measures = STATISTICS[statistic].measures
        outputs.table(
            "OUTPUT", null_tables.species_table(results, chosen_nulls, statistic, records)
        )
        outputs.table("NULL_VALUES", null_tables.null_values_table(distributions, measures))
        outputs.table("POINTS", null_tables.verdict_points(results, records))
        outputs.style("POINTS", verdict_style())
        species_models.fit_and_save(job, outputs, area, species, job.progress(90, 95), results)
        if "REPORT" in outputs:
            outputs.text("REPORT", _report(job, area, pools, species, results))
        single = {"AUC": results[0].observed.get("auc"), "P_VALUE": results[0].p_value}
        return null_tables.verdict_counts(results) | (single if len(results) == 1 else {})


def _log(job: Job, results: list[SpeciesResult], distributions: list[null_tables.NullSets]) -> None:
    nulls.warn_of_fits(
        job,
        [result.observed_fit for result in results if result.observed_fit]
        + [sets for *_, sets in distributions],
    )
    for result in results[:LOGGED_SPECIES]:
        outcome = result.status
        if result.status == OK:
            gain = f"gain {result.observed['gain']:.3f}, " if "gain" in result.observed else ""
            outcome = (
                f"AUC {result.observed['auc']:.3f}, {gain}"
                f"p = {result.p_value:.3g} against '{result.decided_by}': {result.verdict}"
            )
        job.say(f"{result.name}: {outcome}.")


def _report(
    job: Job,
    area: StudyAreaData,
    pools: dict[str, Pool],
    species: dict[str, Cells],
    results: list[SpeciesResult],
) -> str:
    experiment = Experiment(area.study, pools, job.text("STATISTIC"))
    replicates, alpha = nulls.read_level(job)
    distances = {}
    spatial = by_significance([result for result in results if "spatial" in result.nulls])
    for result in spatial[:PICTURED_SPECIES]:
        job.heartbeat()
        cells = species[result.name]
        distances[result.name] = clustering(experiment, cells, replicates, PICTURED_SETS)
    return null_model_report(
        area.for_report(job),
        replicates,
        alpha,
        experiment,
        results,
        distances,
        area.picture(),
        area.stack.grid.centres(species[results[0].name].ids) if len(results) == 1 else None,
    )
