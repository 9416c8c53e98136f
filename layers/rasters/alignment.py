"""The one grid that a set of bands shares."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace

import numpy as np

from ...core.errors import NicheCheckError
from .. import crs
from ..grid import Grid, Window
from .bands import Band

Note = Callable[[str], None]


def misaligned(band: Band, grid: Grid) -> NicheCheckError:
    """The error for a layer that is on another grid."""
    return NicheCheckError(
        f"Layer '{band.name}' ({band.grid}) is not on the grid of the other layers ({grid}). "
        "Align them, or turn on WARP to resample it."
    )


def common_grid(bands: Sequence[Band], warp: bool, note: Note) -> Grid:
    """The overlap of the bands, on the grid that most of them have, else on the coarsest."""
    votes = Counter(band.grid for band in bands)
    aligned = {
        grid: sum(count for other, count in votes.items() if grid.windows_of(other))
        for grid in votes
    }

    def preference(grid: Grid) -> tuple[object, ...]:
        return aligned[grid], float(f"{grid.cell_metres:.3g}"), votes[grid], astuple(grid)

    grid = max(votes, key=preference)
    if not grid.crs:
        known = [other.crs for other in votes if other.crs and grid.windows_of(other)]
        grid = replace(grid, crs=min(known, default="") or _assumed_crs(grid, note))

    grid = _frame(grid, list(votes))
    windows = {other: grid.windows_of(other) for other in votes}
    overlap = grid.window
    for band in bands:
        if not windows[band.grid] and not warp:
            partner = next(other for other in bands if windows[other.grid])
            raise NicheCheckError(f"'{partner.name}' sets the grid. {misaligned(band, grid)}")
        if not windows[band.grid]:
            note(f"Layer '{band.name}' was resampled to the common grid by nearest neighbour.")
            continue
        parts = [overlap & window for window in windows[band.grid] if (overlap & window).size]
        if not parts:
            raise NicheCheckError(
                f"Layer '{band.name}' ({band.grid}) does not overlap the other layers ({grid}). "
                "Use layers of one region."
            )
        tops, lefts, bottoms, rights = zip(*parts)
        overlap = Window(min(tops), min(lefts), max(bottoms), max(rights))
    if any(placed and other.window.shape != overlap.shape for other, placed in windows.items()):
        note(f"The layers differ in extent, so their overlap is used: {grid.crop(overlap)}.")
    return grid.crop(overlap)


def _frame(grid: Grid, others: Sequence[Grid]) -> Grid:
    """The grid, moved so that no seam divides it where longitudes run from both -180 and 0.

    A regional layer sets the longitudes if there is one, and else the layer furthest west.
    """
    places = [(other, grid.windows_of(other)) for other in others]
    if not crs.is_geographic(grid.crs) or max(other.bounds[2] for other in others) < 181:
        return grid
    first = min(
        (other for other, windows in places if windows),
        key=lambda other: (other.columns * other.cell_width > 359.9, other.west),
    )
    left = round((first.west - grid.west) / grid.cell_width)
    return grid.crop(Window(0, left, grid.rows, left + first.columns))


def _assumed_crs(grid: Grid, note: Note) -> str:
    west, south, east, north = grid.bounds
    if not crs.could_be_degrees(np.array([west, east]), np.array([south, north])).all():
        return ""
    note("The rasters have no CRS. Their extent fits degrees, so WGS 84 is assumed.")
    return str(crs.DEGREES)
