"""One raster file, read in the rows and columns of a grid."""

from __future__ import annotations

from functools import partial

import numpy as np
from osgeo import gdal

from ...core.arrays import Flags, Floats
from ..gdal_errors import checked
from ..grid import Grid, Window
from .alignment import misaligned
from .bands import Band
from .files import open_source
from .sampling import read_window, stored_sample


class Reader:
    """The file of a band, which serves its other bands too."""

    def __init__(self, band: Band, grid: Grid, warp: bool) -> None:
        self._band, self._grid = band, grid
        self._original = self._dataset = open_source(band.source)
        self._places = grid.windows_of(band.grid)
        if not self._places and not warp:
            raise misaligned(band, grid)
        if not self._places or not band.north_up:
            self._dataset, self._places = self._resampled(self._original), [grid.window]
        self._masks: dict[int, tuple[gdal.Dataset, gdal.Dataset]] = {}
        self.fills: dict[tuple[int, float], bool] = {}
        """By band number and value, whether a suspect that was met is a fill value."""
        self.block_columns, self.block_rows = self._dataset.GetRasterBand(1).GetBlockSize()
        self.striped = self.block_columns >= self._dataset.RasterXSize

    def read(self, band: Band, window: Window, out: Floats) -> Flags:
        """Fill `out` with the band's values, and say which cells have data."""
        has_data = np.zeros(window.shape, bool)
        for place in self._places:
            part = window & place
            if part.size:
                in_file = part.moved(-place.top, -place.left)
                with checked(f"read '{band.name}'"):
                    stored = read_window(self._dataset.GetRasterBand(band.number), in_file)
                    present = ~band.nodata.find(stored, partial(self._is_fill, band))
                    if band.alpha:
                        present &= read_window(self._dataset.GetRasterBand(band.alpha), in_file) > 0
                    if band.masked:
                        present &= read_window(self._mask(band), in_file) > 0
                has_data[part.within(window)], out[part.within(window)] = present, stored
        if (band.scale, band.offset) != (1, 0):
            np.multiply(out, band.scale, out=out, where=has_data)
            np.add(out, band.offset, out=out, where=has_data)
        if band.recoding:
            old, new = np.transpose(band.recoding)
            at = old.searchsorted(out).clip(max=len(old) - 1)
            np.copyto(out, new[at], where=old[at] == out)
        return has_data

    def release(self, window: Window) -> None:
        """Drop GDAL's cached blocks once a row of them is done. It would keep gigabytes."""
        top, bottom = window.top - self._places[0].top, window.bottom - self._places[0].top
        if top // self.block_rows != bottom // self.block_rows:
            for datasets in ((self._dataset, self._original), *self._masks.values()):
                for dataset in datasets:
                    dataset.FlushCache()

    def _is_fill(self, band: Band, value: float) -> bool:
        # One-byte class maps without names use their whole range of codes.
        if band.categorical and not band.labels and abs(value) <= 255:
            return False
        if (band.number, value) not in self.fills:
            sample = stored_sample(self._original.GetRasterBand(band.number), band.name)
            self.fills[band.number, value] = band.nodata.stands_apart(value, sample)
        return self.fills[band.number, value]

    def _mask(self, band: Band) -> gdal.Band:
        if self._dataset is self._original:
            return self._original.GetRasterBand(band.number).GetMaskBand()
        if band.number not in self._masks:
            options = f"-of VRT -b mask,{band.number} -mask none -a_nodata none"
            mask = gdal.Translate("", self._original, options=options)
            self._masks[band.number] = self._resampled(mask), mask
        return self._masks[band.number][0].GetRasterBand(1)

    def _resampled(self, dataset: gdal.Dataset) -> gdal.Dataset:
        """Nearest neighbour invents no values. Every band passes as it is stored, alpha too."""
        band, grid = self._band, self._grid
        with checked(f"resample '{band.name}'"):
            return gdal.Warp(
                "",
                dataset,
                options=["-nosrcalpha"],
                format="VRT",
                srcSRS=band.grid.crs or grid.crs or None,
                dstSRS=grid.crs or None,
                outputBounds=grid.bounds,
                width=grid.columns,
                height=grid.rows,
                outputType=gdal.GDT_Float64,
                srcNodata="None",
                dstNodata=np.nan,
                errorThreshold=0,
            )
