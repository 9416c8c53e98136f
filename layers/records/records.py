"""Occurrence records, and their places on a grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import IntEnum
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.errors import NicheCheckError
from .. import crs
from ..areas.geometries import likely_crs
from ..grid import OFF_GRID, Grid
from .columns import listed
from .taxa import species_key, spelling_key

NO_SPECIES = -1
NO_COLUMN = "none"
SUFFIXES = ("auto", "author", "label")


class Fate(IntEnum):
    """What became of a record. The first reason that applies is the one given."""

    USED = 0
    ABSENT = 1
    NO_SPECIES = 2
    NO_COORDINATES = 3
    OUTSIDE_THE_RASTERS = 4
    OUTSIDE_THE_STUDY_AREA = 5
    NO_PREDICTOR_DATA = 6
    PRESENCE_UNKNOWN = 7
    IMPOSSIBLE_COORDINATES = 8
    TOO_UNCERTAIN = 9
    UNCERTAINTY_UNKNOWN = 10
    TOO_OLD = 11
    YEAR_UNKNOWN = 12
    DUPLICATE = 13
    TOO_CLOSE = 14

    @property
    def label(self) -> str:
        """In words."""
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Fields:
    """The columns and the CRS that the user chose. Empty ones are found from the table."""

    species: str = ""
    x: str = ""
    y: str = ""
    crs: str = ""
    presence: str = ""
    """Like `species`, it is NO_COLUMN if the user says that the table has none."""
    prefix: str = ""
    """What the names of these parameters start with, for messages."""
    suffix: str = "author"
    """One of SUFFIXES: what a capitalised word after a species' name is."""


@dataclass(frozen=True)
class Records:
    """A row for every record of a table, used or not."""

    source: str
    names: list[str]
    """The species, sorted."""
    named: bool
    """Whether the table has a species column."""
    species: Ints
    points: Floats
    crs: str
    fate: Ints
    cells: Ints
    """Cell ids, once the records are placed."""
    uncertainty_m: Floats
    """NaN where the table gives none."""

    def leave_out(self, which: Any, fate: Fate) -> Records:
        """The records with a reason given to those of `which` that were still in use."""
        return replace(self, fate=np.where(which & (self.fate == Fate.USED), fate, self.fate))

    def placed(self, grid: Grid) -> Records:
        """The records in the grid's CRS, each with its cell."""
        points = self._on(grid, self.points)
        cells = grid.locate(points)
        placed = replace(self, points=points, crs=grid.crs, cells=cells)
        return placed.leave_out(cells == OFF_GRID, Fate.OUTSIDE_THE_RASTERS)

    @property
    def mostly_off_grid(self) -> bool:
        """Whether more of the placed records missed the grid than hit it."""
        return bool(np.sum(self.fate == Fate.OUTSIDE_THE_RASTERS) > np.sum(self.fate == Fate.USED))

    def diagnosis(self, grid: Grid) -> str:
        """For records that are not yet placed: why few would land on the grid."""
        points = self.points[self.fate == Fate.USED]
        landed, swapped = (
            np.count_nonzero(grid.locate(self._on(grid, candidates)) != OFF_GRID)
            for candidates in (points, points[:, ::-1])
        )
        low, high = points.min(axis=0), points.max(axis=0)
        advice = "Check the CRS of both."
        if swapped > 2 * landed:
            advice = f"Swapping the axes would put {swapped:,} there: check which column is x."
        elif not grid.crs:
            advice = "The rasters have no CRS: set it in their layer properties."
        return (
            f"Only {landed:,} of the {len(points):,} records "
            f"in '{self.source}' land on the rasters. "
            f"They span x {low[0]:.7g} to {high[0]:.7g}, y {low[1]:.7g} to {high[1]:.7g}; "
            f"the rasters have {grid}. {advice}"
        )

    def account(self, chosen: Sequence[int] = ()) -> str:
        """How many records there are, and how many were left out for each reason.

        If only some species are `chosen`, the others' records count as neither.
        """
        fates, whose = self.fate, ""
        if 0 < len(chosen) < len(self.names):
            fates = fates[np.isin(self.species, chosen)]
            name = self.names[chosen[0]] if len(chosen) == 1 else "the chosen species"
            whose = f", and {len(fates):,} are of {name}"
        counts = np.bincount(fates, minlength=len(Fate))
        reasons = [f"{counts[fate]:,} {fate.label}" for fate in Fate if fate and counts[fate]]
        left_out = f"{len(fates) - counts[0]:,} left out"
        if reasons:
            left_out += f" ({', '.join(reasons)})"
        total = f"'{self.source}' has {len(self.fate):,} records"
        return f"{total}{whose}: {counts[0]:,} used, {left_out}."

    def counts(self) -> dict[str, tuple[int, int]]:
        """For each species, how many records it has and how many of them are used."""
        every, used = (
            np.bincount(self.species[which], minlength=len(self.names)).tolist()
            for which in (self.species != NO_SPECIES, self.fate == Fate.USED)
        )
        return dict(zip(self.names, zip(every, used)))

    def select(self, wanted: str) -> list[int]:
        """The species in a list of names with semicolons between them; all if it is empty."""
        known = {spelling_key(name): index for index, name in enumerate(self.names)}
        chosen = set()
        for name in filter(None, map(str.strip, wanted.split(";"))):
            # As it stands first, since what looks like an author may be a label.
            index = known.get(spelling_key(name), known.get(species_key(name)))
            if index is None:
                raise NicheCheckError(
                    f"SPECIES names '{name}', which is not in '{self.source}'. "
                    f"{self._hint(name, known)}"
                )
            chosen.add(index)
        return sorted(chosen or range(len(self.names)))

    def _hint(self, name: str, known: dict[str, int]) -> str:
        if not self.named:
            return "It has no species column, so leave SPECIES empty or set SPECIES_FIELD."
        key = species_key(name)
        near = [spelling for spelling in known if key and key in spelling] or get_close_matches(
            key, known
        )
        hint = f"Its {len(self.names):,} species are {listed(self.names)}."
        if near:
            nearest = [self.names[known[spelling]] for spelling in near]
            hint = f"The nearest names are {listed(nearest, 3)}."
        return f"{hint} Separate names with semicolons." if "," in name else hint

    def _on(self, grid: Grid, points: Floats) -> Floats:
        source = self.crs or likely_crs(points[np.isfinite(points).all(axis=1)], grid)
        return crs.transform(points, source, grid.crs)
