"""The rectangles of another CRS that hold a grid, to which features are clipped.

Far from its own region a projection fails, or turns a polygon inside out.
"""

from __future__ import annotations

import re

import numpy as np

from ...core.arrays import Flags, Floats
from .. import crs
from ..grid import Grid

Box = tuple[float, float, float, float]
"""West, south, east, north."""
EVERYWHERE = (-np.inf, -np.inf, np.inf, np.inf)
HAIR = 1e-8
"""Degrees that keep an edge on its own side of a projection's seam."""
_CENTRAL_MERIDIAN = re.compile(r'PARAMETER\["Longitude of [^"]*",\s*([-+.\de]+)')


def footprint(grid: Grid, target: str) -> list[Box]:
    """Boxes in the target CRS that together cover a grid."""
    if not target or not grid.crs or target == grid.crs:
        box = grid.bounds
    elif crs.is_geographic(target):
        box = _in_degrees(grid, target)
    else:
        return _projected(grid, target)
    if not crs.is_geographic(target):
        return [box]
    west, south, east, north = box
    return [box, *((west + turn + HAIR, south, east + turn - HAIR, north) for turn in (360, -360))]


def _in_degrees(grid: Grid, target: str) -> Box:
    """A box that does not cross the seam of the grid's own projection."""
    geographic = crs.is_geographic(grid.crs)
    centre = float(np.mean(grid.bounds[::2])) if geographic else _central_meridian(grid.crs)
    reach = 180 - HAIR if centre else 180
    poles = crs.transform(np.array([[centre, -90], [centre, 90]]), target, grid.crs)
    south, north = np.where(np.isnan(poles[:, 0]), 89.999, 90) * (-1, 1)
    world = np.array([centre - reach, south, centre + reach, north])

    lattice = _lattice(grid, target)
    lattice[..., 0] = centre + _east_of(centre, lattice[..., 0])
    box = _padded(lattice, np.ones(lattice.shape[:2], bool))
    west, south, east, north = np.clip(box, world[[0, 1, 0, 1]], world[[2, 3, 2, 3]]).tolist()
    return west, south, east, north


def _projected(grid: Grid, target: str) -> list[Box]:
    """A box on each side of the target's central meridian, in case the grid lies on its seam."""
    lattice = _lattice(grid, target)
    if np.isnan(lattice).any():
        return [EVERYWHERE]
    east = _east_of(_central_meridian(target), _lattice(grid, crs.DEGREES)[..., 0])
    if not np.ptp(east) > 180:
        return [_padded(lattice, np.ones(east.shape, bool))]
    return [_padded(lattice, side) for side in (east < 0, east >= 0)]


def _lattice(grid: Grid, target: str) -> Floats:
    points = grid.lattice()
    if crs.is_geographic(grid.crs):
        points = points.clip((-360, -90), (360, 90))
    return np.array(crs.transform(points.reshape(-1, 2), grid.crs, target).reshape(points.shape))


def _padded(lattice: Floats, chosen: Flags) -> Box:
    """The bounds of some points of a lattice, widened by the longest step between neighbours."""
    if np.isnan(lattice).any():
        return EVERYWHERE
    points = np.where(chosen[..., None], lattice, np.nan)
    steps = np.concatenate([np.abs(np.diff(points, axis=axis)).reshape(-1, 2) for axis in (0, 1)])
    step = np.nan_to_num(steps).max(axis=0)
    west, south = (lattice[chosen].min(axis=0) - step).tolist()
    east, north = (lattice[chosen].max(axis=0) + step).tolist()
    return west, south, east, north


def _east_of(meridian: float, longitudes: Floats) -> Floats:
    return (longitudes - meridian + 180) % 360 - 180


def _central_meridian(wkt: str) -> float:
    found = _CENTRAL_MERIDIAN.search(wkt)
    return float(found[1]) if found else 0.0
