"""Saving the models that an algorithm fitted, and reading them again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
)

from ...core import limits
from ...core.errors import NicheCheckError
from ...core.saved.document import to_json
from ...core.saved.lambdas import to_lambdas
from ...core.saved.models import Predictor, SavedModels, SavedSpecies
from ...layers.model_files import LARGEST_FILE, file_names, jar_folder, read_models
from ...layers.rasters.stack import Stack
from ...layers.records.taxa import species_key
from ...reports.methods import software
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.outputs import Outputs
from ..framework.parameters import Definition

TEXT_SETTINGS = ("FEATURES", "TUNE_FEATURES", "TUNE_REGULARIZATION")
"""Other texts may hold an address or a list of species, so they are not saved."""


def destinations() -> list[Definition]:
    """SAVED_MODELS and LAMBDAS, as outputs."""
    file = QgsProcessingParameterFileDestination(
        "SAVED_MODELS", "Saved models", "JSON files (*.json)", None, True, False
    )
    help_ = "The fitted models, for 'Project saved models'. The file holds no coordinates."
    return [p.helped(file, help_), lambdas_folder()]


def lambdas_folder() -> Definition:
    help_ = "A folder with a .lambdas file for each species and run."
    return folder("LAMBDAS", "Models for maxent.jar", help_)


def folder(name: str, label: str, help_: str) -> Definition:
    """An optional folder output."""
    return p.helped(QgsProcessingParameterFolderDestination(name, label, None, True, False), help_)


def source(help_: str, *, optional: bool = False) -> Definition:
    """SAVED_MODELS, as an input."""
    kinds = "All files (*);;Saved models (*.json);;Models of maxent.jar (*.lambdas *.csv)"
    file = QgsProcessingParameterFile(
        "SAVED_MODELS", "Saved models", optional=optional, fileFilter=kinds
    )
    return p.helped(file, help_)


def read(job: Job) -> SavedModels:
    """The models of the input SAVED_MODELS."""
    return read_models(_source(job), job.heartbeat)


def _source(job: Job) -> Path:
    return Path(job.algorithm.parameterAsFile(job.parameters, "SAVED_MODELS", job.context))


def check_source_is_safe(job: Job, outputs: Outputs) -> None:
    """Refuse to write .lambdas files among the jar's own."""
    source = jar_folder(_source(job))
    if source and "LAMBDAS" in outputs and outputs.folder("LAMBDAS").resolve() == source.resolve():
        raise NicheCheckError("LAMBDAS would overwrite the models that are read. Choose another.")


def chosen_species(job: Job, saved: SavedModels) -> list[SavedSpecies]:
    """Those of SPECIES, or else those that are worth projecting."""
    species = named_species(job, saved) or saved.worth_projecting()
    if not species:
        raise NicheCheckError(
            f"None of the {len(saved.species):,} saved species is significant. To project them "
            "all the same, name them in SPECIES or set it to 'all'."
        )
    if left_out := len(saved.species) - len(species):
        reason = "not in SPECIES" if job.text("SPECIES") else "not significant"
        job.note(
            f"Left out, as {reason}: {left_out:,} of the {len(saved.species):,} saved species."
        )
    if repeated := [f"{one.name} ({len(one.runs)})" for one in species if len(one.runs) > 1]:
        job.note(f"{len(repeated):,} species are means of several runs, such as {repeated[0]}.")
    return species


def named_species(job: Job, saved: SavedModels) -> list[SavedSpecies]:
    """Those of SPECIES, in the file's order."""
    typed = [name.strip() for name in job.text("SPECIES").split(";") if name.strip()]
    if [name.lower() for name in typed] == ["all"]:
        return list(saved.species)
    names = {species_key(one.name): one.name for one in saved.species}
    exact, wanted = {one.name for one in saved.species}, set()
    for name in typed:
        if name not in exact and species_key(name) not in names:
            nearest = get_close_matches(species_key(name), names, n=5, cutoff=0)
            raise NicheCheckError(
                f"SPECIES names '{name}', which is not in SAVED_MODELS. The nearest names are: "
                f"{'; '.join(names[key] for key in nearest)}. Separate names with semicolons."
            )
        wanted.add(name if name in exact else names[species_key(name)])
    return [one for one in saved.species if one.name in wanted]


