"""The rows of a table, from a text file or from anything that QGIS opens."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, tee, zip_longest
from pathlib import Path
from typing import Any

from qgis.core import NULL, QgsFeatureRequest, QgsFeatureSource

from ...core.errors import NicheCheckError
from ..areas.geometries import features_of

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
SEPARATORS = "\t;,|"
TITLE_ROWS = 30

Row = Sequence[Any]
IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    """Where a table comes from. A text file is read from its path, if that is given."""

    name: str
    features: QgsFeatureSource | None = None
    path: str = ""
    encoding: str = ""

    @contextmanager
    def open(self, is_header: IsHeader, wanted: str) -> Iterator[tuple[list[str], Iterator[Row]]]:
        """The first row that is a header, and the rows below it. Errors get the table's name."""
        try:
            if self.path:
                with Path(self.path).open("rb") as file:
                    encoding = self.encoding or json.detect_encoding(file.read(4))
                with Path(self.path).open(encoding=encoding, errors="replace", newline="") as text:
                    yield _text_rows(text, is_header, wanted)
            else:
                yield _feature_rows(self.features, is_header, wanted)
        except NicheCheckError as error:
            if type(error) is not NicheCheckError:
                raise
            raise NicheCheckError(f"In '{self.name}', {error}") from error
        except LookupError as error:
            raise NicheCheckError(f"'{self.name}' cannot be read: {error}.") from error


def is_text_file(value: object) -> bool:
    """Whether a parameter's value is the path of a delimited text file."""
    return (
        isinstance(value, str) and value.lower().endswith(TEXT_SUFFIXES) and Path(value).is_file()
    )


def text_of(cell: Any) -> str:
    """A cell as text, empty for NULL."""
    return cell if isinstance(cell, str) else "" if cell is None or cell == NULL else str(cell)


def _no_header(wanted: str, first_row: str) -> NicheCheckError:
    return NicheCheckError(
        f"no header row names {wanted}. The table starts with: {first_row[:200]!r}"
    )


def _feature_rows(
    source: QgsFeatureSource, is_header: IsHeader, wanted: str
) -> tuple[list[str], Iterator[Row]]:
    rows = (feature.attributes() for feature in features_of(source, QgsFeatureRequest()))
    for row in chain([source.fields().names()], islice(rows, TITLE_ROWS)):
        if is_header(header := [text_of(cell) for cell in row]):
            return header, rows
    raise _no_header(wanted, ", ".join(source.fields().names()))


def _text_rows(
    lines: Iterator[str], is_header: IsHeader, wanted: str
) -> tuple[list[str], Iterator[Row]]:
    """The separator is the one under which a line reads as the header."""
    first = ""
    for number, line in enumerate(islice(lines, TITLE_ROWS), 1):
        first = first or line.strip()
        for separator in SEPARATORS:
            header = next(
                csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []
            )
            if len(header) > 1 and is_header(header := [name.strip() for name in header]):
                return header, _split(lines, separator, len(header), number)
    raise _no_header(wanted, first)


def _split(lines: Iterator[str], separator: str, width: int, number: int) -> Iterator[Row]:
    """Rows of exactly `width` cells.

    GDAL and QGIS let a stray quote, common in GBIF's unquoted files, swallow the rows after it.
    """
    current, ahead = tee(lines)
    next(ahead, "")
    pairs = zip_longest(current, ahead, fillvalue="")
    for line, following in pairs:
        number += 1
        row = line.rstrip("\r\n").split(separator)
        if '"' in line:
            whole = _within_line(line, row, following, separator, width)
            reader = _reader(chain([line], (own for own, _ in pairs)), separator)
            try:
                row = whole or next(reader)
            except csv.Error as error:
                raise _stray_quote(number) from error
            if reader.line_num > 1:
                if any(_holds_rows(cell, separator, width) for cell in row):
                    raise _stray_quote(number)
                number += reader.line_num - 1
        if len(row) != width:
            if any(cell.strip() for cell in row[width:]):
                raise NicheCheckError(
                    f"line {number} has {len(row)} cells and the header has {width}, so its "
                    f"columns may have shifted. Put quotes around any value with {separator!r}."
                )
            row = (row + [""] * width)[:width]
        yield row


def _within_line(
    line: str, cells: list[str], following: str, separator: str, width: int
) -> list[str] | None:
    """The row of a line with quotes, or None if a quoted value may go on in the next line.

    `cells` is the line split at every separator. If that fits the header, a quote may be just text.
    """
    try:
        quoted = next(_reader([line], separator))
        if len(quoted) == width or len(cells) != width or separator != "\t":
            return quoted
    except csv.Error:
        is_open = line.count('"') % 2
        is_row = not following or following.count(separator) >= width - 1
        if len(cells) != width or (is_open and not is_row):
            return None
    return [cell.strip().removeprefix('"').removesuffix('"') for cell in cells]


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    return ("\n" in cell or "\r" in cell) and cell.count(separator) >= width - 1


def _stray_quote(number: int) -> NicheCheckError:
    return NicheCheckError(
        f"line {number} opens a quote that runs on into other rows. Remove the quote, or close it."
    )
