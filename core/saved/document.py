"""Saved models as JSON text. docs/saved-models.md describes the format."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..errors import NicheCheckError
from ..models.maxent.function import Feature, MaxentFunction, maxent_function
from ..models.model import Model, Scale
from .checked_json import Node
from .models import Predictor, SavedModels, SavedSpecies
from .ranges import TrainingRanges

KIND, FORMAT = "NicheCheck saved models", 1
FACTORS = {"linear": 1, "quadratic": 2, "product": 2, "hinge": 1, "threshold": 1, "class": 1}
"""How many predictors each kind of feature names."""
LARGEST_VALUE = float(np.finfo(np.float32).max)
LARGEST_SCORE = 1e30
"""Sums of such scores still fit in float32."""
FOREIGN = "Give a file that was written as SAVED_MODELS, or a .lambdas file of maxent.jar."


def to_json(saved: SavedModels) -> str:
    """The text of a file, with a line for each predictor, training area and species."""
    areas = list(dict.fromkeys(species.training for species in saved.species))
    numbers = {area: number for number, area in enumerate(areas)}
    head = {"kind": KIND, "format": FORMAT, "made_by": saved.made_by}
    lines = [f'"{key}": {_dump(value)}' for key, value in head.items()]
    lines.append(f'"settings": {_dump(dict(saved.settings))}')
    for key, items in (
        ("predictors", map(vars, saved.predictors)),
        ("training", map(_training_object, areas)),
        ("species", (_species_object(one, numbers[one.training]) for one in saved.species)),
    ):
        lines.append(f'"{key}": [\n' + ",\n".join(map(_dump, items)) + "\n]")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _dump(value: Any) -> str:
    return json.dumps(
        value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist()
    )


def _training_object(area: TrainingRanges) -> dict[str, Any]:
    return {**vars(area), "classes": dict(area.classes)}


def _species_object(species: SavedSpecies, training: int) -> dict[str, Any]:
    return {
        "name": species.name,
        "cells": species.cells,
        "p_value": species.p_value,
        "significant": species.significant,
        "settings": dict(species.settings),
        "importance": dict(species.importance),
        "predictors": species.predictors,
        "training": training,
        "background_cells": species.background_cells,
        "runs": [_run_object(run) for run in species.runs],
    }


def _run_object(run: Model) -> dict[str, Any]:
    function = maxent_function(run.function)
    return {
        "log_normaliser": run.scale.log_normaliser,
        "entropy": run.scale.entropy,
        "thresholds": dict(run.thresholds),
        "clamp": dict(function.ranges),
        "features": [
            [feature.kind, feature.predictors, feature.coefficient, feature.start, feature.end]
            for feature in function.features
        ],
    }


def from_json(text: str, heartbeat: Callable[[], None] = lambda: None) -> SavedModels:
    """The models of a file's text. An error's sentence calls the file "it"."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        if KIND in text[:200]:
            raise NicheCheckError(f"It is damaged or cut short: {error}.") from None
        raise NicheCheckError(f"It is not a file of saved models. {FOREIGN}") from None
    if not isinstance(value, dict) or value.get("kind") != KIND:
        raise NicheCheckError(f"It is JSON, but not a file of saved models. {FOREIGN}")
    root = Node(value)
    if root["format"].integer(1) > FORMAT:
        raise NicheCheckError(
            f"It has format {value['format']}, from a newer NicheCheck, and this version reads "
            f"format {FORMAT}. Update the plugin."
        )
    entries = root["species"].items()
    if not entries:
        raise NicheCheckError("It holds no model, because its run could fit no species.")
    predictors = [_predictor(item) for item in root["predictors"].items(fewest=1)]
    limits.PREDICTORS.check(len(predictors))
    _require_distinct(root["predictors"], [predictor.name for predictor in predictors])
    areas, species = [], []
    for item in root["training"].items(fewest=1):
        heartbeat()
        areas.append(_training(item, predictors))
    limits.MAPPED_MODELS.check(sum(len(entry["runs"].items()) for entry in entries))
    for entry in entries:
        heartbeat()
        species.append(_species(entry, areas))
    _require_distinct(root["species"], [one.name for one in species])
    return SavedModels(predictors, species, _settings(root["settings"]), root["made_by"].text())


