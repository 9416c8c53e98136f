"""The files behind layers."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from osgeo import gdal
from qgis.core import QgsDataSourceUri, QgsMapLayer, QgsProviderRegistry, QgsVectorLayer

from ..core.errors import NicheCheckError
from .gdal_errors import checked
from .output.formats import parts_of


class Source(NamedTuple):
    """A file or a database that is read, and the one table in it if the rest is not."""

    place: str
    table: str = ""


def file_of(layer: QgsMapLayer) -> str:
    """The file behind a layer, or an empty text."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return str(parts.get("path") or "")


def open_raster(source: str) -> gdal.Dataset:
    """A dataset of our own, since GDAL's may not be shared between threads."""
    with checked(f"open the raster '{source}'"):
        return gdal.Open(source)


def table_in(uri: QgsDataSourceUri) -> Source:
    """The database and the table that a connection text names."""
    schema = "" if uri.schema() in ("", "public") else f"{uri.schema()}."
    return Source(uri.database() or uri.service(), schema + uri.table())


def layer_sources(layer: QgsMapLayer, *, raster: bool) -> list[Source]:
    """Everything that a layer is read from. Only the project's thread may ask."""
    if layer.providerType() in ("spatialite", "postgres"):
        found = [table_in(QgsDataSourceUri(layer.source()))]
    else:
        parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        table = parts.get("layerName") or int(parts.get("layerId") or 0)
        found = file_sources(file_of(layer), raster=raster, table=table)
    for join in layer.vectorJoins() if isinstance(layer, QgsVectorLayer) else ():
        if join.joinLayer():
            found += layer_sources(join.joinLayer(), raster=False)
    return found


def file_sources(name: str, *, raster: bool, table: str | int = 0) -> list[Source]:
    """Every file that a dataset is read from: its parts, and a VRT's sources at any depth."""
    path = Path(name)
    if not path.name:
        return []
    if raster:
        return [Source(_on_disk(file)) for file in _raster_files(name)]
    if path.suffix.lower() in (".gpkg", ".sqlite"):
        return [Source(name, _table_name(name, table))]
    files = [name] + [str(part) for part in parts_of(path) if os.path.exists(part)]
    if os.path.isdir(path) or path.suffix.lower() == ".vrt":
        files += _listing(name, gdal.OF_VECTOR)[1]
    return [Source(_on_disk(file)) for file in files]


def _raster_files(name: str) -> set[str]:
    files, waiting, opened = {name}, [name], set()
    while waiting:
        current = waiting.pop()
        if Path(current).resolve() not in opened:
            opened.add(Path(current).resolve())
            driver, listed = _listing(current, gdal.OF_RASTER)
            files.update(listed)
            if driver == "VRT":
                waiting += listed
    return files


def _listing(name: str, kind: int) -> tuple[str, list[str]]:
    """A dataset's driver and files. Whatever reads it later reports one that does not open."""
    with suppress(NicheCheckError), checked(f"open '{name}'"):
        dataset = gdal.OpenEx(name, kind | gdal.OF_VERBOSE_ERROR)
        return dataset.GetDriver().ShortName, dataset.GetFileList() or []
    return "", []


def _table_name(name: str, table: str | int) -> str:
    if isinstance(table, str):
        return table
    with suppress(NicheCheckError), checked(f"open '{name}'"):
        dataset = gdal.OpenEx(name, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        if table < dataset.GetLayerCount():
            return str(dataset.GetLayer(table).GetName())
    return ""


def _on_disk(name: str) -> str:
    """The archive, for a file inside one."""
    path = Path(re.sub(r"^(/vsi(zip|gzip|tar)/)+|[{}]", "", name) if "/vsi" in name else name)
    return str(
        next((candidate for candidate in (path, *path.parents) if os.path.isfile(candidate)), path)
    )
