"""Occurrence records: read from a table or a point layer, then placed on a grid."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from qgis.core import QgsFeatureRequest, QgsFeatureSource, QgsWkbTypes

from ...core import limits
from ...core.arrays import Floats, Ints
from ...core.errors import NicheCheckError
from .. import crs
from ..areas.geometries import features_of, likely_crs
from ..grid import OFF_GRID, Grid
from . import columns
from .tables import Row, Table, text_of

NO_SPECIES = -1
UNNAMED = "all records"
WANTED = (
    "coordinate columns, such as longitude and latitude or x and y. "
    "Rename them, or name them in the advanced parameters X_FIELD and Y_FIELD"
)


class Fate(IntEnum):
    """What became of a record. The first reason that applies is the one given."""

    USED = 0
    ABSENT = 1
    NO_SPECIES = 2
    NO_COORDINATES = 3
    OUTSIDE_THE_RASTERS = 4
    OUTSIDE_THE_STUDY_AREA = 5
    NO_PREDICTOR_DATA = 6

    @property
    def label(self) -> str:
        """In words."""
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Fields:
    """The columns and the CRS that the user chose. Empty ones are found from the table."""

    species: str = ""
    x: str = ""
    y: str = ""
    crs: str = ""


@dataclass(frozen=True)
class Records:
    """A row for every record of a table, used or not."""

    source: str
    names: list[str]
    """The species, sorted."""
    named: bool
    """Whether the table has a species column."""
    species: Ints
    points: Floats
    crs: str
    fate: Ints
    cells: Ints
    """Cell ids, once the records are placed."""

    def leave_out(self, which: Any, fate: Fate) -> Records:
        """The records with a reason given to those of `which` that were still in use."""
        return replace(self, fate=np.where(which & (self.fate == Fate.USED), fate, self.fate))

    def placed(self, grid: Grid) -> Records:
        """The records in the grid's CRS, each with its cell."""
        points = self._on(grid, self.points)
        cells = grid.locate(points)
        placed = replace(self, points=points, crs=grid.crs, cells=cells)
        return placed.leave_out(cells == OFF_GRID, Fate.OUTSIDE_THE_RASTERS)

    @property
    def mostly_off_grid(self) -> bool:
        """Whether more of the placed records missed the grid than hit it."""
        return bool(np.sum(self.fate == Fate.OUTSIDE_THE_RASTERS) > np.sum(self.fate == Fate.USED))

    def diagnosis(self, grid: Grid) -> str:
        """For records that are not yet placed: why few would land on the grid."""
        points = self.points[self.fate == Fate.USED]
        landed, swapped = (
            np.count_nonzero(grid.locate(self._on(grid, own)) != OFF_GRID)
            for own in (points, points[:, ::-1])
        )
        low, high = points.min(axis=0), points.max(axis=0)
        advice = "Check the CRS of both."
        if swapped > 2 * landed:
            advice = f"Swapping the axes would put {swapped:,} there: check which column is x."
        elif not grid.crs:
            advice = "The rasters have no CRS: set it in their layer properties."
        return (
            f"Only {landed:,} of the {len(points):,} records "
            f"in '{self.source}' land on the rasters. "
            f"They span x {low[0]:.7g} to {high[0]:.7g}, y {low[1]:.7g} to {high[1]:.7g}; "
            f"the rasters have {grid}. {advice}"
        )

    def account(self) -> str:
        """How many records there are, and how many were left out for each reason."""
        counts = np.bincount(self.fate, minlength=len(Fate))
        reasons = [f"{counts[fate]:,} {fate.label}" for fate in Fate if fate and counts[fate]]
        left_out = f"{len(self.fate) - counts[0]:,} left out"
        if reasons:
            left_out += f" ({', '.join(reasons)})"
        return f"'{self.source}' has {len(self.fate):,} records: {counts[0]:,} used, {left_out}."

    def counts(self) -> dict[str, tuple[int, int]]:
        """For each species, how many records it has and how many of them are used."""
        every, used = (
            np.bincount(self.species[which], minlength=len(self.names)).tolist()
            for which in (self.species != NO_SPECIES, self.fate == Fate.USED)
        )
        return dict(zip(self.names, zip(every, used)))

    def select(self, wanted: str) -> list[int]:
        """The species in a list of names with semicolons between them; all if it is empty."""
        known = {columns.species_key(name): index for index, name in enumerate(self.names)}
        names = [name.strip() for name in wanted.split(";") if name.strip()]
        if unknown := [name for name in names if columns.species_key(name) not in known]:
            raise NicheCheckError(
                f"SPECIES names '{unknown[0]}', which is not in '{self.source}'. "
                "Separate names with "
                f"semicolons. It has: {'; '.join(self.names[:20])}{' ...' * (len(known) > 20)}"
            )
        return sorted({known[columns.species_key(name)] for name in names} or known.values())

    def _on(self, grid: Grid, points: Floats) -> Floats:
        source = self.crs or likely_crs(points[np.isfinite(points).all(axis=1)], grid)
        return crs.transform(points, source, grid.crs)


