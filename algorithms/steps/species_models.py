"""Fitting each species of a run, and keeping the models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ...core.errors import NicheCheckError
from ...core.models.comparison import SpeciesTuning
from ...core.models.distribution import Protocol
from ...core.models.species import NO_FEATURE, SpeciesModel, fit_species
from ...core.models.study import OK, Study
from ...core.nulltests.species import SpeciesResult
from ...core.parallel.tasks import Progress
from ...core.sampling.cells import Cells
from ...core.saved.models import SavedSpecies, training_ranges
from ...layers.areas.regions import Buffer, both
from ...layers.rasters.survey import survey
from ..framework.job import Job
from ..framework.outputs import Outputs
from . import saved_models
from .study_area import StudyAreaData, counts_by_area, located

LISTED_REASONS = 5
Result = TypeVar("Result")


def over_species(
    job: Job,
    area: StudyAreaData,
    species: Mapping[str, Cells],
    work: Callable[[Study, str, Cells], Result],
    progress: Progress,
) -> list[Result]:
    """Do some work for each species, on the run's threads."""

    def tasks() -> Iterator[tuple[Study, str, Cells]]:
        # Rasters are read on this thread alone.
        for number, (name, cells) in enumerate(species.items()):
            progress(number / len(species))
            yield _study_of(job, area, cells), name, cells

    return list(job.in_order(lambda task: work(*task), tasks()))


def fit_each(
    job: Job,
    area: StudyAreaData,
    species: Mapping[str, Cells],
    protocol: Protocol,
    progress: Progress,
    *,
    to_save: bool,
) -> tuple[list[SpeciesModel], list[SavedSpecies]]:
    """A result for every species and, if they are to be saved, the models of those with one."""
    prepared, names = area.study.background, area.study.background.names
    min_cells, selects = job.integer("MIN_CELLS"), job.integer("KEEP_PREDICTORS") > 0
    # Presences join the background, so no record's cell is novel for missing its sample.
    shared = training_ranges(prepared, prepared.cells, *species.values()) if to_save else None

    def fit(study: Study, name: str, cells: Cells) -> tuple[SpeciesModel, SavedSpecies | None]:
        model = fit_species(study, name, cells, protocol, min_cells)
        if not (shared and (distribution := model.distribution)):
            return model, None
        background, settings = study.background_of(cells), distribution.settings
        return model, SavedSpecies(
            name,
            distribution.models,
            training_ranges(prepared, background, cells) if area.study.buffers else shared,
            tuple(distribution.kept_predictors if selects else names),
            len(background),
            len(cells),
            importance=dict(zip(names, distribution.importance.tolist())),
            settings={"features": settings.features, "regularization": settings.regularization},
        )

    results = over_species(job, area, species, fit, progress)
    return [model for model, _ in results], [saved for _, saved in results if saved]


def fit_and_save(
    job: Job,
    outputs: Outputs,
    area: StudyAreaData,
    species: Mapping[str, Cells],
    progress: Progress,
    verdicts: Sequence[SpeciesResult] = (),
) -> None:
    """Write SAVED_MODELS and LAMBDAS. The procedure gives the same model each time that it runs."""
    if saved_models.wanted(job, outputs):
        models, saved = fit_each(job, area, species, Protocol(), progress, to_save=True)
        if reasons := reasons_of([model for model in models if model.status == NO_FEATURE]):
            job.note(f"Some species are not among the saved models. {reasons}.")
        by_name = {result.name: result for result in verdicts}
        for index, one in enumerate(saved):
            if result := by_name.get(one.name):
                saved[index] = replace(one, p_value=result.p_value, significant=result.significant)
        save(job, outputs, area, saved)


def save(job: Job, outputs: Outputs, area: StudyAreaData, saved: Sequence[SavedSpecies]) -> None:
    """Write the models, with the correction that `auto` stood for."""
    saved_models.write(job, outputs, area.stack, saved, {"BIAS_CORRECTION": area.study.correction})


def account(job: Job, results: Sequence[SpeciesModel | SpeciesTuning], done: str) -> None:
    """Say which species could not be `done`, such as "mapped". Raises if none could."""
    left_out = [result for result in results if result.status != OK]
    if len(left_out) == len(results):
        raise NicheCheckError(f"No species can be {done}. {reasons_of(left_out)}.")
    if left_out:
        job.warn(f"{len(left_out)} species cannot be {done}. {reasons_of(left_out)}.")


def reasons_of(results: Sequence[SpeciesModel | SpeciesTuning]) -> str:
    """The statuses of a few, or how many have each kind."""
    if len(results) <= LISTED_REASONS:
        return "; ".join(f"{result.name}: {result.status}" for result in results)
    kinds, examples = Counter(result.status.partition(":")[0] for result in results), {}
    for result in results[::-1]:
        examples[result.status.partition(":")[0]] = f"{result.name} ({result.status})"
    return "; ".join(f"{count:,} like {examples[kind]}" for kind, count in kinds.most_common())


def _study_of(job: Job, area: StudyAreaData, cells: Cells) -> Study:
    """The pool of a vast area is a sample with too few cells of a buffer, so it is read again."""
    study, grid = area.study, area.stack.grid
    if not area.has_sampled_buffers or study.status(cells, job.integer("MIN_CELLS")) != OK:
        return study
    near = Buffer(grid.centres(cells.ids), job.number("BUFFER_KM"), grid)
    size, seed = job.integer("BACKGROUND"), study.method.seed
    found = survey(
        area.stack,
        both(area.region, near),
        [],
        seed=seed,
        by_area=counts_by_area(job, grid),
        progress=job.progress(0, 0),
    )
    background = located(grid, found.area.background(size, seed))
    return Study(study.background.on(background), study.method)
