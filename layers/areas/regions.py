"""Parts of a grid: the cells in polygons, and the cells within a ground distance of points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from osgeo import gdal, ogr

from ...core.arrays import Flags, Floats, Ints
from ...core.sampling.geography import chord_km, earth_centred
from ..gdal_errors import checked
from ..grid import OFF_GRID, Grid, Window

NOWHERE = Window(0, 0, 0, 0)
PATCH = 8
"""Cells on the side of a patch that is accepted or rejected whole."""


class Region(Protocol):
    """Some cells of one grid."""

    window: Window
    """No cell outside it belongs to the region."""

    def mask(self, window: Window) -> Flags:
        """Which cells of a window belong to the region."""


class Polygons:
    """The cells whose centres lie in polygons, which are given in the grid's CRS."""

    def __init__(self, polygons: Sequence[ogr.Geometry], grid: Grid) -> None:
        self._grid = grid
        with checked("store the polygons"):
            self._store = ogr.GetDriverByName("Memory").CreateDataSource("")
            self._layer = self._store.CreateLayer("polygons")
            for polygon in polygons:
                feature = ogr.Feature(self._layer.GetLayerDefn())
                feature.SetGeometry(polygon)
                self._layer.CreateFeature(feature)
        self.window = NOWHERE
        if polygons:
            west, east, south, north = self._layer.GetExtent()
            rows, columns = grid.positions(np.array([[west, north], [east, south]]))
            first, last = (math.floor(rows[0]), math.floor(columns[0])), (rows[1], columns[1])
            self.window = grid.window & Window(*first, *map(math.ceil, last))

    def mask(self, window: Window) -> Flags:
        part = self._grid.crop(window)
        with checked("rasterise the polygons"):
            raster = gdal.GetDriverByName("MEM").Create("", part.columns, part.rows)
            raster.SetGeoTransform(part.geotransform)
            self._layer.SetSpatialFilterRect(*part.bounds)
            gdal.RasterizeLayer(raster, [1], self._layer, burn_values=[1])
            return np.asarray(raster.GetRasterBand(1).ReadAsArray() > 0)


class Buffer:
    """The cells that hold one of the points, or are centred within a ground distance of one."""

    def __init__(self, points: Floats, km: float, grid: Grid) -> None:
        from scipy.spatial import cKDTree

        self._grid, self._reach = grid, chord_km(km)
        ids = np.unique(grid.locate(points))
        self._rows, self._columns = grid.rows_and_columns(ids[ids != OFF_GRID])
        positions = earth_centred(grid.to_degrees(points))
        self._tree = cKDTree(positions[np.isfinite(positions).all(axis=1)], balanced_tree=False)

        step = max(PATCH, max(grid.rows, grid.columns) // 128)
        rows, columns = np.nonzero(self._patches(grid.window, step)[1])
        self.window = NOWHERE
        if len(rows):
            corners = np.array([rows.min(), columns.min(), rows.max() + 1, columns.max() + 1])
            self.window = grid.window & Window(*(corners * step).tolist())

    def mask(self, window: Window) -> Flags:
        rows, columns = window.shape
        mask, possible = (
            patches.repeat(PATCH, 0).repeat(PATCH, 1)[:rows, :columns]
            for patches in self._patches(window, PATCH)
        )
        row, column = np.nonzero(possible & ~mask)
        centres = self._positions(row + window.top + 0.5, column + window.left + 0.5)
        mask[row, column] = self._distances(centres, self._reach) <= self._reach

        first, last = self._rows.searchsorted([window.top, window.bottom])
        down, east = self._rows[first:last] - window.top, self._columns[first:last] - window.left
        held = (east >= 0) & (east < columns)
        mask[down[held], east[held]] = True
        return mask

    def _patches(self, window: Window, step: int) -> tuple[Flags, Flags]:
        """Which square patches lie wholly within reach, and which may lie partly within it."""
        rows = np.append(np.arange(window.top, window.bottom, step), window.bottom)
        columns = np.append(np.arange(window.left, window.right, step), window.right)
        lattice = self._positions(rows[:, None], columns)
        corners = np.array([lattice[:-1, :-1], lattice[1:, :-1], lattice[:-1, 1:], lattice[1:, 1:]])
        centres = corners.mean(axis=0)
        radii = 1.2 * np.linalg.norm(corners - centres, axis=-1).max(axis=0)
        distances = self._distances(centres, self._reach + np.nan_to_num(radii).max())
        # A patch that the projection cannot place has a radius of NaN and stays undecided.
        return distances + radii <= self._reach, ~(distances - radii > self._reach)

    def _positions(self, rows: Floats | Ints, columns: Floats | Ints) -> Floats:
        return earth_centred(self._grid.to_degrees(self._grid.coordinates(rows, columns)))

    def _distances(self, positions: Floats, most: float) -> Floats:
        known = np.nan_to_num(positions, nan=1e9)
        return np.asarray(self._tree.query(known, distance_upper_bound=most * (1 + 1e-9))[0])


def both(first: Region | None, second: Region | None) -> Region | None:
    """The cells in both regions. None stands for every cell."""
    return _Both(first, second) if first and second else first or second


class _Both:
    def __init__(self, first: Region, second: Region) -> None:
        self._first, self._second = first, second
        self.window = first.window & second.window

    def mask(self, window: Window) -> Flags:
        return self._first.mask(window) & self._second.mask(window)
