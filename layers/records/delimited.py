"""Lines of delimited text, split into rows.

GDAL and QGIS let a stray quote, common in GBIF's unquoted files, swallow the rows after it.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice, tee

from ...core.errors import NicheCheckError

SEPARATORS = ("\t", ";", ",", "|")
SPACE = " "
_NUMBER = re.compile(r"\s*[-+]?\d[\d.]*\s*")
_NUMBER_OR_GAP = re.compile(r"\s*(?:[-+]?\d[\d.]*|NA)?\s*")


def possible_headers(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number and its cells under each separator. Spaces, as in titles, come last."""
    for separators in (SEPARATORS, [SPACE]):
        for number, line in enumerate(lines, 1):
            for separator in separators:
                text = line[:100_000].strip("\n ")
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
                if len(cells) > 1 and not (separator == SPACE and set(text) & set(SEPARATORS)):
                    yield number, separator, [cell.strip() for cell in cells]


def has_row_names(lines: list[str], separator: str, width: int) -> bool:
    """Whether rows start with a quoted number that has no header, as from R's write.table.

    >>> has_row_names(['"1" "Aus bus" 4 5', '"7" "Aus bus" 4 6'], " ", 3)
    True
    """
    if separator not in (SPACE, "\t"):
        return False
    numbered = re.compile(rf'"\d+"{re.escape(separator)}')
    filled = [line[:100_000].strip() for line in lines if line.strip()]
    return bool(filled) and all(
        numbered.match(line) and len(next(csv.reader([line], delimiter=separator))) == width + 1
        for line in filled
    )


def split(lines: Iterator[str], separator: str, width: int, number: int) -> Iterator[list[str]]:
    """Rows of exactly `width` cells, from the lines that follow line `number`."""
    while line := next(lines, ""):
        number += 1
        row = line.rstrip("\n").split(separator)
        if separator == SPACE and len(row) != width:
            row = line.split()
        if '"' in line:
            lines, ahead = tee(lines)
            quoted, length = _csv_row(chain([line], ahead), separator, width)
            del ahead  # It would keep every later line in memory.
            if len(row) == width and (not quoted or (separator == "\t" and len(quoted) != width)):
                row = [cell.strip().removeprefix('"').removesuffix('"') for cell in row]
            elif quoted:
                row = quoted
                number += len(list(islice(lines, length - 1)))
            else:
                raise NicheCheckError(
                    f"line {number} opens a quote that runs on into other rows. "
                    "Remove the quote, or close it."
                )
        if len(row) != width:
            # Between spaces an empty cell leaves no trace, so a short row may have shifted too.
            if any(cell.strip() for cell in (row if separator == SPACE else row[width:])):
                raise NicheCheckError(
                    f"line {number} has {len(row)} cells and the header has {width}, so its "
                    f"columns may have shifted. Put quotes around any value with {separator!r}."
                )
            row = (row + [""] * width)[:width]
        yield row


def _csv_row(lines: Iterator[str], separator: str, width: int) -> tuple[list[str], int]:
    """The first row by CSV's strict rules and the lines that it takes. No cells if it is broken.

    It is broken too if two stray quotes happen to pair up around lines that are rows themselves.
    """
    lines, again = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        row = next(reader)
    except csv.Error:
        return [], 1
    if reader.line_num > 1:
        taken = [line.split(separator) for line in islice(again, reader.line_num)]
        model = row if len(row) == width and separator != "\t" else []
        if sum(len(cells) == width and _has_numbers_of(model, cells) for cells in taken) > 1:
            return [], 1
    return row, reader.line_num


def _has_numbers_of(model: list[str], cells: list[str]) -> bool:
    """Whether the cells have numbers where the model row has, which prose with commas does not."""
    return all(
        _NUMBER_OR_GAP.fullmatch(cell)
        for expected, cell in zip(model, cells)
        if _NUMBER.fullmatch(expected)
    )
