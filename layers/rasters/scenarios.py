"""Sorting a heap of raster layers into scenarios, and naming those."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .bands import Band, Raster, folder_and_name, read_bands
from .names import CLIMATE_MODEL, Words, distinct, variable, words

BASELINE = "baseline"
_CIRCUMSTANCES = (
    r"(?<!\d)(?:19|2[0-3])\d\d(?![\dm])",
    r"(?:ssp|rcp)[-_]?\d+",
    rf"(?<![a-z\d]){CLIMATE_MODEL}(?![a-z\d])",
)
"""Years, emission pathways and climate models."""
_RUN_ON_NUMBER = re.compile(r"(?<=^[a-z]{2}\d\d(?:bi|tn|tx|pr)[57]0)(?=\d)")
"""WorldClim 1.4 writes bio1 in 2070 as cc85bi701."""


@dataclass(frozen=True)
class LayerGroup:
    """The layers of one scenario."""

    names: tuple[str, ...]
    """Its own name, then those of the folders above it."""
    rasters: list[Raster]


@dataclass(frozen=True)
class _Layer:
    raster: Raster
    name: str
    bands: list[Band]


def group_scenarios(
    rasters: Sequence[Raster],
    predictors: Sequence[str],
    is_complete: Callable[[list[Band]], bool],
) -> dict[str, list[Raster]]:
    """By name, in the order of the list.

    A file that holds every predictor is a scenario. Other layers are grouped by folder, and
    within one by the rest of their names.
    """
    groups, by_folder = [], dict[tuple[str, ...], list[_Layer]]()
    listed = list({raster.source: raster for raster in rasters}.values())
    for raster in listed:
        folder, name = folder_and_name(raster)
        layer = _Layer(raster, _RUN_ON_NUMBER.sub("_", name), read_bands([raster]))
        above = tuple(reversed(folder.parts[bool(folder.anchor) :]))
        if is_complete(layer.bands):
            groups.append(LayerGroup((name, *above), [raster]))
        else:
            by_folder.setdefault(above, []).append(layer)
    for above, layers in by_folder.items():
        bands = [band for layer in layers for band in layer.bands]
        whole = is_complete(bands) and _agree(layers)
        for name, part in ({"": layers} if whole else _split(layers, predictors)).items():
            names = (name, *above) if name else above or ("scenario",)
            groups.append(LayerGroup(names, [layer.raster for layer in part]))
    groups.sort(key=lambda group: listed.index(group.rasters[0]))
    return dict(zip(_distinct_names(groups), (group.rasters for group in groups)))


def _agree(layers: Sequence[_Layer]) -> bool:
    """Whether no two names differ in a circumstance that both give."""
    by_kind = zip(*map(_circumstances, layers))
    return all(len(set(filter(None, given))) < 2 for given in by_kind)


def _circumstances(layer: _Layer) -> list[Words]:
    found = (re.findall(pattern, layer.name.casefold()) for pattern in _CIRCUMSTANCES)
    return [words(" ".join(texts)) for texts in found]


def _split(layers: Sequence[_Layer], predictors: Sequence[str]) -> dict[str, list[_Layer]]:
    """The words in which the layers of one predictor differ are those that name scenarios."""
    variables = sorted(filter(None, map(variable, predictors)), key=len, reverse=True)
    rests, by_variable = [], dict[Words, list[set[str]]]()
    for layer in layers:
        found = Counter(variable(layer.bands[0].name))
        meant = next((known for known in variables if not Counter(known) - found), ())
        rests.append(set(Counter(words(layer.name)) - Counter(meant)))
        if meant:
            by_variable.setdefault(meant, []).append(rests[-1])
    telling = {word for layer in layers for given in _circumstances(layer) for word in given}
    for first, *others in by_variable.values():
        telling |= first.union(*others) - first.intersection(*others)
    parts: dict[frozenset[str], list[_Layer]] = {}
    for layer, rest in zip(layers, rests):
        parts.setdefault(frozenset(rest & telling), []).append(layer)
    if len(parts) == 1:
        return {"": list(layers)}
    names = [_name_from(key - frozenset.intersection(*parts), part) for key, part in parts.items()]
    return dict(zip(distinct(names), parts.values()))


def _name_from(key: frozenset[str], layers: Sequence[_Layer]) -> str:
    """The pieces of the layers' names that hold the scenario's words, as the user spelt them."""
    first, *others = (re.split(r"[_\s]+", layer.name) for layer in layers)
    shared = [
        piece
        for piece in first
        if key.intersection(words(piece)) and all(piece in other for other in others)
    ]
    return "_".join(shared or sorted(key))


def _distinct_names(groups: Sequence[LayerGroup]) -> list[str]:
    """Names that are alike get the nearest folders that tell them apart."""
    names = []
    for group in groups:
        twins = [other.names for other in groups if other.names[0] == group.names[0]]
        folders = [
            folder
            for level, folder in enumerate(group.names)
            if any(other[level : level + 1] != (folder,) for other in twins)
        ]
        names.append("_".join([*reversed(folders[:3]), group.names[0]]))
    return distinct([BASELINE, *names])[1:]