def wanted(job: Job, outputs: Outputs) -> bool:
    """Whether models are to be saved. Call it before the work: it refuses other engines."""
    asked = [name for name in ("SAVED_MODELS", "LAMBDAS") if name in outputs]
    if asked and job.text("ENGINE") != "maxent":
        raise NicheCheckError(
            f"Only the built-in Maxent can be saved, and ENGINE is '{job.text('ENGINE')}'. "
            f"Set ENGINE to 'maxent', or leave {' and '.join(asked)} empty."
        )
    return bool(asked)


def write(
    job: Job,
    outputs: Outputs,
    stack: Stack,
    species: Sequence[SavedSpecies],
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Write SAVED_MODELS and LAMBDAS. `settings` add to or replace the parameters' own values."""
    if not wanted(job, outputs):
        return
    if not species:
        job.warn("No species has a model, so none is saved.")
    limits.MAPPED_MODELS.check(sum(len(one.runs) for one in species))
    predictors = [
        Predictor(name, band.categorical, band.labels if band.categorical else ())
        for name, band in zip(stack.names, stack.bands)
    ]
    if "SAVED_MODELS" in outputs:
        used = {"algorithm": job.algorithm.name(), **_settings(job), **(settings or {})}
        text = to_json(SavedModels(predictors, species, used, software()))
        if len(text.encode()) > LARGEST_FILE:
            job.warn(
                f"SAVED_MODELS has more than the {LARGEST_FILE / 1e6:.0f} MB that can be read "
                "again. Save fewer species or runs at a time."
            )
        outputs.text("SAVED_MODELS", text)
    write_lambdas(job, outputs, species)


def _settings(job: Job) -> dict[str, Any]:
    readers = {"number": job.number, "boolean": job.flag, "enum": job.text}
    settings: dict[str, Any] = {}
    for definition in job.algorithm.parameterDefinitions():
        name, kind = definition.name(), definition.type()
        if name in TEXT_SETTINGS:
            settings[name] = job.text(name)
        elif kind == "enum" and definition.allowMultiple():
            settings[name] = ",".join(job.words(name))
        elif kind == "number" and isinstance(definition.defaultValue(), int):
            settings[name] = job.integer(name)
        elif kind in readers:
            settings[name] = readers[kind](name)
    settings.pop("THREADS", None)
    return settings


def write_lambdas(job: Job, outputs: Outputs, species: Iterable[SavedSpecies]) -> None:
    """Fill LAMBDAS. Runs are numbered from 0, as the jar numbers its replicates."""
    if "LAMBDAS" not in outputs:
        return
    runs = [(one, number, run) for one in species for number, run in enumerate(one.runs)]
    predictors = list(dict.fromkeys(name for one, _, _ in runs for name in one.predictors))
    # The jar finds each predictor by the name of its file.
    renamed = dict(zip(predictors, file_names(predictors)))
    if changed := [f"'{old}' is {new}" for old, new in renamed.items() if old != new]:
        job.note(f"In the .lambdas files, {', '.join(changed)}.")
    stems = file_names(one.name if len(one.runs) == 1 else f"{one.name}_{n}" for one, n, _ in runs)
    earlier = {file.stem for file in outputs.folder("LAMBDAS").glob("*.lambdas")}
    if others := sorted(earlier - set(stems)):
        job.warn(
            f"LAMBDAS also holds models that are not of this run, such as {others[0]}.lambdas. "
            "Remove them before you project the whole folder."
        )
    for stem, (one, _, run) in zip(stems, runs):
        job.heartbeat()
        names = {name: renamed[name] for name in one.predictors}
        file = outputs.file(outputs.folder("LAMBDAS") / f"{stem}.lambdas")
        file.write_text(to_lambdas(run, one.background_cells, names), encoding="utf-8")
