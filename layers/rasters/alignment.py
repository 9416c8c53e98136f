"""The one grid that a set of bands shares."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace

import numpy as np

from ...core.errors import NicheCheckError
from .. import crs
from ..grid import Grid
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
        grid: sum(count for other, count in votes.items() if grid.window_of(other))
        for grid in votes
    }

    def preference(grid: Grid) -> tuple[object, ...]:
        size = grid.cell_width * (111_320 if crs.is_geographic(grid.crs) else 1)
        return aligned[grid], float(f"{size:.3g}"), votes[grid], astuple(grid)

    grid = max(votes, key=preference)
    if not grid.crs:
        known = [other.crs for other in votes if other.crs and grid.window_of(other)]
        grid = replace(grid, crs=min(known, default="") or _assumed_crs(grid, note))

    windows = {other: grid.window_of(other) for other in votes}
    overlap = grid.window
    for band in bands:
        window = windows[band.grid]
        if window is None and not warp:
            partner = next(other for other in bands if windows[other.grid])
            raise NicheCheckError(f"'{partner.name}' sets the grid. {misaligned(band, grid)}")
        if window is None:
            note(f"Layer '{band.name}' was resampled to the common grid by nearest neighbour.")
        elif not (overlap := overlap & window).size:
            raise NicheCheckError(
                f"Layer '{band.name}' ({band.grid}) does not overlap the other layers ({grid}). "
                "Use layers of one region."
            )
    if any(window not in (None, overlap) for window in windows.values()):
        note(f"The layers differ in extent, so their overlap is used: {grid.crop(overlap)}.")
    return grid.crop(overlap)


def _assumed_crs(grid: Grid, note: Note) -> str:
    west, south, east, north = grid.bounds
    if not crs.could_be_degrees(np.array([west, east]), np.array([south, north])).all():
        return ""
    note("The rasters have no CRS. Their extent fits degrees, so WGS 84 is assumed.")
    return str(crs.DEGREES)