def _require_distinct(node: Node, names: Sequence[str]) -> None:
    node.require(len(set(names)) == len(names), "have each name once")


def _settings(node: Node) -> dict[str, Any]:
    return {
        key: item.text() if isinstance(item.value, str) else item.value
        for key, item in node.members().items()
    }


def _predictor(node: Node) -> Predictor:
    pairs = (item.items(2) for item in node["labels"].items())
    labels = sorted((code.integer(-(2**53), 2**53), name.text()) for code, name in pairs)
    return Predictor(node["name"].text(), node["categorical"].flag(), tuple(labels))


def _training(node: Node, predictors: Sequence[Predictor]) -> TrainingRanges:
    measured = [predictor.name for predictor in predictors if not predictor.categorical]
    classed = [predictor.name for predictor in predictors if predictor.categorical]
    continuous = tuple(item.text(measured) for item in node["continuous"].items())
    _require_distinct(node["continuous"], continuous)
    slopes, low, high = (node[key].square(len(continuous)) for key in ("slopes", "low", "high"))
    node["low"].require(bool((low <= high).all()), "not be above high")
    classes = {
        name: np.array([_value(code) for code in codes.items(fewest=1)], np.float32)
        for name, codes in node["classes"].members(classed).items()
    }
    return TrainingRanges(continuous, slopes, low, high, classes)


def _species(node: Node, areas: Sequence[TrainingRanges]) -> SavedSpecies:
    def optional(key: str, read: Callable[[Node], Any]) -> Any:
        return None if node[key].value is None else read(node[key])

    area = areas[node["training"].integer(0, len(areas) - 1)]
    predictors = tuple(item.text(area.predictors) for item in node["predictors"].items(fewest=1))
    importance = node["importance"].members(area.predictors)
    return SavedSpecies(
        node["name"].text(),
        [_run(item, predictors, area) for item in node["runs"].items(fewest=1)],
        area,
        predictors,
        node["background_cells"].integer(),
        optional("cells", Node.integer),
        optional("p_value", lambda item: item.number(0, 1)),
        optional("significant", Node.flag),
        {name: item.number(0) for name, item in importance.items()},
        _settings(node["settings"]),
    )


def _run(node: Node, predictors: Collection[str], area: TrainingRanges) -> Model:
    ranges = {}
    for name, ends in node["clamp"].members(area.continuous).items():
        low, high = map(_value, ends.items(2))
        ends.require(low <= high, "have the lower end first")
        ranges[name] = low, high
    features = tuple(_feature(item, predictors, ranges) for item in node["features"].items())
    return Model(
        MaxentFunction(features, ranges),
        Scale(_score(node["log_normaliser"]), _score(node["entropy"])),
        {rule: _score(item) for rule, item in node["thresholds"].members().items()},
    )


def _feature(node: Node, predictors: Collection[str], clamped: Mapping[str, Any]) -> Feature:
    kind, names, coefficient, start, end = node.items(5)
    factors = tuple(name.text(predictors) for name in names.items(FACTORS[kind.text(FACTORS)]))
    read_end = Node.number if len(factors) > 1 else _value
    feature = Feature(kind.value, factors, _score(coefficient), read_end(start), read_end(end))
    if feature.kind != "class":
        names.require(all(name in clamped for name in factors), "have a range in clamp")
    node.require(feature.is_computable, "have ends that differ")
    return feature


def _value(node: Node) -> float:
    return node.number(-LARGEST_VALUE, LARGEST_VALUE)


def _score(node: Node) -> float:
    return node.number(-LARGEST_SCORE, LARGEST_SCORE)
