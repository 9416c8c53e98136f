"""What a mapped model says of its predictors: importance, responses, jackknife, coefficients."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...core import limits
from ...core.errors import NicheCheckError
from ...core.models.distribution import Distribution
from ...core.models.maxent.function import maxent_function
from ...core.models.refits import Jackknife, Refits
from ...core.models.responses import Response, marginal_responses, with_alone
from ...core.models.study import Study
from ...core.parallel.tasks import Progress
from ...core.sampling.cells import Cells
from ...layers.output.vectors import Rows
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.outputs import Outputs
from .species_models import over_species
from .study_area import StudyAreaData

Fitted = Mapping[str, Distribution]
REFITTED = ("RESPONSES", "JACKKNIFE")
"""The tables that take further fits."""


def destinations() -> list[p.Definition]:
    return [
        p.table_output(
            "IMPORTANCE",
            "Predictor importance",
            "Permutation importance in percent, by species and predictor.",
        ),
        p.table_output(
            "RESPONSES",
            "Response curves",
            "Suitability along each predictor: with the others held at the presences' mean, and in "
            "a model of that predictor alone. The report then draws both.",
        ),
        p.table_output(
            "JACKKNIFE",
            "Jackknife of predictors",
            "The gain without each predictor, and with only that one. The report then draws it.",
        ),
        p.table_output(
            "COEFFICIENTS",
            "Model coefficients",
            "Each run's features, in the predictors' own units. Only for the built-in Maxent.",
        ),
    ]


def check_engine(job: Job, outputs: Outputs) -> None:
    """Refuse, before the work, a table that the engine cannot give."""
    if "COEFFICIENTS" in outputs and job.text("ENGINE") != "maxent":
        raise NicheCheckError(
            f"Only the built-in Maxent has COEFFICIENTS, and ENGINE is '{job.text('ENGINE')}'. "
            "Set ENGINE to 'maxent', or leave COEFFICIENTS empty."
        )


def check_size(outputs: Outputs, area: StudyAreaData, species: int) -> None:
    """Refuse more curves than fit in memory."""
    if "RESPONSES" in outputs:
        limits.RESPONSE_CURVES.check(species * len(area.stack.names))


def write(
    job: Job,
    outputs: Outputs,
    area: StudyAreaData,
    species: Mapping[str, Cells],
    fitted: Fitted,
    pictured: Collection[str],
    progress: Progress,
) -> tuple[dict[str, list[Response]], dict[str, Jackknife]]:
    """Write the tables. The `pictured` species get marginal responses in any case."""

    def explain(study: Study, name: str, cells: Cells) -> tuple[list[Response], Jackknife | None]:
        distribution, responses = fitted[name], []
        refits = Refits(study, cells, distribution)
        if "RESPONSES" in outputs or name in pictured:
            responses = marginal_responses(study, cells, distribution)
        if "RESPONSES" in outputs:
            responses = with_alone(responses, refits.alone(), distribution.form)
        return responses, refits.jackknife() if "JACKKNIFE" in outputs else None

    names = fitted if any(table in outputs for table in REFITTED) else pictured
    results = over_species(job, area, {name: species[name] for name in names}, explain, progress)
    responses = {name: curves for name, (curves, _) in zip(names, results)}
    jackknives = {name: jackknife for name, (_, jackknife) in zip(names, results) if jackknife}
    outputs.table("IMPORTANCE", _importance(fitted))
    outputs.table("RESPONSES", _responses(responses))
    outputs.table("JACKKNIFE", _jackknife(jackknives, fitted))
    outputs.table("COEFFICIENTS", _coefficients(fitted))
    return responses, jackknives


def _importance(fitted: Fitted) -> Rows:
    rows = (
        (species, predictor, importance)
        for species, distribution in fitted.items()
        for predictor, importance in zip(distribution.names, distribution.importance)
    )
    return Rows({"species": str, "predictor": str, "importance": float}, rows)


def _responses(responses: Mapping[str, list[Response]]) -> Rows:
    columns: dict[str, type] = {"species": str, "predictor": str}
    columns |= dict.fromkeys(("value", "marginal", "marginal_sd", "alone", "alone_sd"), float)
    rows = (
        (species, one.predictor, *values)
        for species, curves in responses.items()
        for one in curves
        if one.alone is not None
        for values in zip(
            *(part.tolist() for part in (one.levels, *one.marginal, *one.alone, one.counts))
        )
    )
    return Rows(columns | {"presences": int}, rows)


def _jackknife(jackknives: Mapping[str, Jackknife], fitted: Fitted) -> Rows:
    measures = ("gain_without", "gain_only", "test_auc_without", "test_auc_only")
    rows = (
        (species, predictor, fitted[species].summary["gain"], *values)
        for species, one in jackknives.items()
        for predictor, *values in zip(
            one.predictors, *(getattr(one, measure).tolist() for measure in measures)
        )
    )
    return Rows(
        {"species": str, "predictor": str, **dict.fromkeys(("gain", *measures), float)}, rows
    )


def _coefficients(fitted: Fitted) -> Rows:
    def rows() -> Iterator[tuple[Any, ...]]:
        for species, distribution in fitted.items():
            for run, model in enumerate(distribution.models, 1):
                intercept = model.scale.entropy - model.scale.log_normaliser
                yield species, run, "intercept", None, None, intercept, None, None
                for one in maxent_function(model.function).features:
                    first, second = (*one.predictors, None)[:2]
                    yield species, run, one.kind, first, second, one.coefficient, one.start, one.end

    columns = {"species": str, "run": int, "feature": str, "predictor": str, "times": str}
    return Rows(columns | dict.fromkeys(("coefficient", "start", "end"), float), rows())
