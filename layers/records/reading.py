"""Occurrence records, read from a table or a point layer."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, repeat
from operator import itemgetter

import numpy as np
from qgis.core import QgsWkbTypes

from ...core import limits
from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from .. import crs
from ..grid import OFF_GRID
from . import presence, species, vocabulary
from .columns import Column, find_column, require_column
from .coordinates import Axis, find_axes
from .records import NO_COLUMN, NO_SPECIES, Fate, Fields, Records
from .tables import NothingToReadError, Row, Table, text_of

CHUNK_ROWS = 500
MOST_DISTINCT = 5_000
"""Past so many different values, only the zeros of a column under suspicion are kept."""
_ZEROS = {"0" + tail: "0" for tail in ("", ".0", ".00", ".000", ",0", ",00", ",000")}


def read_records(table: Table, fields: Fields, heartbeat: Callable[[], None]) -> Records:
    """Read every row. Coordinate columns that the user names win over a layer's geometry."""
    records = table.read_one(lambda part: _read(part, fields, heartbeat), _are_same)
    if not records.named and not fields.species and records.source != table.name:
        _refuse_sites(table, records.source, fields)
    return records


def _read(table: Table, fields: Fields, heartbeat: Callable[[], None]) -> Records:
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
            own = replace(fields, crs=fields.crs or crs.wkt_of(source.sourceCrs()))
            with table.open(lambda _: True, wanted) as (header, _):
                axes = Axis(-2, "EW"), Axis(-1, "NS")
                return _parse(table.name, header, _point_rows(table), axes, own, heartbeat)
        if kind != QgsWkbTypes.GeometryType.NullGeometry:
            wanted += ". The layer's shapes are not points; 'Centroids' turns them into points"

    with table.open(lambda row: bool(find_axes(row, fields.x, fields.y)), wanted) as (header, rows):
        found = find_axes(header, fields.x, fields.y) or ()
        return _parse(table.name, header, rows, found, fields, heartbeat)


def _point_rows(table: Table) -> Iterator[Row]:
    """Each point's attributes, followed by its x and y."""
    for feature in table.each_feature():
        attributes = feature.attributes()
        points = [[point.x(), point.y()] for point in feature.geometry().vertices()]
        for point in points or [[np.nan, np.nan]]:
            yield attributes + point


def _parse(
    name: str,
    header: list[str],
    rows: Iterator[Row],
    axes: tuple[Axis, ...],
    fields: Fields,
    heartbeat: Callable[[], None],
) -> Records:
    named_at = species.find_species_column(header, fields)
    genus_at = None if named_at is None else find_column(header, vocabulary.GENUS_NAMES)
    is_chosen = fields.presence.casefold() not in ("", NO_COLUMN)
    presence_at = require_column(header, fields.presence) if is_chosen else None
    needed = {at: Column(header[at]) for at in (named_at, genus_at, presence_at) if at is not None}

    first = list(islice(rows, CHUNK_ROWS))
    if not first:
        raise NothingToReadError("there are no records.")
    has_species = named_at is not None or species.names_species(header)
    taken = {*needed, *(own for axis in axes for own in (axis.position, axis.hemisphere_position))}
    suspects = {
        at: Column(title)
        for at, title in enumerate(header)
        if at not in taken
        and (not has_species or presence.may_hold_absences(title, _cells(first, at)))
    }
    points = _collect(first, rows, axes, needed, suspects, heartbeat)

    others = list(suspects.values())
    if named_at is not None:
        genus = None if genus_at is None else needed[genus_at]
        names, numbers = species.number_species(needed[named_at], genus)
    else:
        if not fields.species:
            species.refuse_pooling(others, fields)
        names, numbers = [species.UNNAMED], np.zeros(len(points), int)

    fate = np.zeros(len(points), int)
    if presence_at is not None:
        fate[:] = presence.chosen_fates(needed[presence_at], fields)
    elif not fields.presence:
        fate[:] = presence.found_fates(others, numbers, fields, has_species=has_species)

    unplaced = np.full(len(points), OFF_GRID)
    named = named_at is not None
    records = Records(name, names, named, numbers, points, fields.crs, fate, unplaced)
    records = records.leave_out(numbers == NO_SPECIES, Fate.NO_SPECIES)
    return records.leave_out(~np.isfinite(points).all(axis=1), Fate.NO_COORDINATES)


def _collect(
    chunk: list[Row],
    rows: Iterator[Row],
    axes: tuple[Axis, ...],
    needed: dict[int, Column],
    suspects: dict[int, Column],
    heartbeat: Callable[[], None],
) -> Floats:
    """Fill the columns from the first chunk and the rows after it, and return the points."""
    x, y = (axis.read for axis in axes)
    coordinates = array("d")
    while chunk:
        heartbeat()
        for row in chunk:
            try:
                coordinates.extend((x(row), y(row)))
            except ValueError:
                raise NicheCheckError(
                    f"record {len(coordinates) // 2 + 1} has x {row[axes[0].position]!r} and y "
                    f"{row[axes[1].position]!r}. Write plain decimal numbers, or degrees, minutes "
                    "and seconds with E or W for x and N or S for y, or empty the cells."
                ) from None
        limits.RECORDS.check(len(coordinates) // 2)
        for at, column in (needed | suspects).items():
            cells = _cells(chunk, at)
            is_full = at in suspects and column.distinct > MOST_DISTINCT
            column.extend(map(_ZEROS.get, cells, repeat("")) if is_full else cells)
        chunk = list(islice(rows, CHUNK_ROWS))
    return np.array(coordinates).reshape(-1, 2)


def _cells(rows: list[Row], position: int) -> Iterator[str]:
    return map(text_of, map(itemgetter(position), rows))


def _are_same(first: Records, second: Records) -> bool:
    """Whether two sheets have the same records, in any order."""

    def contents(own: Records) -> Floats:
        table = np.nan_to_num(np.column_stack([own.points, own.species, own.fate]))
        return np.asarray(table[np.lexsort(table.T)])

    return first.names == second.names and np.array_equal(contents(first), contents(second))


def _refuse_sites(table: Table, source: str, fields: Fields) -> None:
    """Raise if the species are in another part, since the coordinates are then those of sites."""
    for part in table.parts():
        try:
            with part.open(species.names_species, ""):
                pass
        except NothingToReadError:
            continue
        raise NicheCheckError(
            f"'{source}' has the coordinates, but '{part.name}' has the species. Join them into "
            f"one table, or set {fields.prefix}ONE_SPECIES if every row is of one species."
        )
