"""What a projection of saved models does about novel cells."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from ...core.novelty.training import SAMPLE_CELLS, SAMPLE_VALUES
from ...core.parallel.tasks import Progress
from ...core.sampling.samples import EQUAL, Reservoir
from ...core.saved.models import SavedSpecies
from ...core.saved.novelty import MASKED, MEASURE, MEASURE_NAMES, NoveltyRule, novelty_rules
from ..framework import parameters as p
from ..framework.job import Job
from . import areas
from .mapping import over_blocks
from .scenarios import Scenario


def choice() -> p.Definition:
    return p.choice(
        "NOVEL_CELLS",
        "Novel cells",
        "keep: they count like any other, and the table gives their area. mask: cells that are "
        "novel by MESS or PURV count as unknown. The other choices mask by that one measure.",
        list(MASKED),
    )


def training_area() -> p.Definition:
    return p.polygons(
        "TRAINING_AREA",
        "Training area",
        "Where the models were fitted, for exdet, shape and aoa, and for the PURV of the jar's "
        "models. By default, the baseline cells within a model's training ranges.",
    )


def rules(
    job: Job,
    species: Sequence[SavedSpecies],
    baseline: Scenario,
    names: Sequence[str],
    progress: Progress,
) -> list[NoveltyRule]:
    """Each species' rule. The baseline is read for it only if the saved ranges do not suffice."""
    chosen, from_jar = job.text("NOVEL_CELLS"), not all(one.training.has_pairs for one in species)
    if MASKED[chosen] == MEASURE or (from_jar and job.has("TRAINING_AREA")):
        where = " in TRAINING_AREA" if job.has("TRAINING_AREA") else ""
        measure = MEASURE_NAMES[chosen] if MASKED[chosen] == MEASURE else "PURV"
        job.note(
            f"For {measure}, the training cells are the baseline's cells{where} that lie within "
            "each model's training ranges."
        )
        if chosen == "aoa" and not all(one.importance for one in species):
            job.note("Where a model has no importances, all its predictors weigh alike.")
        cells = dict(zip(names, _sample(job, baseline, progress)))
        return novelty_rules(species, chosen, cells, job.heartbeat)
    if from_jar and chosen == "purv":
        raise NicheCheckError(
            "The jar's files hold no relations between predictors, which PURV needs. Give "
            "TRAINING_AREA, or set NOVEL_CELLS to 'mess'."
        )
    if from_jar:
        job.warn(
            "The jar's files hold only each continuous predictor's range, so novelty is by MESS "
            "alone. Give TRAINING_AREA to add PURV."
        )
    elif job.has("TRAINING_AREA"):
        job.warn("TRAINING_AREA is not used, since the models hold their own training ranges.")
    return novelty_rules(species, chosen, None, job.heartbeat)


def _sample(job: Job, baseline: Scenario, progress: Progress) -> Floats:
    stack, region = baseline.open(), areas.read(job, "TRAINING_AREA", baseline.grid)
    reservoir = Reservoir(min(SAMPLE_CELLS, SAMPLE_VALUES // len(stack.bands)), 0, EQUAL)
    blocks = over_blocks(job, stack, region, lambda block: block.ids, progress, "training area")
    for block, ids in blocks:
        reservoir.add(ids, block.values.T)
    return reservoir.sample()[0].values.T
