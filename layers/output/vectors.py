"""Writing tables and vector layers."""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt import QtCore

from ...core.errors import NicheCheckError
from ..gdal_errors import checked
from ..records.tables import text_of
from .formats import DATABASES, FORMATS

DELIMITERS = {".csv": ",", ".tsv": "\t"}
FORMULA_STARTS = frozenset("=+-@\t\r")
_NUMBER = re.compile(r"[-+][\d.,]*(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Rows:
    """A table to write. With a geometry type, each row ends with its QgsGeometry or None."""

    columns: Mapping[str, Any]
    """Each is str, int or float, or the QgsField of a layer whose cells are passed on unchanged."""
    rows: Iterable[Sequence[Any]]
    geometry: str = "NoGeometry"
    crs: str = ""

    @property
    def schema(self) -> tuple[QgsFields, Any, QgsCoordinateReferenceSystem]:
        """The fields, geometry type and CRS, as QGIS's writers take them."""
        if Qgis.QGIS_VERSION_INT >= 33800:
            types = QtCore.QMetaType.Type
            kinds = {str: types.QString, int: types.Int, float: types.Double}
        else:
            types = QtCore.QVariant
            kinds = {str: types.String, int: types.Int, float: types.Double}
        fields = QgsFields()
        for name, kind in self.columns.items():
            field = QgsField(kind) if isinstance(kind, QgsField) else QgsField(name, kinds[kind])
            field.setName(name)
            fields.append(field)
        crs = QgsCoordinateReferenceSystem.fromWkt(self.crs)
        return fields, getattr(QgsWkbTypes.Type, self.geometry), crs

    def cells(self, heartbeat: Callable[[], None]) -> Iterator[tuple[list[Any], Any]]:
        """Each row's plain Python values, with None for NaN, and its last item."""
        kinds = [kind if isinstance(kind, type) else _unchanged for kind in self.columns.values()]
        for number, row in enumerate(self.rows):
            if not number % 5000:
                heartbeat()
            yield (
                [
                    None if cell is None or cell != cell else kind(cell)
                    for kind, cell in zip(kinds, row)
                ],
                row[-1],
            )


def fill_sink(sink: QgsFeatureSink, table: Rows, heartbeat: Callable[[], None]) -> int:
    """Add the rows, and return how many there were."""
    count, feature = 0, QgsFeature(table.schema[0])
    for cells, geometry in table.cells(heartbeat):
        feature.setAttributes(cells)
        if table.geometry != "NoGeometry":
            feature.setGeometry(geometry or QgsGeometry())
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise NicheCheckError(f"Could not write a row: {sink.lastError()}")
        count += 1
    return count


def write_table(path: Path, table: Rows, heartbeat: Callable[[], None]) -> None:
    """Write a file in the format that its suffix names."""
    suffix = path.suffix.lower()
    if suffix in DELIMITERS:
        _write_text(path, table, heartbeat)
        return
    options = _options(path, path.name.partition(".")[0], table)
    if suffix == ".fgb":
        # The format has no place for a record without coordinates.
        table = replace(table, rows=(row for row in table.rows if row[-1]))
    if suffix == ".sqlite" and table.geometry == "NoGeometry":
        # A file with GDAL's tables for geometry would hide one that has none.
        options.datasourceOptions = ["METADATA=NO"]
    # QGIS and GDAL insist on their own endings.
    written = Path(f"{path}.geojson") if suffix == ".json" else path.with_suffix(suffix)
    count = _write_layer(written, table, options, heartbeat)
    if written != path:
        written.rename(path)
    # Several drivers say nothing of a full disk.
    if count and QgsVectorLayer(str(path)).featureCount() != count:
        raise NicheCheckError(f"Could not write all of '{path.name}'. Check the free disk space.")


def add_table(path: Path, name: str, table: Rows) -> str:
    """Write one table of a GeoPackage in place, and return the text that opens it."""
    options = _options(path, name, table)
    if path.exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    _write_layer(path, table, options, lambda: None)
    return f"{path}|layername={name}"


def _options(path: Path, name: str, table: Rows) -> Any:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = FORMATS[path.suffix.lower()].driver, "UTF-8"
    options.layerName = name
    if options.driverName in DATABASES:
        # A user's column may have the name of the table's own key or geometry.
        taken = {column.casefold() for column in table.columns}
        usual = {"GPKG": ("fid", "geom"), "SQLite": ("ogc_fid", "geometry")}[options.driverName]
        options.layerOptions = [
            f"{option}={_numbered(column, taken)}"
            for option, column in zip(("FID", "GEOMETRY_NAME"), usual)
            if column in taken
        ]
    return options


def _numbered(name: str, taken: set[str]) -> str:
    return next(f"{name}_{n}" for n in itertools.count(1) if f"{name}_{n}" not in taken)


def _write_layer(path: Path, table: Rows, options: Any, heartbeat: Callable[[], None]) -> int:
    with checked(f"write '{path.name}'"):
        writer = QgsVectorFileWriter.create(
            str(path), *table.schema, QgsCoordinateTransformContext(), options
        )
        try:
            if writer.hasError():
                raise NicheCheckError(f"Could not write '{path.name}': {writer.errorMessage()}")
            return fill_sink(writer, table, heartbeat)
        finally:
            del writer


def _write_text(path: Path, table: Rows, heartbeat: Callable[[], None]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=DELIMITERS[path.suffix.lower()])
        shaped = table.geometry not in ("NoGeometry", "Point")
        writer.writerow(_as_texts(table.columns) + ["WKT"] * shaped)
        for cells, geometry in table.cells(heartbeat):
            writer.writerow(_as_texts(cells) + ([geometry.asWkt()] if shaped else []))


def _as_texts(cells: Iterable[Any]) -> list[str]:
    """An apostrophe keeps a spreadsheet from running a name as a formula. A number needs none."""
    return [
        f"'{text}" if text[:1] in FORMULA_STARTS and not _is_number(text) else text
        for text in map(text_of, cells)
    ]


def _is_number(text: str) -> bool:
    return text == "-inf" or _NUMBER.fullmatch(text) is not None


def _unchanged(cell: Any) -> Any:
    return cell


def point(x: float, y: float) -> QgsGeometry | None:
    """A point, if it has coordinates."""
    return QgsGeometry.fromWkt(f"POINT({x!r} {y!r})") if math.isfinite(x + y) else None
