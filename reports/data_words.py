"""A run's species and its ground, in the words of a manuscript."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.models.fitted_sets import Settings

NAMED_SPECIES = 10
KM_PER_DEGREE = 111.2


@dataclass(frozen=True)
class Modelled:
    """A species that got a model."""

    name: str
    cells: int
    settings: Settings | None
    held_out: int = 0
    """Test cells, which take no part in the folds."""


@dataclass(frozen=True)
class Ground:
    """A rectangle of a grid."""

    bounds: tuple[float, float, float, float]
    """West, south, east, north."""
    cell_size: tuple[float, float]
    crs: str
    """Its name."""
    unit: str
    """`degree`, the name of a unit of length, or an empty text if it is unknown."""

    def matches(self, other: Ground) -> bool:
        """Whether both have the same cells, to a hundredth of one."""
        return (
            self.crs == other.crs
            and np.allclose(self.bounds, other.bounds, rtol=0, atol=min(self.cell_size) / 100)
            and np.allclose(self.cell_size, other.cell_size, rtol=1e-6, atol=0)
        )

    @property
    def extent(self) -> str:
        """With the CRS.

        >>> Ground((-3, -4.5, 9, 7), (0.5, 0.5), "WGS 84", "degree").extent
        '3°W to 9°E and 4.5°S to 7°N (WGS 84)'
        """
        west, south, east, north = self.bounds
        if self.unit != "degree":
            return f"x {west:,.7g} to {east:,.7g} and y {south:,.7g} to {north:,.7g} ({self.crs})"
        left, right = (_degrees(x - 360 * (x > 180), "WE") for x in (west, east))
        return (
            f"{left} to {right} and {_degrees(south, 'SN')} to {_degrees(north, 'SN')} ({self.crs})"
        )

    @property
    def resolution(self) -> str:
        """In the unit that data sets are known by.

        >>> Ground((0, 0, 1, 1), (1 / 12, 1 / 12), "WGS 84", "degree").resolution
        '5 arc-minutes (9.27 km from north to south)'
        """
        width, height = self.cell_size
        factor, unit = 1, {"metre": "m", "": "map units"}.get(self.unit, self.unit)
        if self.unit == "degree":
            factor, unit = (3600, "arc-seconds") if height < 0.0166 else (60, "arc-minutes")
            factor, unit = (factor, unit) if height < 0.2 else (1, "degrees")
            unit += f" ({height * KM_PER_DEGREE:.3g} km from north to south)"
        sides = dict.fromkeys(f"{float(f'{side * factor:.4g}'):,g}" for side in (width, height))
        return f"{' by '.join(sides)} {unit}"


def _degrees(value: float, sides: str) -> str:
    return f"{abs(round(value, 3)):g}°{sides[value >= 0]}"


def listed(words: Iterable[str], most: int | None = None) -> str:
    """As in a sentence.

    >>> listed("abc"), listed("abc", 1)
    ('a, b and c', 'a and 2 more')
    """
    parts = list(words)
    if most and len(parts) > most:
        parts[most:] = [f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def in_natural_order(names: Iterable[str]) -> list[str]:
    """With bio2 before bio10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda found: found[0].zfill(12), name))


def taxa(species: Sequence[Modelled]) -> str:
    """The names of a few, or the number of many."""
    if len(species) > NAMED_SPECIES:
        return f"{len(species):,} species"
    return listed(one.name for one in species)


def sample_size(species: Sequence[Modelled], records: Mapping[str, int]) -> str:
    """The records that the models used, and their cells."""
    total, cells = sum(records[one.name] for one in species), [one.cells for one in species]
    if len(species) == 1:
        return f"{total:,} records in {cells[0]:,} cells"
    if min(cells) == max(cells):
        return f"{total:,} records, in {cells[0]:,} cells per species"
    return (
        f"{total:,} records, in {min(cells):,} to {max(cells):,} cells per species "
        f"(median {np.median(cells):,g})"
    )
