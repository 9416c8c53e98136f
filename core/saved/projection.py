"""Projecting saved models onto a tile of cells, a group of species at a time."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, Numbers
from .models import SavedSpecies
from .novelty import MASKED, MESS, PURV, NoveltyRule
from .range_change import (
    NOVEL,
    UNKNOWN,
    WAS_PRESENT,
    WAS_UNKNOWN,
    areas_by_state,
    has,
    is_present,
)

SPECIES_AT_ONCE = 8


@dataclass(frozen=True)
class Judged:
    """A tile's novelty under one rule."""

    classes: Ints
    """Of the valid cells, as `NoveltyRule.classify` gives them."""
    states: Ints
    """NOVEL and UNKNOWN, of all cells."""
    novel_km2: float


class Tile:
    """A scenario's values on a rectangle of cells, row by row. Any thread may use it."""

    def __init__(self, valid: Flags, values: Mapping[str, Floats], km2: Floats) -> None:
        """`values` are those of the valid cells, and `km2` those of all."""
        self.valid, self.values, self.km2 = valid, values, km2
        self.judged: dict[NoveltyRule, Judged] = {}
        self.lock = threading.Lock()


@dataclass(frozen=True)
class Projected:
    """A group of species on a tile."""

    suitability: list[Floats]
    """Of the valid cells, NaN where masked."""
    novelty: list[Judged]
    states: Ints
    """(species, cells), as in `range_change`. A species without a threshold is UNKNOWN."""
    areas: Floats
    """(species, states)"""


class Projector:
    """Species, and how their suitability becomes a range."""

    def __init__(
        self,
        species: Sequence[SavedSpecies],
        rules: Sequence[NoveltyRule],
        threshold: str = "max_sss",
        form: str = "cloglog",
        novel_cells: str = "keep",
    ) -> None:
        self.species, self.rules, self.form = species, rules, form
        self.thresholds = [one.threshold(threshold, form) for one in species]
        self.groups = [
            range(start, min(start + SPECIES_AT_ONCE, len(species)))
            for start in range(0, len(species), SPECIES_AT_ONCE)
        ]
        self._masked, self._uses = np.uint8(MASKED[novel_cells]), Counter(rules)

    @property
    def masks(self) -> bool:
        """Whether novel cells count as unknown."""
        return bool(self._masked)

    def project(self, tile: Tile, group: range, baseline: Ints | None = None) -> Projected:
        """`baseline` is what `pack` made of the group's states there, on the same cells."""
        states = np.zeros((len(group), len(tile.valid)), np.uint8)
        maps, novelty = [], [self._novelty(tile, self.rules[index]) for index in group]
        for index, judged, cells in zip(group, novelty, states):
            suitability = self.species[index].suitability(tile.values, self.form)
            threshold = self.thresholds[index]
            cells[tile.valid] = (
                UNKNOWN if threshold is None else suitability >= np.float32(threshold)
            )
            cells |= judged.states
            if self._masked:
                suitability[has(judged.classes, self._masked)] = np.nan
            maps.append(suitability)
        if baseline is not None:
            present, unknown = unpack(baseline, len(tile.valid))
            states |= present * WAS_PRESENT
            states |= unknown * WAS_UNKNOWN
        areas = np.array([areas_by_state(cells, tile.km2) for cells in states])
        return Projected(maps, novelty, states, areas)

    def _novelty(self, tile: Tile, rule: NoveltyRule) -> Judged:
        if self._uses[rule] < SPECIES_AT_ONCE // 2:
            # Keeping those of many species, each with its own buffer, would fill the memory.
            return self._judge(tile, rule)
        with tile.lock:
            if rule not in tile.judged:
                tile.judged[rule] = self._judge(tile, rule)
        return tile.judged[rule]

    def _judge(self, tile: Tile, rule: NoveltyRule) -> Judged:
        classes, states = rule.classify(tile.values), np.full(len(tile.valid), UNKNOWN)
        novel = has(classes, np.uint8(MESS | PURV))
        states[tile.valid] = novel * NOVEL | has(classes, self._masked) * UNKNOWN
        return Judged(classes, states, float(tile.km2[has(states, NOVEL)].sum()))


def pack(states: Ints) -> Ints:
    """Where each species is present and where it is unknown, at a bit per cell."""
    return np.array([np.packbits(is_present(states), 1), np.packbits(has(states, UNKNOWN), 1)])


def unpack(packed: Numbers, cells: int) -> Ints:
    """(2, species, cells) 1 where present, and 1 where unknown."""
    return np.unpackbits(packed, axis=-1, count=cells)
