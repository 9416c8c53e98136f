"""A north-up raster grid: where points fall, where cells are, and how grids line up."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import NicheCheckError
from . import crs

EDGE = 1e-9
"""A point this close to an edge, in cell widths, belongs to the cell east and south of it."""
SLACK = 0.03
"""Grid lines this close, in cell widths, differ only by how their headers were rounded."""
OFF_GRID = np.iinfo(np.int64).min
ROW = 2**32


class Window(NamedTuple):
    """A rectangle of cells. The bottom and the right are exclusive."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def size(self) -> int:
        """The number of cells."""
        return math.prod(self.shape)

    def __and__(self, other: Window) -> Window:
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def moved(self, down: int, east: int) -> Window:
        """The same shape, some rows and columns away."""
        return Window(self.top + down, self.left + east, self.bottom + down, self.right + east)

    def within(self, outer: Window) -> tuple[slice, slice]:
        """The window's place in an array that covers a larger one."""
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)


@dataclass(frozen=True)
class Grid:
    """Cells in rows from the north, and their CRS."""

    west: float
    north: float
    cell_width: float
    cell_height: float
    rows: int
    columns: int
    crs: str

    @property
    def window(self) -> Window:
        """All the cells."""
        return Window(0, 0, self.rows, self.columns)

    @property
    def geotransform(self) -> tuple[float, ...]:
        """As GDAL has it."""
        return self.west, self.cell_width, 0, self.north, 0, -self.cell_height

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east, north."""
        east, south = self.coordinates(np.array(self.rows), np.array(self.columns))
        return self.west, float(south), float(east), self.north

    @property
    def cell_metres(self) -> float:
        """Roughly a cell's width, for telling a fine grid from a coarse one."""
        return self.cell_width * (111_320 if crs.is_geographic(self.crs) else 1)

    def __str__(self) -> str:
        west, south, east, north = self.bounds
        return (
            f"x {west:.7g} to {east:.7g}, y {south:.7g} to {north:.7g}, cells of "
            f"{self.cell_width:.7g} by {self.cell_height:.7g}, {crs.crs_name(self.crs)}"
        )

    def crop(self, window: Window) -> Grid:
        """The grid of a window."""
        west, north = self.coordinates(np.array(window.top), np.array(window.left)).tolist()
        return replace(self, west=west, north=north, rows=window.shape[0], columns=window.shape[1])

    def coordinates(self, rows: Floats | Ints, columns: Floats | Ints) -> Floats:
        """(..., 2) x and y of positions that are counted in cells from the north-west corner."""
        x, y = self.west + columns * self.cell_width, self.north - rows * self.cell_height
        return np.stack(np.broadcast_arrays(x, y), axis=-1)

    def lattice(self) -> Floats:
        """(33, 33, 2) x and y of evenly spaced points, from edge to edge."""
        steps = np.linspace(0, 1, 33)
        return self.coordinates(steps[:, None] * self.rows, steps * self.columns)

    def positions(self, points: Floats) -> tuple[Floats, Floats]:
        """The inverse of `coordinates`."""
        x, y = np.moveaxis(points, -1, 0)
        return (self.north - y) / self.cell_height, (x - self.west) / self.cell_width

    def to_degrees(self, points: Floats) -> Floats:
        """(..., 2) longitudes and latitudes of points in the grid's CRS."""
        if not self.crs:
            raise NicheCheckError(
                "Ground distances need the rasters' CRS, but they have none and their coordinates "
                "are not degrees. Set it in the layers' properties or with 'Assign projection'."
            )
        if crs.is_geographic(self.crs):
            return points
        # On the CRS's own datum, since a shift to WGS 84 may need a grid from the internet.
        geographic = crs.reference(self.crs).CloneGeogCS()
        angles = crs.transform(points.reshape(-1, 2), self.crs, geographic.ExportToWkt())
        return np.degrees(angles * geographic.GetAngularUnits()).reshape(points.shape)

    def centres(self, ids: Ints) -> Floats:
        """(cells, 2) x and y of the cells' centres."""
        rows, columns = self.rows_and_columns(ids)
        return self.coordinates(rows + 0.5, columns + 0.5)

    def places(self, ids: Ints) -> Floats:
        """(cells, 2) longitudes and latitudes of the cells' centres."""
        return self.to_degrees(self.centres(ids))

    @property
    def _first_id(self) -> int:
        """Ids count from the CRS's origin, so a cell keeps its id when a raster is cropped."""
        west = self.west - 360 * (self.west >= 180 and crs.is_geographic(self.crs))
        # The origin is in the middle of the numbers, so that they run on across it.
        row = (math.floor(0.27 - self.north / self.cell_height) + ROW // 4) % (ROW // 2)
        return row * ROW + (math.floor(0.27 + west / self.cell_width) + ROW // 2) % ROW

    def ids(self, rows: Ints, columns: Ints) -> Ints:
        """Numbers for cells, ascending by row and then by column."""
        return self._first_id + np.asarray(rows, np.int64) * ROW + columns

    def rows_and_columns(self, ids: Ints) -> tuple[Ints, Ints]:
        """The inverse of `ids`."""
        return np.divmod(ids - self._first_id, ROW)

    def locate(self, points: Floats) -> Ints:
        """The id of the cell under each of (n, 2) points, or OFF_GRID."""
        ids = np.full(len(points), OFF_GRID)
        for turn in (360, -360, 0) if crs.is_geographic(self.crs) else (0,):
            rows, columns = self.positions(points + np.array([turn, 0]))
            inside = (rows >= -EDGE) & (rows <= self.rows + EDGE)
            inside &= (columns >= -EDGE) & (columns <= self.columns + EDGE)
            if turn:
                inside &= np.abs(points[:, 0]) <= 360
            ids[inside] = self.ids(
                np.minimum(rows[inside] + EDGE, self.rows - 1).astype(np.int64),
                np.minimum(columns[inside] + EDGE, self.columns - 1).astype(np.int64),
            )
        return ids

    def windows_of(self, other: Grid) -> list[Window]:
        """Where another grid lies in this one's rows and columns; nowhere unless they line up.

        In degrees it may also lie 360 to the east or west.
        """
        corners = other.coordinates(np.array([0, other.rows]), np.array([0, other.columns]))
        geographic = crs.is_geographic(self.crs)
        if not (geographic and abs(corners[:, 0]).max() > 180):
            # Two spellings of one CRS move no point.
            moved = crs.transform(corners, other.crs, self.crs) - corners
            if not (np.abs(moved) <= SLACK * self.cell_width).all():
                return []
        windows = []
        for turn in (0, 360, -360) if geographic else (0,):
            rows, columns = self.positions(corners + np.array([turn, 0]))
            window = other.window.moved(round(rows[0]), round(columns[0]))
            shared = (window & self.window).shape[1]
            errors = np.array([rows[0], columns[0], rows[1], columns[1]]) - window
            if np.abs(errors).max() > SLACK:
                if shared > 1:
                    return []
            elif shared or not turn:
                windows.append(window)
            if not turn and shared >= self.columns:
                break
        return windows
