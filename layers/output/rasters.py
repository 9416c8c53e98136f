"""Writing rasters block by block, as tiled, compressed GeoTIFFs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

import numpy as np
from osgeo import gdal, gdal_array

from ...core.arrays import Flags, Ints, Numbers
from ..crs import is_geographic
from ..gdal_errors import checked
from ..grid import Grid, Window
from ..rasters.stack import TILE
from .styles import Ramp

NODATA = {"float32": float("nan"), "uint8": 255, "int32": -1}
DEFLATE = ("COMPRESS=DEFLATE", "ZLEVEL=1")
ZSTD = ("COMPRESS=ZSTD", "ZSTD_LEVEL=1")
"""As small and four times as fast, but some programs that are not built on GDAL cannot read it."""
CACHE_BYTES = 200_000_000


def bands_at_once(extent: Window, files: int) -> int:
    """How many bands of so many files one pass can write, with a row of their tiles in memory."""
    return int(np.clip(CACHE_BYTES // (4 * TILE * max(extent.shape[1], 2000) * files), 1, None))


class RasterWriter:
    """A GeoTIFF that covers a window of a grid. Use it as a context manager."""

    def __init__(
        self,
        path: Path,
        grid: Grid,
        extent: Window,
        bands: Sequence[str],
        kind: str = "float32",
        classes: Ramp = (),
        metadata: dict[str, str] | None = None,
        compression: Sequence[str] = DEFLATE,
    ) -> None:
        self._extent, self._kind = extent, kind
        self._doing = f"write '{path.name}'"
        cropped = grid.crop(extent)
        options = ["TILED=YES", *compression, "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
        code = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(kind))
        with checked(self._doing):
            driver = gdal.GetDriverByName("GTiff")
            self._dataset = driver.Create(
                str(path), cropped.columns, cropped.rows, len(bands), code, options
            )
            self._dataset.SetGeoTransform(cropped.geotransform)
            self._dataset.SetProjection(cropped.crs)
            self._dataset.SetMetadata(metadata or {})
            for number, name in enumerate(bands, 1):
                band = self._dataset.GetRasterBand(number)
                band.SetDescription(name)
                band.SetNoDataValue(NODATA[kind])
                if classes:
                    labels = {int(code): label for code, _, label in classes}
                    band.SetCategoryNames([labels.get(code, "") for code in range(max(labels) + 1)])

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        """Finish the file, unless that is done."""
        with checked(self._doing):
            try:
                if self._dataset is not None:
                    self._dataset.FlushCache()
            finally:
                self._dataset = None

    def write(self, window: Window, valid: Flags, values: Numbers, band: int = 0) -> None:
        """Write the values of a window's valid cells, and NoData in its other cells."""
        full = np.full(window.shape, NODATA[self._kind], self._kind)
        full[valid] = values
        rows, columns = window.within(self._extent)
        with checked(self._doing):
            raster = self._dataset.GetRasterBand(band + 1)
            raster.WriteArray(full, columns.start, rows.start)
            # Finished tiles leave memory at once. Unfinished ones would be compressed twice.
            if rows.stop % TILE == 0 or window.bottom == self._extent.bottom:
                raster.FlushCache()

    def name_classes(self, band: int, labels: Sequence[tuple[int, str]]) -> None:
        """Write an attribute table, which unlike category names takes negative and large codes."""
        table = gdal.RasterAttributeTable()
        table.CreateColumn("value", gdal.GFT_Integer, gdal.GFU_MinMax)
        table.CreateColumn("name", gdal.GFT_String, gdal.GFU_Name)
        table.SetRowCount(len(labels))
        for row, (code, name) in enumerate(labels):
            table.SetValueAsInt(row, 0, code)
            table.SetValueAsString(row, 1, name)
        with checked(self._doing):
            self._dataset.GetRasterBand(band + 1).SetDefaultRAT(table)

    def write_mask(self, window: Window, mask: Flags) -> None:
        """Write 1 and 0 in every cell of a window."""
        self.write(window, np.ones(window.shape, bool), mask.ravel())


class Preview:
    """A raster thinned to the size of a figure, gathered as its blocks go by."""

    def __init__(self, grid: Grid, extent: Window, side: int = 700) -> None:
        self._whole, self._extent = grid, extent
        self._step = -(-max(extent.shape) // side)
        self.bounds, self.is_geographic = grid.crop(extent).bounds, is_geographic(grid.crs)
        self.image = np.full(
            [-(-length // self._step) for length in extent.shape], np.nan, np.float32
        )

    def write(self, window: Window, valid: Flags, values: Numbers) -> None:
        """As `RasterWriter.write`."""
        full = np.full(window.shape, np.nan, np.float32)
        full[valid] = values
        top, left = (part.start for part in window.within(self._extent))
        thinned = full[-top % self._step :: self._step, -left % self._step :: self._step]
        top, left = -(-top // self._step), -(-left // self._step)
        self.image[top : top + thinned.shape[0], left : left + thinned.shape[1]] = thinned

    def mark(self, ids: Ints, value: float) -> None:
        """Give a value to the pixels that hold these cells of the whole grid."""
        rows, columns = self._whole.rows_and_columns(ids)
        top, left = self._extent[:2]
        self.image[(rows - top) // self._step, (columns - left) // self._step] = value
