"""The bands of raster layers: their names, their grids, and what counts as missing in them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np
from osgeo import gdal, gdal_array

from ...core.errors import NicheCheckError
from ..gdal_errors import checked
from ..grid import Grid
from .files import check_whole, open_source
from .labels import Labels, read_labels
from .missing import NoData, Ranges

_PLACEHOLDER = re.compile(
    r"(?:band|layer|lyr)[ _.]?\d*|variable|data|z|__xarray_dataarray_variable__|", re.IGNORECASE
)
_VARIABLE = re.compile(r'(?:netcdf|hdf5):"?(.+?)"?:([^:"]+)', re.IGNORECASE)
_NOT_A_MAP = re.compile(r"(?:_bnds|_bounds|:(?:nav_)?(?:lat|lon|latitude|longitude))$")


@dataclass(frozen=True)
class Raster:
    """What a project says about a raster layer, as plain values that any thread may use."""

    source: str
    name: str = ""
    crs: str | None = None
    """WKT. None leaves it to the file."""
    marked: Mapping[int, Ranges] = field(default_factory=dict)
    """By band number, the values that the user marked as NoData."""
    ignored_tags: frozenset[int] = frozenset()
    """The bands whose own NoData value the user turned off."""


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
    nodata: NoData
    masked: bool
    alpha: int
    """The number of the file's alpha band, or 0."""
    labels: Labels
    categorical: bool = False
    recoding: tuple[tuple[int, int], ...] = ()
    """(stored code, code to read it as), ascending."""
    position: int = field(default=0, compare=False)
    """Its place among the bands as the user listed them."""


def read_bands(continuous: Sequence[Raster], categorical: Sequence[Raster] = ()) -> list[Band]:
    """Every band of the layers, the continuous ones first. A layer in both lists is categorical."""
    classed = {layer.source for layer in categorical}
    layers = [layer for layer in continuous if layer.source not in classed] + list(categorical)
    found = [
        (replace(band, categorical=layer.source in classed), _given_name(layer) or _stem(layer))
        for layer in layers
        for band in _bands_of(layer)
    ]
    uses = Counter(band.name for band, _ in found)
    return [
        replace(
            band,
            name=f"{band.name} ({owner})"
            if uses[band.name] > 1 and owner not in band.name
            else band.name,
            position=position,
        )
        for position, (band, owner) in enumerate(found)
    ]


def folder_and_name(layer: Raster) -> tuple[PurePath, str]:
    """Where a layer's file lies, and what the user calls the layer."""
    return _path(layer).parent, _given_name(layer) or _stem(layer)


def _path(layer: Raster) -> PurePath:
    source = layer.source.partition("|option:")[0]
    variable = _VARIABLE.fullmatch(source)
    return PurePath(variable[1] if variable else source)


def _stem(layer: Raster) -> str:
    return _path(layer).stem or layer.source


def _given_name(layer: Raster) -> str:
    """The layer's name, unless QGIS made it up."""
    path = _path(layer)
    made_up = ("OUTPUT", path.name.partition(".")[0], path.stem, path.name, layer.source)
    return "" if layer.name in made_up or layer.name.startswith(f"{path.stem} — ") else layer.name


def _bands_of(layer: Raster) -> list[Band]:
    dataset = open_source(layer.source)
    if not dataset.RasterCount:
        return _variables_of(layer, dataset)
    check_whole(dataset)
    name = _given_name(layer) or _variable_name(layer, dataset) or _stem(layer)
    grid, north_up = _grid_of(dataset, layer.crs, name)
    rasters = {
        number + 1: dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)
    }
    alpha = next((number for number, band in rasters.items() if number > 1 and _is_alpha(band)), 0)
    rasters.pop(alpha, None)
    bands = []
    for number, band in rasters.items():
        with checked(f"read '{name}'"):
            labels, flags = read_labels(band), band.GetMaskFlags()
        nodata = NoData.of(
            np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType)),
            band.GetNoDataValue(),
            number not in layer.ignored_tags,
            [*layer.marked.get(number, ()), *_missing_values(band)],
            dict(labels),
        )
        bands.append(
            Band(
                _band_name(band.GetDescription().strip(), name, number, len(rasters)),
                layer.source,
                number,
                grid,
                north_up,
                band.GetScale() or 1.0,
                band.GetOffset() or 0.0,
                nodata,
                flags != gdal.GMF_NODATA and not flags & (gdal.GMF_ALL_VALID | gdal.GMF_ALPHA),
                alpha,
                labels,
            )
        )
    return bands


