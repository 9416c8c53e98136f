"""Saved models from what maxent.jar leaves in its output folder."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..errors import NicheCheckError
from ..models.maxent.function import maxent_function
from ..models.model import Model
from .models import Predictor, SavedModels, SavedSpecies
from .ranges import TrainingRanges

JAR = "maxent.jar"
THRESHOLD_COLUMNS = {
    "max_sss": "maximum training sensitivity plus specificity",
    "p10_presence": "10 percentile training presence",
    "min_presence": "minimum training presence",
}
ENTROPY_ROUNDING = 0.001
Results = dict[str, dict[str, float]]
"""By the name of a run, its numbers in maxentResults.csv under lower-case headers."""


@dataclass(frozen=True)
class JarRun:
    """One .lambdas file."""

    name: str
    model: Model
    background_cells: int
    categorical: Sequence[str]


def from_results(text: str) -> Results:
    """The text of maxentResults.csv. An error's sentence calls the file "it".

    >>> from_results("Species;Entropy\\nAus_bus;7,5")
    {'Aus_bus': {'entropy': 7.5}}
    """
    start = re.match(r'"?species"?([,;\t])', text, re.IGNORECASE)
    if not start:
        raise NicheCheckError("It does not start with the column Species, as the jar writes it.")
    try:
        header, *rows = filter(None, csv.reader(text.splitlines(), delimiter=start[1]))
    except csv.Error as error:
        raise NicheCheckError(f"It is damaged: {error}.") from None
    return {
        row[0]: {
            column.strip().lower(): float(cell.replace(",", "."))
            for column, cell in zip(header, row)
            if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?", cell)
        }
        for row in rows
    }


def jar_models(runs: Sequence[JarRun], results: Results) -> SavedModels:
    """Replicates, which the jar calls name_0, name_1 and so on, become the runs of one species."""
    names, by_species = {run.name for run in runs}, dict[str, list[JarRun]]()
    for run in runs:
        stem, _, number = run.name.rpartition("_")
        averaged = f"{stem} (average)" in results or not results
        replicated = averaged and number.isdecimal() and {f"{stem}_0", f"{stem}_1"} <= names
        by_species.setdefault(stem if replicated and stem not in names else run.name, []).append(
            run
        )
    # Species with the same ranges share one value.
    training = cache(TrainingRanges.of_ends)
    species, categorical = [], dict[str, bool]()
    for name, group in by_species.items():
        ends: dict[str, tuple[float, float]] = {}
        for run in group:
            for predictor, (low, high) in maxent_function(run.model.function).ranges.items():
                lowest, highest = ends.get(predictor, (low, high))
                ends[predictor] = min(low, lowest), max(high, highest)
        kinds = dict.fromkeys(sorted(ends), False)
        kinds |= {predictor: True for run in group for predictor in run.categorical}
        categorical |= kinds
        models = [_with_thresholds(run, results.get(run.name, {})) for run in group]
        ranges = training(tuple(sorted(ends.items())))
        species.append(SavedSpecies(name, models, ranges, tuple(kinds), group[0].background_cells))
    ordered = sorted(categorical.items(), key=lambda item: item[1])
    return SavedModels([Predictor(*item) for item in ordered], species, made_by=JAR)


def _with_thresholds(run: JarRun, row: Mapping[str, float]) -> Model:
    scale = run.model.scale
    if abs(row.get("entropy", scale.entropy) - scale.entropy) > ENTROPY_ROUNDING:
        raise NicheCheckError(
            f"The row of '{run.name}' in maxentResults.csv is from another run than its .lambdas "
            "file, since their entropies differ. Give a folder with the files of one run."
        )
    thresholds = {}
    for rule, column in THRESHOLD_COLUMNS.items():
        cloglog = row.get(f"{column} cloglog threshold")
        logistic = row.get(f"{column} logistic threshold")
        if cloglog is None and logistic is not None:
            cloglog = 1.0 if logistic >= 1 else -np.expm1(-logistic / (1 - logistic))
        if cloglog is not None:
            thresholds[rule] = scale.scores(np.array([cloglog])).item()
    return replace(run.model, thresholds=thresholds)
