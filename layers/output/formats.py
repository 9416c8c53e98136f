"""The file formats that tables are written in, and the files that make up a dataset."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

TABLE, POINTS, SHAPES = "a table with no geometry", "a point layer", "a layer of lines or polygons"


@dataclass(frozen=True)
class Format:
    """A GDAL driver, and which of TABLE, POINTS and SHAPES it holds without loss."""

    driver: str
    holds: tuple[str, ...] = (TABLE, POINTS, SHAPES)
    parts: tuple[str, ...] = ()
    """The suffixes of the other files of one dataset."""
    several: bool = False
    """Whether one file can hold several tables."""


SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx")
FORMATS = {
    ".gpkg": Format("GPKG", several=True),
    ".csv": Format("CSV"),
    ".tsv": Format("CSV"),
    ".shp": Format("ESRI Shapefile", (POINTS, SHAPES), SHAPEFILE_PARTS),
    ".geojson": Format("GeoJSON"),
    ".json": Format("GeoJSON"),
    ".xlsx": Format("XLSX", (TABLE, POINTS), several=True),
    ".ods": Format("ODS", (TABLE, POINTS), several=True),
    ".sqlite": Format("SQLite", several=True),
    ".fgb": Format("FlatGeobuf", (POINTS, SHAPES)),
    ".gml": Format("GML", parts=(".xsd", ".gfs"), several=True),
    ".kml": Format("LIBKML", several=True),
    ".tab": Format("MapInfo File", parts=(".dat", ".map", ".id", ".ind")),
}
DATABASES = ("GPKG", "SQLite")
RASTER_SUFFIXES = (".tif", ".tiff")
SIDECARS = (".aux.xml", ".ovr", ".msk", ".msk.ovr", ".vat.dbf", "-wal", "-shm", "-journal")
"""What GDAL and SQLite add to a file's whole name, and read as part of that file."""


def suffixes_for(content: str) -> list[str]:
    """The suffixes of the formats that hold TABLE, POINTS or SHAPES."""
    return [suffix for suffix, known in FORMATS.items() if content in known.holds]


def parts_of(path: Path) -> list[Path]:
    """A file, and every file that would be read as part of it if it existed."""
    known = FORMATS.get(path.suffix.lower())
    endings = [(path.name, ending) for ending in SIDECARS]
    endings += [(path.stem, suffix) for suffix in (known.parts if known else ())]
    names = [start + cased for start, ending in endings for cased in (ending, ending.upper())]
    return [path, *map(path.with_name, names)]
