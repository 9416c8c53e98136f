"""Project saved models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import NicheCheckError
from ..core.models.distribution import THRESHOLDS
from ..core.models.model import OUTPUT_FORMS
from ..core.saved.models import SavedSpecies, widest_ranges
from ..core.saved.projection import Projector
from ..core.saved.range_change import RangeChange
from ..layers.output.vectors import Rows
from ..layers.rasters.units import looks_rescaled
from ..reports.projection import projection_report
from ..reports.projection_run import ProjectionRun, ScenarioResult
from .framework import parameters as p
from .framework.base import PROJECTION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import areas, novel_cells, predictors, projection, saved_models, scenarios
from .steps.scenario_passes import Passes

STACKED = ("RICHNESS", "ENDEMISM", "AGREEMENT")


class ProjectModels(Algorithm):
    ID = "projectmodels"
    TITLE = "Project saved models"
    GROUP = PROJECTION
    HELP = """Projects saved models onto today's layers and any number of scenarios, and gives
    range change in km², species richness and endemism.

    The models come from the null-model test, tuning or the distribution map, or from maxent.jar.
    Of tested models, only the significant ones are projected unless you name others.

    Every projection is checked with MESS and PURV. The table says how much of each range and of
    each gain lies in novel cells, where the model extrapolates."""
    NUMBERS = {"PROJECTED": "Species projected", "SCENARIO_COUNT": "Scenarios beside the baseline"}

    def definitions(self) -> list[p.Definition]:
        return [
            saved_models.source(
                "A file that was written as SAVED_MODELS, or a .lambdas file of maxent.jar. For "
                "a whole output folder of the jar, give the folder or its maxentResults.csv."
            ),
            *scenarios.definitions(),
            p.text(
                "SPECIES",
                "Species",
                "Names with semicolons between them, or 'all'. By default those that are "
                "significant, or all if none was tested.",
            ),
            novel_cells.choice(),
            areas.study_area(),
            *p.advanced(
                p.choice(
                    "THRESHOLD",
                    "Threshold of the ranges",
                    "max_sss: the highest sum of sensitivity and specificity. p10_presence: "
                    "omits a tenth of the presences. min_presence: omits none.",
                    THRESHOLDS,
                ),
                p.choice(
                    "OUTPUT_FORMAT",
                    "Output format",
                    "Maxent's scales. cloglog and logistic run from 0 to 1; "
                    "raw sums to 1 over the background.",
                    OUTPUT_FORMS,
                ),
                novel_cells.training_area(),
                *projection.pairing(),
                predictors.warp(),
                p.threads(),
            ),
            p.table_output("OUTPUT", "Range change", "A row per species and scenario, in km²."),
            p.raster_output(
                "RICHNESS",
                "Species richness",
                "The number of species present. A band per scenario, the baseline first.",
                by_default=True,
            ),
            p.raster_output(
                "ENDEMISM",
                "Weighted endemism",
                "The sum over the species present of 1 / the range in km². A band per scenario.",
            ),
            p.raster_output(
                "AGREEMENT",
                "Agreement of the scenarios",
                "The share of the scenarios in which a species is present. A band per species.",
            ),
            saved_models.folder(
                "MAPS",
                "Maps of each species",
                "A folder with each scenario's suitability, change and novelty.",
            ),
            saved_models.lambdas_folder(),
            p.report("Projection", "Richness and its change, winners and losers, and novelty."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        saved_models.check_source_is_safe(job, outputs)
        saved = saved_models.read(job)
        species = saved_models.chosen_species(job, saved)
        needed = {name for one in species for name in one.predictors}
        used = [predictor for predictor in saved.predictors if predictor.name in needed]
        names = [predictor.name for predictor in used]
        listed = scenarios.read(job, saved.predictors, used)
        _check_stacking(job, outputs, species, listed)
        saved_models.write_lambdas(job, outputs, species)

        settings = job.text("THRESHOLD"), job.text("OUTPUT_FORMAT"), job.text("NOVEL_CELLS")
        rules = novel_cells.rules(job, species, listed[0], names, job.progress(0, 5))
        projector = Projector(species, rules, *settings)
        passes, results = Passes(job, outputs, projector, listed, names), []
        steps = np.linspace(5, 85, len(listed) + 1).tolist()
        for scenario, start, end in zip(listed, steps, steps[1:]):
            results.append(passes.project(scenario, job.progress(start, end)))
            _check_units(job, scenario.name, species, dict(zip(names, passes.ends)))
        passes.finish(results, job.progress(85, 95))

        if not projector.masks:
            _warn_of_gaps(job, results)
        outputs.table("OUTPUT", _table(species, results))
        if "REPORT" in outputs:
            run = ProjectionRun(
                saved, projector, *settings, str(listed[0].grid), job.notes, job.heartbeat
            )
            outputs.text("REPORT", projection_report(run, results))
        return {"PROJECTED": len(species), "SCENARIO_COUNT": len(listed) - 1}


def _check_stacking(
    job: Job,
    outputs: Outputs,
    species: Sequence[SavedSpecies],
    listed: Sequence[scenarios.Scenario],
) -> None:
    """Refuse the rasters that these models and scenarios cannot give."""
    asked, rule = " and ".join(name for name in STACKED if name in outputs), job.text("THRESHOLD")
    lacking = [one.name for one in species if one.threshold(rule) is None]
    if asked and len(lacking) == len(species):
        raise NicheCheckError(
            f"The models have no threshold, so they have no ranges for {asked}. Leave that empty "
            "and ask for MAPS, or keep the jar's maxentResults.csv beside its .lambdas files."
        )
    if lacking:
        job.warn(
            "A species with no threshold gets suitability in MAPS but no areas, and counts in no "
            f"sum. That holds for {len(lacking):,}: {'; '.join(lacking[:10])}."
        )
    if asked and (apart := [scenario.name for scenario in listed if not scenario.comparable]):
        raise NicheCheckError(
            f"The scenario '{apart[0]}' is not on the baseline's grid, so it cannot be part of "
            f"{asked}. Turn on WARP, or give the layers of another place as PREDICTORS."
        )
    if "AGREEMENT" in outputs and len(listed) == 1:
        raise NicheCheckError("AGREEMENT compares scenarios. Give SCENARIOS, or leave it empty.")


def _check_units(
    job: Job, scenario: str, species: Sequence[SavedSpecies], ends: dict[str, Floats]
) -> None:
    """The training layers may be gone, so their ranges are the only sign of other units."""
    for name, trained in widest_ranges(species).items():
        low, high = ends[name]
        apart, rescaled = low > trained[1] or high < trained[0], looks_rescaled(trained, ends[name])
        ranges = (
            f"In '{scenario}', '{name}' runs from {low:.6g} to {high:.6g}, and the models were "
            f"trained on {trained[0]:.6g} to {trained[1]:.6g}."
        )
        if apart and rescaled and not job.flag("SAME_UNITS"):
            raise NicheCheckError(
                f"{ranges} That looks like other units. Convert the layer with the raster "
                "calculator, or turn on SAME_UNITS if the difference is real."
            )
        if apart or rescaled:
            job.warn(f"{ranges} Check that the units are the same.")


def _warn_of_gaps(job: Job, results: Sequence[ScenarioResult]) -> None:
    for result in results:
        if count := sum(change.unknown_km2 > 0 for change in result.changes):
            job.warn(
                f"The scenario '{result.name}' has no data in a part of today's range of "
                f"{count:,} species. That part is in unknown_km2, and is neither stable nor lost."
            )
        beyond = (
            result.column("range_km2") - result.column("stable_km2") - result.column("gain_km2")
        )
        if count := int(np.count_nonzero(beyond > 1e-9 * result.area_km2)):
            job.warn(
                f"In '{result.name}', {count:,} species are present where the baseline has no "
                "data. That part is in range_km2, but not in gain_km2 or change_percent."
            )


def _table(species: Sequence[SavedSpecies], results: Sequence[ScenarioResult]) -> Rows:
    figures = [field.name for field in fields(RangeChange)]
    figures.insert(figures.index("novel_km2") + 1, "p_value")
    columns = {"species": str, "scenario": str, **dict.fromkeys(figures, float), "band": int}

    def row(index: int, result: ScenarioResult) -> list[Any]:
        cells = {**vars(result.changes[index]), "p_value": species[index].p_value}
        return [species[index].name, result.name, *(cells[name] for name in figures), index + 1]

    return Rows(columns, (row(i, result) for i in range(len(species)) for result in results))
