"""Occurrence records, read from a table or a point layer."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from itertools import chain, islice, repeat

import numpy as np

from ...core import limits
from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from ..grid import OFF_GRID
from . import presence, quality, species, vocabulary
from .columns import Column, find_column, require_column
from .records import NO_COLUMN, NO_SPECIES, Fate, Fields, Records
from .rows import RecordRows, open_rows
from .tables import NothingToReadError, Row, Table

SAMPLE_ROWS = 500
"""They decide which columns are under suspicion of marking absences."""
MOST_DISTINCT = 5_000
"""Past so many different values, only the zeros of a column under suspicion are kept."""
_ZEROS = {"0" + tail: "0" for tail in ("", ".0", ".00", ".000", ",0", ",00", ",000")}


def read_records(table: Table, fields: Fields, heartbeat: Callable[[], None]) -> Records:
    """Read every row of the one part of a table that has coordinates."""

    def read(part: Table) -> Records:
        with open_rows(part, fields) as opened:
            return _parse(part.name, opened, fields, heartbeat)

    records = table.read_one(read, _are_same)
    if not records.named and not fields.species and records.source != table.name:
        _refuse_sites(table, records.source, fields)
    return records


def _parse(name: str, table: RecordRows, fields: Fields, heartbeat: Callable[[], None]) -> Records:
    header, axes = table.header, table.axes
    named_at = species.find_species_column(header, fields)
    genus_at = None if named_at is None else find_column(header, vocabulary.GENUS_NAMES)
    is_chosen = fields.presence.casefold() not in ("", NO_COLUMN)
    presence_at = require_column(header, fields.presence) if is_chosen else None
    uncertainty_at = quality.uncertainty_positions(header)
    positions = (named_at, genus_at, presence_at, *uncertainty_at)
    needed = {at: Column(header[at]) for at in positions if at is not None}

    first = list(islice(table.rows, SAMPLE_ROWS))
    if not first:
        raise NothingToReadError("there are no records.")
    has_species = named_at is not None or species.names_species(header)
    taken = {*needed, *axes[0].positions, *axes[1].positions}
    suspects = {
        at: Column(title)
        for at, title in enumerate(header)
        if at not in taken
        and (not has_species or presence.may_hold_absences(title, table.texts(first, at)))
    }
    points = _collect(table, chain([first], table.chunks(heartbeat)), needed, suspects)

    others = list(suspects.values())
    if named_at is not None:
        genus = None if genus_at is None else needed[genus_at]
        names, numbers = species.number_species(needed[named_at], genus, fields.suffix)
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
    metres = quality.uncertainties([needed[at] for at in uncertainty_at], len(points))
    records = Records(name, names, named, numbers, points, table.crs, fate, unplaced, metres)
    records = records.leave_out(numbers == NO_SPECIES, Fate.NO_SPECIES)
    return records.leave_out(~np.isfinite(points).all(axis=1), Fate.NO_COORDINATES)


def _collect(
    table: RecordRows,
    chunks: Iterable[list[Row]],
    needed: dict[int, Column],
    suspects: dict[int, Column],
) -> Floats:
    """Fill the columns, and return the points."""
    axes = table.axes
    x, y = (axis.read for axis in axes)
    coordinates = array("d")
    for chunk in chunks:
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
            cells = table.texts(chunk, at)
            is_full = at in suspects and column.distinct > MOST_DISTINCT
            column.extend(map(_ZEROS.get, cells, repeat("")) if is_full else cells)
    return np.array(coordinates).reshape(-1, 2)


def _are_same(first: Records, second: Records) -> bool:
    """Whether two sheets have the same records, in any order."""

    def contents(records: Records) -> Floats:
        table = np.nan_to_num(np.column_stack([records.points, records.species, records.fate]))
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