def _missing_values(band: gdal.Band) -> Ranges:
    """netCDF's missing_value, which GDAL passes over if there is a _FillValue as well."""
    texts = re.findall(r"-?\d[\d.]*(?:e[-+]?\d+)?", band.GetMetadataItem("missing_value") or "")
    if band.GetMetadataItem("_FillValue") in (None, *texts):
        return []
    return [(float(text), float(text)) for text in texts]


def _variables_of(layer: Raster, dataset: gdal.Dataset) -> list[Band]:
    """The maps in a file of several variables, without its bounds and other tables."""
    _, separator, options = layer.source.partition("|option:")
    sources = [
        source + separator + options
        for source, _ in dataset.GetSubDatasets()
        if not _NOT_A_MAP.search(source)
    ]
    maps = [
        source for source in sources if open_source(source).GetGeoTransform(can_return_null=True)
    ]
    if not maps:
        raise NicheCheckError(
            f"'{_stem(layer)}' has no variable on a regular grid. Run 'Warp (reproject)' on it."
        )
    return [band for source in maps for band in _bands_of(Raster(source, crs=layer.crs or None))]


def _variable_name(layer: Raster, dataset: gdal.Dataset) -> str:
    """The name of a variable within a file, unless it is a program's default."""
    if dataset.GetDriver().ShortName == "netCDF":
        name = dataset.GetRasterBand(1).GetMetadataItem("NETCDF_VARNAME") or ""
    else:
        name = layer.source.rpartition('":')[2] if '":' in layer.source else ""
    is_only_one = not _VARIABLE.match(layer.source)
    return "" if is_only_one and _PLACEHOLDER.fullmatch(name) else str(name)


def _band_name(description: str, layer: str, number: int, count: int) -> str:
    if count == 1:
        return layer if _PLACEHOLDER.fullmatch(description) else description
    # Some of WorldClim's futures have bands wc2_1 to wc2_19, and only the file names the variable.
    if cut_off := re.fullmatch(r"wc2(_\d+)", description):
        return layer + cut_off[1]
    if not description and count == 19 and re.match(r"wc2\.1_.+_bioc_", layer):
        return f"{layer}_{number}"
    return description or f"{layer} band {number}"


def _is_alpha(band: gdal.Band) -> bool:
    """GeoTIFF calls the last of four Byte bands alpha by default, so a named band is data."""
    name = band.GetDescription().strip().casefold()
    unnamed = _PLACEHOLDER.fullmatch(name) or "alpha" in name or "mask" in name
    return bool(band.GetColorInterpretation() == gdal.GCI_AlphaBand and unnamed)


def _grid_of(dataset: gdal.Dataset, wkt: str | None, name: str) -> tuple[Grid, bool]:
    transform = dataset.GetGeoTransform(can_return_null=True)
    if transform is None:
        raise NicheCheckError(f"Layer '{name}' has no position on the map. Georeference it first.")
    west, width, turn_x, north, turn_y, height = transform
    rows, columns = dataset.RasterYSize, dataset.RasterXSize
    if turn_x or turn_y or width < 0:
        raise NicheCheckError(f"Layer '{name}' is rotated. Run 'Warp (reproject)' on it first.")
    if wkt is None:
        reference = dataset.GetSpatialRef()
        wkt = reference.ExportToWkt(["FORMAT=WKT2_2018"]) if reference else ""
    grid = Grid(west, north + max(height, 0) * rows, width, abs(height), rows, columns, wkt)
    return grid, height < 0
