"""How uncertain each record's place is, and in which year it was made."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from ...core.arrays import Flags, Floats
from ...core.errors import NicheCheckError
from . import vocabulary
from .columns import Column, decimal, listed, plain, require_column

OBSCURED_METRES = 22_000
"""iNaturalist moves an obscured record to a random place in a cell of 0.2 degrees."""
UNREADABLE = -1.0
_LENGTH = re.compile(r"(?:±|\+/?-)?\s*(-?\d*[.,]?\d+(?:e[+-]?\d+)?)\s*(k?)(?:m|met(?:er|re)s?)?")
_MAYBE_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?!\d)")
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?=[01]\d[0-3]\d(?!\d)|\D|$)")


def uncertainty_positions(header: Sequence[str], chosen: str = "") -> list[int]:
    """The chosen column, else all that have a usual name."""
    return _positions(header, chosen, vocabulary.UNCERTAINTY_NAMES + vocabulary.OBSCURED_NAMES)


def date_positions(header: Sequence[str], chosen: str = "") -> list[int]:
    """The chosen column, else all that have a usual name, the most trusted first."""
    return _positions(header, chosen, vocabulary.DATE_NAMES)


def uncertainties(columns: Iterable[Column], rows: int, parameter: str = "") -> Floats:
    """The largest of each record's uncertainties in metres, or NaN.

    A cell that cannot be read is an error if there is a `parameter` to choose another column.
    """
    metres = np.full(rows, np.nan)
    for column in columns:
        in_km = re.search(r"km\W*$|kilomet", column.name, re.IGNORECASE)
        length = partial(metres_of, unit=1000 if in_km else 1, mark=_decimal_mark(column.texts))
        values = _values(
            column,
            _obscured if plain(column.name) in vocabulary.OBSCURED_NAMES else length,
            parameter and f"Write metres as plain numbers, or choose a column in {parameter}.",
        )
        metres = np.fmax(metres, values)
    return metres


def years(columns: Iterable[Column], rows: int, parameter: str = "") -> Floats:
    """Each record's year by the first column that has one, or NaN."""
    found = np.full(rows, np.nan)
    advice = parameter and f"Write years with four digits, or choose a column in {parameter}."
    for column in columns:
        found = np.where(np.isnan(found), _values(column, year_of, advice, np.isnan(found)), found)
    return found


def metres_of(text: str, unit: float = 1, mark: str = "") -> float:
    """A length. Negative numbers are codes for an unknown one.

    1,000 and 1.000 are ambiguous unless the decimal `mark` is known.

    >>> [metres_of(text) for text in ("30", "2,5 km", "1e+05", "NA", "-9999", "1,000")]
    [30.0, 2500.0, 100000.0, nan, nan, -1.0]
    """
    if not any(map(str.isdigit, text)):
        return math.nan
    text = _SPACE_IN_NUMBER.sub("", text)
    if grouped := _MAYBE_THOUSANDS.search(text):
        if not mark:
            return UNREADABLE
        text = text if grouped[1] == mark else text.replace(grouped[1], "")
    match = _LENGTH.fullmatch(text.casefold())
    if not match:
        return UNREADABLE
    value = decimal(match[1]) * (1000 if match[2] else 1 if "m" in text.casefold() else unit)
    return value if value >= 0 else math.nan


def year_of(text: str) -> float:
    """The year of a date in any order, or the first year of a period.

    >>> [year_of(text) for text in ("2001-02-03T10:15", "3.2.2001", "20010203", "2001/2004")]
    [2001.0, 2001.0, 2001.0, 2001.0]
    >>> [year_of(text) for text in ("s.d.", "0", "9999", "3/2/01")]
    [nan, nan, nan, -1.0]
    """
    if re.fullmatch(r"[\D0]*|-?9{3,4}(?:\D.*)?|-1", text):
        return math.nan
    match = _YEAR.search(text)
    return float(match[0]) if match else UNREADABLE


def _decimal_mark(texts: Sequence[str]) -> str:
    """The point or comma, if a column's numbers tell.

    >>> [_decimal_mark(["1.500", other]) for other in ("2,5", "2.5", "2000", "707.107", "30")]
    [',', '.', '.', '.', '']
    """
    clear = " ".join(_MAYBE_THOUSANDS.sub("", text) for text in texts)
    marks = set(re.findall(r"\d([.,])\d", clear))
    # A point is a decimal one where thousands go without it, or where they would not be round.
    if not marks and (re.search(r"\d{4}", clear) or re.search(r"\.\d\d[1-9]", " ".join(texts))):
        return "."
    return marks.pop() if len(marks) == 1 else ""


def _obscured(text: str) -> float:
    return OBSCURED_METRES if text.casefold() in (*vocabulary.YES, "1") else math.nan


def _positions(header: Sequence[str], chosen: str, names: Sequence[str]) -> list[int]:
    if chosen:
        return [require_column(header, chosen)]
    return [at for name in names for at, title in enumerate(map(plain, header)) if title == name]


def _values(
    column: Column, read: Callable[[str], float], advice: str, needed: Flags | None = None
) -> Floats:
    texts, codes = column.texts, column.codes
    values = np.array([read(text) for text in texts], float)[codes]
    unreadable = values == UNREADABLE
    faults = np.unique(codes[unreadable if needed is None else unreadable & needed])
    if advice and len(faults):
        shown = listed([texts[code] for code in faults], 3)
        raise NicheCheckError(f"the column '{column.name}' has {shown}. {advice}")
    return np.where(unreadable, np.nan, values)
