"""The rows of a table of records, and where each has its coordinates."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

import numpy as np
from qgis.core import QgsWkbTypes

from .. import crs
from .coordinates import Axis, find_axes
from .records import Fields
from .tables import Row, Table, text_of

CHUNK_ROWS = 100
"""So few stay in the processor's cache while each of their columns is read."""


@dataclass(frozen=True)
class RecordRows:
    """An open table. A point layer has a row for each point, which ends with its x and y."""

    header: list[str]
    rows: Iterator[Row]
    axes: tuple[Axis, ...]
    crs: str
    is_text: bool

    def chunks(self, heartbeat: Callable[[], None]) -> Iterator[list[Row]]:
        """The rows, a few at a time."""
        while chunk := list(islice(self.rows, CHUNK_ROWS)):
            heartbeat()
            yield chunk

    def texts(self, chunk: list[Row], position: int) -> Iterator[str]:
        """One column of some rows."""
        cells = map(itemgetter(position), chunk)
        return cells if self.is_text else map(text_of, cells)


@contextmanager
def open_rows(table: Table, fields: Fields) -> Iterator[RecordRows]:
    """Coordinate columns that the user names win over a layer's geometry."""
    source = table.features
    wanted = (
        "coordinate columns, such as longitude and latitude or x and y. Rename them, or name them "
        f"in the advanced parameters {fields.prefix}X_FIELD and {fields.prefix}Y_FIELD"
    )
    if chosen := " and ".join(repr(name) for name in (fields.x, fields.y) if name):
        wanted = f"the coordinates in {chosen}"
    elif source is not None:
        kind = QgsWkbTypes.geometryType(source.wkbType())
        if kind == QgsWkbTypes.GeometryType.PointGeometry:
            axes, wkt = (Axis(-2, "EW"), Axis(-1, "NS")), crs.wkt_of(source.sourceCrs())
            with table.open(lambda _: True, wanted) as (header, _):
                yield RecordRows(header, _point_rows(table), axes, fields.crs or wkt, False)
            return
        if kind != QgsWkbTypes.GeometryType.NullGeometry:
            wanted += ". The layer's shapes are not points; 'Centroids' turns them into points"

    with table.open(lambda row: bool(find_axes(row, fields.x, fields.y)), wanted) as (header, rows):
        found = find_axes(header, fields.x, fields.y) or ()
        yield RecordRows(header, rows, found, fields.crs, source is None)


def _point_rows(table: Table) -> Iterator[Row]:
    for feature in table.each_feature():
        attributes = feature.attributes()
        points = [[point.x(), point.y()] for point in feature.geometry().vertices()]
        for point in points or [[np.nan, np.nan]]:
            yield attributes + point
