"""The rows of a table, from a text file or from anything that QGIS opens."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from qgis.core import (
    NULL,
    QgsFeature,
    QgsFeatureSource,
    QgsProcessingFeatureSourceDefinition,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core.errors import NicheCheckError
from ..areas.geometries import features_of
from . import delimited, files
from .filters import RowFilter

TITLE_ROWS = 30

Row = Sequence[Any]
IsHeader = Callable[[list[str]], bool]
Content = TypeVar("Content")


class NothingToReadError(NicheCheckError):
    """A table lacks the header that was asked for, or has no rows."""


@dataclass(frozen=True)
class Table:
    """Where a table comes from: features, or else the path of a file."""

    name: str
    features: QgsFeatureSource | None = None
    path: str = ""
    encoding: str = ""
    member: str = ""
    """The text file that is meant, if the path is a zip."""
    row_filter: RowFilter = field(default_factory=RowFilter)
    check: Callable[[], None] | None = None
    """Raises if the features cannot be trusted. It may read a whole file."""
    errors: str = "replace"
    """What becomes of bytes that are not in the encoding, as `open` takes it."""

    def parts(self) -> list[Table]:
        """Each file of a zip and each sheet or layer of a file. A plain table is its only part."""
        if self.features is not None or _is_text(self.member or self.path):
            return [self]
        if files.is_archive(self.path) and not self.member:
            with self._named_errors():
                inside = [
                    replace(self, name=f"{self.name}/{member}", member=member)
                    for member in files.members(self.path)
                ]
            return [part for table in inside for part in table.parts()]
        layers = files.layers_in(f"/vsizip/{self.path}/{self.member}" if self.member else self.path)
        return [
            Table(
                f"{self.name}|layername={layer.name()}" if len(layers) > 1 else self.name,
                layer,
                row_filter=self.row_filter,
            )
            for layer in layers
        ]

    def read_one(
        self, read: Callable[[Table], Content], same: Callable[[Content, Content], bool]
    ) -> Content:
        """What `read` makes of the one part that it can read. Other parts may be copies of it."""
        found, errors = [], []
        for part in self.parts():
            try:
                found.append((part.name, read(part)))
            except NothingToReadError as error:
                errors.append(str(error))
        if not found:
            raise NicheCheckError("\n".join(errors[:5]) or f"'{self.name}' holds no table.")
        name, first = found[0]
        if not all(same(first, other) for _, other in found[1:]):
            how = "unpack it and give one" if files.is_archive(self.path) else f"give '{name}'"
            raise NicheCheckError(
                f"'{self.name}' holds several tables that could be meant: "
                f"{', '.join(repr(name) for name, _ in found)}. "
                f"Join them into one table, or load one in QGIS, or {how}."
            )
        return first

    @contextmanager
    def open(self, is_header: IsHeader, wanted: str) -> Iterator[tuple[list[str], Iterator[Row]]]:
        """A part's first row that is a header, and the rows below it. Errors get the table's name.

        Blank rows are skipped, and so is the header where it recurs because files were joined.
        """
        if self.check:
            self.check()
        with self._named_errors():
            if self.features is None:
                with files.open_text(self.path, self.member, self.encoding, self.errors) as lines:
                    header, rows = _text_rows(lines, is_header, wanted)
                    yield header, self.row_filter.apply(header, _without_filler(header, rows))
            else:
                attributes = (feature.attributes() for feature in self.each_feature())
                header = _header(self.features.fields().names(), attributes, is_header, wanted)
                yield header, _without_filler(header, attributes)

    def each_feature(self) -> Iterator[QgsFeature]:
        """The features that pass the filter, if this is not a text file."""
        return features_of(self.features, self.row_filter.request())

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except NicheCheckError as error:
            if type(error) not in (NicheCheckError, NothingToReadError):
                raise
            raise type(error)(f"In '{self.name}', {error}") from error
        except UnicodeDecodeError as error:
            raise NicheCheckError(
                f"'{self.name}' is not in {error.encoding}, so its text would be garbled. Save it "
                "as UTF-8, or set the advanced parameter ENCODING, such as 'windows-1252'."
            ) from error
        except LookupError as error:
            raise NicheCheckError(f"'{self.name}' cannot be read: {error}.") from error


def is_text_file(value: object) -> bool:
    """Whether a parameter's value is a file that is opened here, not by QGIS: text, or a zip."""
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source.staticValue()
    is_ours = isinstance(value, str) and (_is_text(value) or files.is_archive(value))
    return is_ours and Path(str(value)).is_file()


def text_of(cell: Any) -> str:
    """A cell as text: empty for NULL, and a date as ISO 8601."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, (QDate, QDateTime, QTime)):
        return str(cell.toString(Qt.DateFormat.ISODate))
    return "" if cell is None or cell == NULL else str(cell)


def _is_text(path: str) -> bool:
    return path.lower().endswith(files.TEXT_SUFFIXES + files.GZIP_SUFFIXES)


def _no_header(wanted: str, first_row: str) -> NothingToReadError:
    return NothingToReadError(
        f"no header row names {wanted}. The table starts with: {first_row[:200]!r}"
    )


def _header(names: list[str], rows: Iterator[Row], is_header: IsHeader, wanted: str) -> list[str]:
    for row in chain([names], islice(rows, TITLE_ROWS)):
        if is_header(header := [text_of(cell).strip() for cell in row]):
            return header
    raise _no_header(wanted, ", ".join(names))


def _text_rows(
    lines: Iterator[str], is_header: IsHeader, wanted: str
) -> tuple[list[str], Iterator[Row]]:
    """The separator is the one under which a line reads as the header."""
    top = list(islice(lines, TITLE_ROWS))
    for number, separator, header in delimited.possible_headers(top):
        if is_header(header):
            if delimited.has_row_names(top[number:], separator, len(header)):
                header = ["row id", *header]
            below = chain(top[number:], lines)
            return header, delimited.split(below, separator, len(header), number)
    raise _no_header(wanted, "".join(top).strip().partition("\n")[0].strip())


def _without_filler(header: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        if text_of(row[0]).strip() in ("", header[0]):
            cells = [text_of(cell).strip() for cell in row]
            if not any(cells) or cells == header:
                continue
        yield row
