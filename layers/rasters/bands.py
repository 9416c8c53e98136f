"""The bands of raster layers: their names, their grids, and what counts as missing in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array
from qgis.core import QgsRasterLayer, QgsRasterRange

from ...core.arrays import Flags, Floats
from ...core.errors import NicheCheckError
from .. import crs
from ..grid import Grid
from ..sources import file_of, open_raster

UNTAGGED_NODATA = -9999
HUGE = 3e38


@dataclass(frozen=True)
class Band:
    """One predictor on disk."""

    name: str
    source: str
    number: int
    grid: Grid
    north_up: bool
    scale: float
    offset: float
    nodata: tuple[tuple[float, float], ...]
    """Closed ranges of stored values."""
    masked: bool
    categorical: bool = False

    def missing(self, stored: Floats) -> Flags:
        """Which stored values stand for no data, with or without a tag that says so."""
        missing = (
            ~(np.abs(stored) < HUGE) if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        )
        for low, high in self.nodata:
            missing |= stored == low if low == high else (stored >= low) & (stored <= high)
        return missing


def read_bands(
    continuous: Sequence[QgsRasterLayer], categorical: Sequence[QgsRasterLayer] = ()
) -> list[Band]:
    """Every band of the layers, the continuous ones first. A layer in both lists is categorical."""
    classed = {layer.source() for layer in categorical}
    layers = [layer for layer in continuous if layer.source() not in classed] + list(categorical)
    found = [
        (replace(band, categorical=layer.source() in classed), _layer_name(layer))
        for layer in layers
        for band in _bands_of(layer)
    ]
    uses = Counter(band.name for band, _ in found)
    return [
        replace(band, name=f"{band.name} ({owner})")
        if uses[band.name] > 1 and owner not in band.name
        else band
        for band, owner in found
    ]


def distinct_names(bands: Sequence[Band]) -> list[str]:
    """The bands' names, numbered where they are still alike."""
    names: list[str] = []
    for band in bands:
        name, copy = band.name, 1
        while name in names:
            copy += 1
            name = f"{band.name} ({copy})"
        names.append(name)
    return names


def _layer_name(layer: QgsRasterLayer) -> str:
    path = PurePath(file_of(layer))
    made_up = layer.name() in ("", "OUTPUT", path.name.partition(".")[0])
    variable = layer.source().rpartition('":')[2] if '":' in layer.source() else ""
    return (variable or path.stem or layer.source()) if made_up else str(layer.name())


def _bands_of(layer: QgsRasterLayer) -> list[Band]:
    name = _layer_name(layer)
    if layer.providerType() != "gdal":
        raise NicheCheckError(f"Layer '{name}' is not a raster file. Export it as a GeoTIFF first.")
    dataset = open_raster(layer.source())
    if not dataset.RasterCount:
        variables = [QgsRasterLayer(source) for source, _ in dataset.GetSubDatasets()]
        return [band for variable in variables for band in _bands_of(variable)]

    grid, north_up = _grid_of(dataset, crs.wkt_of(layer.crs()), name)
    provider, bands = layer.dataProvider(), []
    for number in range(1, dataset.RasterCount + 1):
        band = dataset.GetRasterBand(number)
        if band.GetColorInterpretation() == gdal.GCI_AlphaBand:
            continue
        kind = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType))
        values = [UNTAGGED_NODATA] + [-32768] * (kind == np.int16)
        if band.GetNoDataValue() is not None and provider.useSourceNoDataValue(number):
            values.append(band.GetNoDataValue())
        ranges = [(value, value) for value in set(values) if abs(value) < HUGE]
        ranges += map(_closed, provider.userNoDataValues(number))
        with np.errstate(over="ignore"):
            stored = np.array(ranges, kind if kind.kind == "f" else float).tolist()
        numbered = f"{name} band {number}" if dataset.RasterCount > 1 else name
        bands.append(
            Band(
                band.GetDescription().strip() or numbered,
                layer.source(),
                number,
                grid,
                north_up,
                band.GetScale() or 1.0,
                band.GetOffset() or 0.0,
                tuple(map(tuple, stored)),
                bool(band.GetMaskFlags() & gdal.GMF_PER_DATASET),
            )
        )
    return bands


def _closed(span: QgsRasterRange) -> tuple[Any, Any]:
    return np.nan_to_num(span.min(), nan=-np.inf), np.nan_to_num(span.max(), nan=np.inf)


def _grid_of(dataset: gdal.Dataset, wkt: str, name: str) -> tuple[Grid, bool]:
    transform = dataset.GetGeoTransform(can_return_null=True)
    if transform is None:
        raise NicheCheckError(f"Layer '{name}' has no position on the map. Georeference it first.")
    west, width, turn_x, north, turn_y, height = transform
    rows, columns = dataset.RasterYSize, dataset.RasterXSize
    if turn_x or turn_y or width < 0:
        raise NicheCheckError(f"Layer '{name}' is rotated. Run 'Warp (reproject)' on it first.")
    grid = Grid(west, north + max(height, 0) * rows, width, abs(height), rows, columns, wkt)
    return grid, height < 0
