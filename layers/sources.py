"""The files behind layers."""

from __future__ import annotations

from osgeo import gdal
from qgis.core import QgsMapLayer, QgsProviderRegistry

from .gdal_errors import checked


def file_of(layer: QgsMapLayer) -> str:
    """The file behind a layer, or an empty text."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return str(parts.get("path") or "")


def files_behind(layer: QgsMapLayer | str) -> list[str]:
    """Every file that a layer, or a path, is read from: a VRT's sources and sidecars too."""
    if not isinstance(layer, QgsMapLayer):
        return [layer]
    path = file_of(layer)
    if layer.providerType() == "gdal":
        return [path, *(open_raster(layer.source()).GetFileList() or [])]
    is_shapefile = path.lower().endswith(".shp")
    return [path] + [path[:-3] + part for part in ("dbf", "shx", "DBF", "SHX") if is_shapefile]


def open_raster(source: str) -> gdal.Dataset:
    """A dataset of our own, since GDAL's may not be shared between threads."""
    with checked(f"open the raster '{source}'"):
        return gdal.Open(source)
