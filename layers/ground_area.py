"""The ground area of a grid's cells, in any CRS."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import NicheCheckError
from ..core.sampling.geography import quadrilateral_km2, zone_km2
from . import crs
from .grid import Grid

NODE_SPACING_KM = 100
"""Between nodes so far apart, a usual projection's scale of area is linear to within 0.02%."""
MOST_NODES = 500
"""Along a side. Only a grid that is larger than the earth reaches it."""
PROBE_KM = 10
CORNERS = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) / 2


def cell_km2(grid: Grid, rows: Ints, columns: Ints) -> Floats:
    """The areas of the cells where (n, 1) rows cross m columns, as (n, m)."""
    rows, columns = rows.ravel(), columns.ravel()
    if crs.is_geographic(grid.crs):
        north = grid.north - np.arange(grid.rows) * grid.cell_height
        by_row = zone_km2(north - grid.cell_height, north, grid.cell_width)
        # A row that is centred on a pole keeps its half on the earth, and one beyond gets a trace.
        by_row = by_row.clip(by_row.max() * 1e-9)
        return np.broadcast_to(by_row[rows, None], (len(rows), len(columns)))

    x, y, areas = _lattice(grid)
    by_row = _interpolated(areas.T, y, grid.north - (rows + 0.5) * grid.cell_height).T
    return _interpolated(by_row, x, grid.west + (columns + 0.5) * grid.cell_width)


@lru_cache(maxsize=8)
def _lattice(grid: Grid) -> tuple[Floats, Floats, Floats]:
    """The x and the y of nodes that span a projected grid, and a cell's area at each.

    Transforming is slow, so it is done here alone. Nodes are counted from the CRS's origin, so
    that cropping a raster moves none.
    """
    from scipy.ndimage import distance_transform_edt

    unit_km = crs.reference(grid.crs).GetLinearUnits() / 1000
    spacing, probe = NODE_SPACING_KM / unit_km, PROBE_KM / unit_km
    west, south, east, north = grid.bounds
    x, y = _nodes(west, east, spacing), _nodes(south, north, spacing)
    nodes = np.stack(np.meshgrid(x, y), axis=-1)
    km2 = quadrilateral_km2(grid.to_degrees(nodes[:, :, None] + CORNERS * probe))
    off_earth = ~(km2 > 0)
    if off_earth.all():
        raise NicheCheckError(
            f"The rasters lie off the earth in their CRS, {crs.crs_name(grid.crs)}, so their "
            "cells have no area. Set the right one with 'Assign projection'."
        )
    # Beyond the rim of a world map, the nearest node within it stands in.
    nearest = distance_transform_edt(off_earth, return_distances=False, return_indices=True)
    return x, y, km2[tuple(nearest)] * (grid.cell_width * grid.cell_height / probe**2)


def _nodes(low: float, high: float, spacing: float) -> Floats:
    spacing = max(spacing, (high - low) / MOST_NODES)
    return np.arange(low // spacing, high // spacing + 2) * spacing


def _interpolated(values: Floats, nodes: Floats, places: Floats) -> Floats:
    """Each row of values at the places, linearly between its nodes."""
    before = (np.searchsorted(nodes, places) - 1).clip(0, len(nodes) - 2)
    beyond = (places - nodes[before]) / (nodes[1] - nodes[0])
    return values.take(before, axis=1) + np.diff(values).take(before, axis=1) * beyond