def read_records(table: Table, fields: Fields, heartbeat: Callable[[], None]) -> Records:
    """Read every row. Coordinate columns that the user names win over a layer's geometry."""
    source, wanted = table.features, WANTED
    if source is not None and not table.path and not fields.x and not fields.y:
        kind = QgsWkbTypes.geometryType(source.wkbType())
        if kind == QgsWkbTypes.GeometryType.PointGeometry:
            own = replace(
                fields, x="<x>", y="<y>", crs=fields.crs or crs.wkt_of(source.sourceCrs())
            )
            with table.open(lambda _: True, WANTED) as (header, _):
                return _parse(table.name, header, _point_rows(source), own, heartbeat, at_end=True)
        if kind != QgsWkbTypes.GeometryType.NullGeometry:
            wanted += ". The layer's shapes are not points; 'Centroids' turns them into points"

    def is_header(row: list[str]) -> bool:
        x = columns.find_column(row, columns.X_NAMES, fields.x)
        return x is not None and columns.find_column(row, columns.Y_NAMES, fields.y) is not None

    chosen = " and ".join(repr(name) for name in (fields.x, fields.y) if name)
    with table.open(is_header, f"the coordinates in {chosen}" if chosen else wanted) as found:
        return _parse(table.name, *found, fields, heartbeat)


def _point_rows(source: QgsFeatureSource) -> Iterator[Row]:
    """Each point's attributes, followed by its x and y."""
    for feature in features_of(source, QgsFeatureRequest()):
        attributes = feature.attributes()
        points = [[point.x(), point.y()] for point in feature.geometry().vertices()]
        for point in points or [[np.nan, np.nan]]:
            yield attributes + point


def _parse(
    name: str,
    header: list[str],
    rows: Iterator[Row],
    fields: Fields,
    heartbeat: Callable[[], None],
    at_end: bool = False,
) -> Records:
    x: Any = -2 if at_end else columns.find_column(header, columns.X_NAMES, fields.x)
    y: Any = -1 if at_end else columns.find_column(header, columns.Y_NAMES, fields.y)
    species = columns.find_column(header, columns.SPECIES_NAMES, fields.species)
    if species is None and fields.species:
        raise NicheCheckError(f"there is no column '{fields.species}'. It has: {', '.join(header)}")
    genus = columns.find_column(header, columns.GENUS_NAMES)
    status = columns.find_column(header, columns.STATUS_NAMES)

    # Names and statuses repeat, so rows only get a code here and each spelling is read once.
    spellings: dict[tuple[str, ...], int] = {}
    codes, coordinates = array("q"), array("d")
    for row in rows:
        if not len(codes) % 20_000:
            heartbeat()
            limits.RECORDS.check(len(codes))
        try:
            point = columns.coordinate(row[x]), columns.coordinate(row[y])
        except ValueError:
            raise NicheCheckError(
                f"record {len(codes) + 1} has the coordinates {row[x]!r} and {row[y]!r}. "
                "Write them as plain decimal numbers, or empty them."
            ) from None
        if point[0] != point[0] and _is_filler(row, header):
            continue
        spelling = (
            UNNAMED if species is None else text_of(row[species]),
            "" if genus is None or species is None else text_of(row[genus]),
            "" if status is None else text_of(row[status]),
        )
        codes.append(spellings.setdefault(spelling, len(spellings)))
        coordinates.extend(point)
    limits.RECORDS.check(len(codes))
    if not codes:
        raise NicheCheckError("there are no records.")

    code, points = np.array(codes), np.array(coordinates).reshape(-1, 2)
    names, numbers = _merge_spellings([columns.species_name(*own[:2]) for own in spellings], code)
    absent = np.array([own[2].strip().casefold() == "absent" for own in spellings])[code]
    unplaced = np.full(len(code), OFF_GRID)
    fate = np.zeros(len(code), int)
    records = Records(name, names, species is not None, numbers, points, fields.crs, fate, unplaced)
    records = records.leave_out(absent, Fate.ABSENT)
    records = records.leave_out(numbers == NO_SPECIES, Fate.NO_SPECIES)
    return records.leave_out(~np.isfinite(points).all(axis=1), Fate.NO_COORDINATES)


def _is_filler(row: Row, header: list[str]) -> bool:
    """A blank row, or the header again where files were joined."""
    cells = [text_of(cell).strip() for cell in row]
    return not any(cells) or cells == header


def _merge_spellings(spellings: list[str], code: Ints) -> tuple[list[str], Ints]:
    """The species' names, and each record's position among them."""
    uses: dict[str, Counter[str]] = {}
    for spelling, count in zip(spellings, np.bincount(code).tolist()):
        if "\N{REPLACEMENT CHARACTER}" in spelling:
            raise NicheCheckError(
                f"the name '{spelling}' is in another encoding than expected. Save the file as "
                "UTF-8, or set the advanced parameter ENCODING, such as 'windows-1252'."
            )
        if spelling:
            uses.setdefault(columns.species_key(spelling), Counter())[spelling] += count
    keys = sorted(uses)
    names = [
        min(
            uses[key],
            key=lambda name: (name != name.capitalize(), "_" in name, -uses[key][name], name),
        )
        for key in keys
    ]
    position = {key: index for index, key in enumerate(keys)}
    numbers = [position.get(columns.species_key(spelling), NO_SPECIES) for spelling in spellings]
    return names, np.array(numbers)[code]
