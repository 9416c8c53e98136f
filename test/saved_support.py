"""Made-up saved models, and what docs/saved-models.md says that they predict."""

import json
from pathlib import Path

import numpy as np
from nichecheck.core.models.maxent.function import Feature, MaxentFunction
from nichecheck.core.models.model import Model, Scale
from nichecheck.core.saved.document import to_json
from nichecheck.core.saved.models import Predictor, SavedModels, SavedSpecies
from nichecheck.core.saved.ranges import TrainingRanges
from support import rows

NAMES = ("a", "b", "c")


def made_up_models(layers, count, *, names=None, p_values=None, areas=None):
    """A file of species that each like or dislike every layer, in a third of its cells."""
    rng, cells = np.random.default_rng(count), layers.reshape(3, -1)
    ends = {name: (float(row.min()), float(row.max())) for name, row in zip(NAMES, cells)}
    shared, species = TrainingRanges.of(NAMES, cells), []
    for index in range(count):
        features = tuple(
            Feature(kind, (name,), rng.normal(0, 3), start, ends[name][1])
            for name in NAMES
            for kind, start in (("linear", ends[name][0]), ("hinge", rng.uniform(2, 6)))
        )
        function = MaxentFunction(features, ends)
        scores = function.score(dict(zip(NAMES, cells)))
        scale = Scale(float(np.log(np.exp(scores).sum())), 6.0)
        model = Model(function, scale, {"max_sss": float(np.quantile(scores, 2 / 3))})
        training = TrainingRanges.of(NAMES, areas[index].reshape(3, -1)) if areas else shared
        p_value = p_values[index] if p_values else None
        name = names[index] if names else f"Species {index}"
        verdict = None if p_value is None else p_value <= 0.05
        species.append(SavedSpecies(name, [model], training, NAMES, 1200, 20, p_value, verdict))
    path = Path("models.json").absolute()
    path.write_text(to_json(SavedModels([*map(Predictor, NAMES)], species)), encoding="utf-8")
    return path


def by_formula(path, layers, names=NAMES):
    """Each species' cloglog suitability in float64, and where it reaches max_sss."""
    maps, thresholds = [], []
    for species in json.loads(Path(path).read_text(encoding="utf-8"))["species"]:
        runs = [_run(run, dict(zip(names, layers.astype(float)))) for run in species["runs"]]
        maps.append(np.mean([suitability for suitability, _ in runs], axis=0))
        thresholds.append(np.mean([threshold for _, threshold in runs]))
    return np.array(maps), np.array([cells >= cut for cells, cut in zip(maps, thresholds)])


def _run(run, layers):
    layers |= {name: layers[name].clip(*ends) for name, ends in run["clamp"].items()}
    score = 0
    for kind, names, coefficient, start, end in run["features"]:
        value = np.prod([layers[name] for name in names], axis=0)
        if kind in ("threshold", "class"):
            score += coefficient * (value >= start if kind == "threshold" else value == start)
        else:
            score += coefficient * ((value - start) / (end - start)).clip(0, 1)
    return [
        1 - np.exp(-np.exp(scores - run["log_normaliser"] + run["entropy"]))
        for scores in (score, run["thresholds"]["max_sss"])
    ]


def ground_km2(shape):
    """(rows, 1) areas of the small grid's cells, from WGS 84's radii of curvature."""
    latitude = np.radians(50 - 0.1 * (np.arange(shape[0])[:, None] + 0.5))
    radii = 6356.752314**2 / (1 - 0.00669437999 * np.sin(latitude) ** 2) ** 2
    return radii * np.cos(latitude) * np.radians(0.1) ** 2


def table_of(output):
    """By scenario and column, an array over the species. It takes OUTPUT, or a run's results."""
    listed = rows(output["OUTPUT"] if isinstance(output, dict) else output)
    return {
        scenario: {
            column: np.array(
                [row[column] for row in listed if row["scenario"] == scenario],
                str if column in ("species", "scenario") else float,
            )
            for column in listed[0]
        }
        for scenario in dict.fromkeys(row["scenario"] for row in listed)
    }
