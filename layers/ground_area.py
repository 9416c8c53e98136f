"""The ground area of a grid's cells, in any CRS."""

from __future__ import annotations

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.sampling.geography import quadrilateral_km2, zone_km2
from . import crs
from .grid import Grid

PATCH_KM = 20
"""Within so far, no usual projection's scale of area changes by more than about 0.5%."""
CORNERS = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) / 2


def cell_km2(grid: Grid, rows: Ints, columns: Ints) -> Floats:
    """The areas of the cells in these rows and columns, which broadcast together."""
    if crs.is_geographic(grid.crs):
        north = grid.north - np.arange(grid.rows) * grid.cell_height
        by_row = zone_km2(north - grid.cell_height, north, grid.cell_width)
        # A row that is centred on a pole keeps its half on the earth, and one beyond gets a trace.
        return np.broadcast_arrays(by_row.clip(by_row.max() * 1e-9)[rows], columns)[0]

    # Raises if there is no CRS.
    grid.to_degrees(np.zeros((0, 2)))
    unit_km = crs.reference(grid.crs).GetLinearUnits() / 1000
    size = np.array([grid.cell_width, grid.cell_height])
    width, height = size * np.maximum(PATCH_KM / unit_km // size, 1)
    x, across = _patches(grid.west + (columns + 0.5) * grid.cell_width, width)
    y, down = _patches(grid.north - (rows + 0.5) * grid.cell_height, height)
    middles = np.stack(np.meshgrid(x, y), axis=-1)
    areas = quadrilateral_km2(grid.to_degrees(middles[:, :, None] + CORNERS * size))
    # At the rim of a world map a corner can lie off the earth. Most such maps are equal-area.
    areas[~(areas > 0)] = size.prod() * unit_km**2
    return areas[down, across]


def _patches(centres: Floats, length: float) -> tuple[Floats, Ints]:
    """Along one axis, the middles of the patches, and the patch of each cell.

    Transforming is slow, so the cells of a patch share one area. Patches are counted from the
    CRS's origin, so that cropping a raster moves none.
    """
    numbers, which = np.unique(np.floor(centres / length + 0.01), return_inverse=True)
    return (numbers + 0.5) * length, which.reshape(centres.shape)
