"""Sums over species and over scenarios of the maps of presence."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints
from .range_change import (
    GAINED,
    LOST,
    NOVEL,
    UNDECIDED,
    UNKNOWN,
    change_classes,
    has,
    is_present,
)


@dataclass(frozen=True)
class Richness:
    """Numbers of species in each cell. Those of several groups of species add up."""

    present: Ints
    known: Ints
    novel: Ints
    """Those to which the cell is novel by MESS or PURV."""
    compared: Ints
    """Those that are known in the baseline too."""
    difference: Ints
    """Those gained, less those lost."""

    @staticmethod
    def of(states: Ints) -> Richness:
        """From the (species, cells) states of at most 255 species."""

        def count(flags: Flags) -> Ints:
            return flags.view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.int16)

        change = change_classes(states)
        return Richness(
            count(is_present(states)),
            len(states) - count(has(states, UNKNOWN)),
            count(has(states, NOVEL)),
            count(change != UNDECIDED),
            count(change == GAINED) - count(change == LOST),
        )

    def __add__(self, other: Richness) -> Richness:
        return Richness(*map(np.add, vars(self).values(), vars(other).values()))


def endemism(groups: Iterable[tuple[Ints, Floats]], cells: int) -> Floats:
    """Weighted endemism = the sum over the species present of 1 / the range's area, per km².

    Each group has (2, species, cells) flags for present and for unknown, and the species' areas.
    A cell in which every species is unknown gets NaN.

    >>> flags = np.array([[[1, 1, 0], [1, 0, 0]], [[0, 0, 1], [0, 0, 1]]], np.uint8)
    >>> endemism([(flags, np.array([4.0, 2]))], 3).tolist()
    [0.75, 0.25, nan]
    """
    total, all_unknown = np.zeros(cells), np.ones(cells, bool)
    for (present, unknown), km2 in groups:
        weights = np.divide(1, km2, out=np.zeros(len(km2)), where=km2 > 0).astype(np.float32)
        total += np.einsum("s,sc->c", weights, present.astype(np.float32))
        all_unknown &= unknown.all(axis=0)
    return np.where(all_unknown, np.nan, total)


def agreement(scenarios: Iterable[Ints]) -> Floats:
    """The share of the scenarios that know of a species in which it is present, or NaN.

    >>> agreement(np.array([[[1, 1, 0], [0, 0, 1]], [[0, 0, 0], [0, 1, 1]]], np.uint8)).tolist()
    [0.5, 1.0, nan]
    """
    present = known = np.zeros(1, np.int16)
    for flags in scenarios:
        present, known = present + flags[0], known + 1 - flags[1]
    with np.errstate(invalid="ignore"):
        return present.astype(np.float32) / known
