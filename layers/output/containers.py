"""Files that hold several tables, such as GeoPackages and workbooks."""

from __future__ import annotations

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from osgeo import gdal, ogr

from ...core.errors import NicheCheckError
from ..gdal_errors import checked
from .formats import DATABASES, FORMATS

HOUSEKEEPING = re.compile(
    r"(gpkg|gpkgext|rtree|sqlite)_|(geometry_columns|spatial_ref_sys|ogr_empty_table)$",
    re.IGNORECASE,
)
STYLES, OUR_STYLE = "layer_styles", "Written by NicheCheck"
SHEET_NAME_LENGTH = 31


def other_tables(path: Path) -> list[str]:
    """What a file holds besides the one table, named after the file, that we would write there."""
    known = FORMATS.get(path.suffix.lower())
    if not (known and known.several and path.is_file() and gdal.IdentifyDriver(str(path))):
        return []
    names, rasters = database_tables(path) if known.driver in DATABASES else (_layers(path), [])
    stems = _laundered(path.stem), _laundered(path.name.partition(".")[0])
    ours = [name for name in names if _laundered(name) in stems and name not in rasters][:1]
    return [name for name in names if name not in ours]


def embed_style(path: Path, style: str) -> None:
    """Store a QML style in a GeoPackage of one layer, where QGIS looks before any sidecar."""
    with checked(f"write the style of '{path.name}'"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
        layer = dataset.GetLayer(0)
        row = {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer.GetName(),
            "f_geometry_column": layer.GetGeometryColumn(),
            "styleName": layer.GetName(),
            "styleQML": style,
            "styleSLD": "",
            "useAsDefault": 1,
            "description": OUR_STYLE,
            "owner": "",
            "ui": "",
            "update_time": "",
        }
        table = dataset.CreateLayer(STYLES, geom_type=ogr.wkbNone, options=["FID=id"])
        for name, value in row.items():
            table.CreateField(ogr.FieldDefn(name, ogr.OFTInteger if value == 1 else ogr.OFTString))
        feature = ogr.Feature(table.GetLayerDefn())
        for name, value in row.items():
            feature.SetField(name, value)
        table.CreateFeature(feature)
        del feature, table, layer, dataset


def _layers(path: Path) -> list[str]:
    with checked(f"see what '{path}' holds, which would be replaced"):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        return [dataset.GetLayer(n).GetName() for n in range(dataset.GetLayerCount())]


def database_tables(path: Path) -> tuple[list[str], list[str]]:
    """All tables, and the rasters among them. GDAL would list only the vector layers."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:

            def column(query: str) -> list[str]:
                return [row[0] for row in database.execute(query)]

            names = column("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
            if STYLES in names and column("SELECT description FROM layer_styles") == [OUR_STYLE]:
                names.remove(STYLES)
            tiled = "gpkg_tile_matrix" in names
            rasters = column("SELECT table_name FROM gpkg_tile_matrix") if tiled else []
    except sqlite3.Error as error:
        raise NicheCheckError(
            f"Could not see what '{path}' holds: {error}. Choose another file."
        ) from error
    return [name for name in names if not HOUSEKEEPING.match(name)], rasters


def _laundered(name: str) -> str:
    """Drivers change the case and the punctuation of a table's name, or cut it short."""
    return re.sub(r"[\W_]", "", name[:SHEET_NAME_LENGTH].casefold())
