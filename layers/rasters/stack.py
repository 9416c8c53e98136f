"""Bands on one grid, read block by block so that memory does not grow with the area."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal

from ...core import limits
from ...core.arrays import Flags, Floats, Ints
from ...core.errors import NicheCheckError
from ...core.parallel.tasks import Progress
from ..areas.regions import Region
from ..gdal_errors import checked
from ..grid import Grid, Window
from ..sources import open_raster
from .alignment import misaligned
from .bands import Band, distinct_names

TILE = 256
BLOCK_VALUES = 2_500_000
BLOCK_CELLS = 500_000
LARGEST_CODE = 2**24


@dataclass(frozen=True)
class Block:
    """A window of a stack."""

    grid: Grid
    window: Window
    inside: Flags
    """(rows, columns) cells in the region"""
    valid: Flags
    """(rows, columns) cells in the region that have data in every band"""
    values: Floats
    """(bands, valid cells)"""
    with_data: Ints
    """For each band, how many cells of the region have data."""

    @property
    def ids(self) -> Ints:
        """The valid cells' ids, ascending."""
        rows, columns = self.window.shape
        every = self.grid.ids(np.arange(rows)[:, None] + self.window.top, np.arange(columns))
        return every[self.valid] + self.window.left


class _Source:
    """One file's place on the grid."""

    def __init__(self, band: Band, grid: Grid, warp: bool) -> None:
        self._original = self._dataset = open_raster(band.source)
        window = grid.window_of(band.grid)
        if window is None and not warp:
            raise misaligned(band, grid)
        self._resampled = window is None or not band.north_up
        if self._resampled:
            # Nearest neighbour invents no values, and lets untagged NoData through as it is.
            with checked(f"resample '{band.name}'"):
                self._dataset = gdal.Warp(
                    "",
                    self._original,
                    format="VRT",
                    srcSRS=band.grid.crs or grid.crs or None,
                    dstSRS=grid.crs or None,
                    outputBounds=grid.bounds,
                    width=grid.columns,
                    height=grid.rows,
                    outputType=gdal.GDT_Float64,
                    dstNodata=np.nan,
                    errorThreshold=0,
                )
        self._window = grid.window if self._resampled or window is None else window
        self.block_columns, self.block_rows = self._dataset.GetRasterBand(1).GetBlockSize()
        self.striped = self.block_columns >= self._dataset.RasterXSize

    def read(self, band: Band, window: Window, out: Floats) -> Flags:
        """Fill `out` with the band's values, and say which cells have data."""
        has_data = np.zeros(window.shape, bool)
        part = window & self._window
        if part.size:
            rows, columns = part.within(self._window)
            where = (columns.start, rows.start, *part.shape[::-1])
            with checked(f"read '{band.name}'"):
                raster = self._dataset.GetRasterBand(band.number)
                stored = raster.ReadAsArray(*where)
                present = ~band.missing(stored)
                if band.masked and not self._resampled:
                    present &= raster.GetMaskBand().ReadAsArray(*where) > 0
            has_data[part.within(window)], out[part.within(window)] = present, stored
        if (band.scale, band.offset) != (1, 0):
            np.multiply(out, band.scale, out=out, where=has_data)
            np.add(out, band.offset, out=out, where=has_data)
        return has_data

    def release(self, window: Window) -> None:
        """Drop GDAL's cached blocks once a row of them is done. It would keep gigabytes."""
        top, bottom = window.top - self._window.top, window.bottom - self._window.top
        if top // self.block_rows != bottom // self.block_rows:
            self._dataset.FlushCache()
            self._original.FlushCache()


class Stack:
    """Bands on a grid. Use it from one thread."""

    def __init__(self, bands: Sequence[Band], grid: Grid, warp: bool = False) -> None:
        limits.PREDICTORS.check(len(bands))
        self.bands, self.grid = list(bands), grid
        self.names = distinct_names(bands)
        self.categorical = [index for index, band in enumerate(bands) if band.categorical]
        by_source = {band.source: band for band in bands}
        self._sources = {source: _Source(band, grid, warp) for source, band in by_source.items()}

    def extent(self, region: Region | None) -> Window:
        """The window that holds the region."""
        return self.grid.window & region.window if region else self.grid.window

    def blocks(self, region: Region | None, progress: Progress) -> Iterator[Block]:
        """Read the region's extent, from the north."""
        windows = self._windows(self.extent(region))
        for done, window in enumerate(windows):
            progress(done / len(windows))
            yield self.read(window, region)
        progress(1)

    def read(self, window: Window, region: Region | None = None) -> Block:
        """Read one window."""
        inside = region.mask(window) if region else np.ones(window.shape, bool)
        valid = inside.copy()
        with_data = np.zeros(len(self.bands), int)
        values: Floats = np.empty((len(self.bands), *window.shape))
        for index, band in enumerate(self.bands if inside.any() else []):
            has_data = self._sources[band.source].read(band, window, values[index])
            with_data[index] = np.count_nonzero(has_data & inside)
            valid &= has_data
        for source in self._sources.values():
            source.release(window)
        values = values.reshape(len(self.bands), -1)
        if not valid.all():
            values = values.take(np.flatnonzero(valid), axis=1)
        for index in self.categorical:
            if np.abs(values[index]).max(initial=0) > LARGEST_CODE:
                raise NicheCheckError(
                    f"Layer '{self.names[index]}' has class codes beyond {LARGEST_CODE:,}. "
                    "Number its classes from 1, and mark its NoData value."
                )
        return Block(self.grid, window, inside, valid, values, with_data)

    def check_classes(self, codes: Sequence[Floats]) -> None:
        """Raise if the categorical bands have too many codes between them."""
        counts = {self.names[index]: len(own) for index, own in zip(self.categorical, codes)}
        most = max(counts, key=counts.__getitem__, default="")
        replace(limits.CLASSES, what=f"classes, most of them in '{most}'").check(
            sum(counts.values())
        )

    def _windows(self, extent: Window) -> list[Window]:
        """Windows that follow the files' own blocks and never straddle a row of output tiles."""
        if not extent.size:
            return []
        cells = min(BLOCK_CELLS, BLOCK_VALUES // len(self.bands))
        sources = self._sources.values()
        if any(source.striped for source in sources):
            band_rows, columns = TILE, extent.shape[1]
            rows = max(1, cells // columns)
        else:
            band_rows = rows = TILE * (1 + any(source.block_rows > TILE for source in sources))
            columns = max(1, cells // rows // rows) * rows
        return [
            Window(top, left, min(top + rows, start + band_rows), left + columns) & extent
            for start in range(extent.top, extent.bottom, band_rows)
            for top in range(start, min(start + band_rows, extent.bottom), rows)
            for left in range(extent.left, extent.right, columns)
        ]
