"""Reading a table of records again, for the columns that a model does not need."""

from __future__ import annotations

import zlib
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ...core.arrays import Flags, Floats, Ints
from ...core.errors import NicheCheckError
from ..rasters.names import distinct
from . import quality
from .columns import Column
from .coordinates import find_axes
from .records import Fields, Records
from .rows import open_rows
from .tables import Table, text_of


@dataclass(frozen=True)
class Details:
    """For each record. A quantity is None if no column gives it, and NaN where it is unknown."""

    uncertainty_m: Floats | None
    year: Floats | None
    digest: Ints
    """Of the whole row, to choose between records that are otherwise alike."""


class WholeRows:
    """The rows behind records that were read already. Each use reads the table once more."""

    def __init__(
        self, table: Table, fields: Fields, records: Records, heartbeat: Callable[[], None]
    ) -> None:
        part = next(part for part in table.parts() if part.name == records.source)
        # The text is written out again, so none of it may be garbled.
        self._table = replace(part, errors="strict", check=None)
        self._fields, self._records, self._heartbeat = fields, records, heartbeat
        with open_rows(self._table, fields) as opened:
            self.header = opened.header
            self.has_coordinate_columns = opened.axes[0].position >= 0 or _names_axes(self.header)

    def columns(self, *added: str) -> dict[str, Any]:
        """Distinct names for the columns and some more, each with its QgsField or with `str`."""
        kinds: list[Any] = [str] * len(self.header)
        if self._table.features is not None:
            fields = self._table.features.fields()
            # Under a title row, a sheet's own fields mean nothing.
            kinds = list(fields) if [*map(str.strip, fields.names())] == self.header else kinds
        names = [name or f"column {number}" for number, name in enumerate(self.header, 1)]
        names += added
        # Most formats take no notice of case.
        folded = distinct([name.casefold() for name in names])
        names = [name + unique[len(name.casefold()) :] for name, unique in zip(names, folded)]
        return dict(zip(names, [*kinds, *[str] * len(added)]))

    def details(self, uncertainty: str, date: str, strict: tuple[str, str]) -> Details:
        """From the named columns or the usual ones. `strict` is as `quality` takes it, for each."""
        digests, count = array("I"), len(self._records.fate)
        with open_rows(self._table, self._fields) as opened:
            metres_at = quality.uncertainty_positions(self.header, uncertainty)
            dates_at = quality.date_positions(self.header, date)
            columns = {at: Column(self.header[at]) for at in metres_at + dates_at}
            for chunk in opened.chunks(self._heartbeat):
                rows = chunk if opened.is_text else [map(text_of, row) for row in chunk]
                digests.extend(zlib.crc32("\t".join(row).encode()) for row in rows)
                for at, column in columns.items():
                    column.extend(opened.texts(chunk, at))
            if len(digests) != count:
                raise NicheCheckError(_CHANGED)
            metres = quality.uncertainties([columns[at] for at in metres_at], count, strict[0])
            years = quality.years([columns[at] for at in dates_at], count, strict[1])
        return Details(
            metres if metres_at else None, years if dates_at else None, np.array(digests)
        )

    def rows(self, which: Flags) -> Iterator[list[Any]]:
        """The cells of some records, in the table's order."""
        expected, width = iter(self._records.points[which, 0].tolist()), len(self.header)
        are_texts = all(kind is str for kind in self.columns().values())
        with open_rows(self._table, self._fields) as opened:
            rows = (row for chunk in opened.chunks(self._heartbeat) for row in chunk)
            for row, x in zip(compress(rows, which.tolist()), expected):
                if abs(opened.axes[0].read(row) - x) > 0:
                    raise NicheCheckError(_CHANGED)
                cells = list(row[:width])
                yield [*map(text_of, cells)] if are_texts and not opened.is_text else cells
            if next(expected, None) is not None:
                raise NicheCheckError(_CHANGED)


_CHANGED = "the records changed while they were being read. Run it again."


def _names_axes(header: list[str]) -> bool:
    try:
        return find_axes(header) is not None
    except NicheCheckError:
        return False
