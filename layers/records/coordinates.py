"""Coordinates as people write them, and the columns that hold them."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from .columns import find_column
from .tables import Row, text_of

# Within a list, earlier groups win. Ten-letter forms are what shapefiles leave of a name.
X_NAMES = (
    ("decimallongitude", "decimallon"),
    ("longitude",),
    ("lon", "long", "lng", "longdec", "londec", "ddlong", "ddlon", "longdd", "londd"),
    ("longitudedd", "longitudedecimal", "longitud", "declong", "declon"),
    ("x", "xcoord", "pointx", "coordx", "easting"),
)
Y_NAMES = (
    ("decimallatitude", "decimallat"),
    ("latitude",),
    ("lat", "latdec", "ddlat", "latdd"),
    ("latitudedd", "latitudedecimal", "latitud", "declat"),
    ("y", "ycoord", "pointy", "coordy", "northing"),
)
X_STEMS, Y_STEMS = ("longitude", "long", "lon", "lng", "x"), ("latitude", "lat", "y")
QUALIFIERS = (
    ("wgs84", "wgs1984", "wgs", "4326", "epsg4326", "ddwgs84", "wgs84dd"),
    ("dd", "dec", "decimal", "decdeg", "decimaldegrees", "gps", "location", "coord", "coordinate"),
    ("dms", "ddm", "deg", "degree", "degrees"),
)
MINUTE_WORDS, SECOND_WORDS = ("min", "minute", "minutes"), ("sec", "second", "seconds")
HEMISPHERE_WORDS = ("hemisphere", "hem", "hemi", "direction", "dir", "ref", "ns", "ew")

_SIGNS = str.maketrans(
    ",\N{MINUS SIGN}\N{EN DASH}"
    "\N{MASCULINE ORDINAL INDICATOR}\N{RING ABOVE}\N{REPLACEMENT CHARACTER}"
    "\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}\N{LEFT SINGLE QUOTATION MARK}\N{ACUTE ACCENT}`"
    "\N{DOUBLE PRIME}\N{RIGHT DOUBLE QUOTATION MARK}\N{LEFT DOUBLE QUOTATION MARK}",
    ".--°°°'''''" + '"""',
)
# A final "s" stands for seconds after an "m" for minutes, and otherwise for south.
_ANGLE = re.compile(
    r"""(?P<before>[NESWnesw])?\s*(?P<sign>[+-])?\s*(?P<degrees>\d+\.?\d*|\.\d+)
    (?:(?:\s*(?:deg|[°d:*-])\s*|\s+)(?P<minutes>\d\d?(?:\.\d*)?)
       (?:(?:\s*(?:(?P<m>m)|['°:-])\s*|\s+)(?P<seconds>\d\d?(?:\.\d*)?)\s*(?:["°]|''?|(?(m)s))?
         |\s*['m]?)
      |\s*(?:deg|[°d])?)
    \s*(?P<after>[NESWnesw])?""",
    re.VERBOSE,
)
_WEST_OR_SOUTH = re.compile(r"[(\[](?:°|deg\w*)?\s*(?:W|S|west|south)[)\]]", re.IGNORECASE)


@dataclass(frozen=True)
class Axis:
    """Where a row has one of its coordinates."""

    position: int
    letters: str
    """The two hemispheres, the negative one last."""
    hemisphere_position: int | None = None
    is_negative: bool = False
    """Whether the header says that the degrees are west or south."""
    fraction_positions: tuple[int, ...] = ()
    """The columns of minutes and seconds, which count beside whole degrees."""

    @property
    def positions(self) -> tuple[int | None, ...]:
        """Every column that it reads."""
        return self.position, self.hemisphere_position, *self.fraction_positions

    def read(self, row: Row) -> float:
        """The coordinate, or NaN if there is none. Raises ValueError if it cannot be read."""
        try:
            value = float(row[self.position])
        except (TypeError, ValueError):
            value = coordinate(row[self.position], self.letters)
        if self.fraction_positions and value.is_integer():
            value += math.copysign(self._fraction(row), value)
        beside = self.hemisphere_position
        if beside is not None and text_of(row[beside]).strip()[:1].upper() == self.letters[1]:
            return -abs(value)
        return -abs(value) if self.is_negative else value

    def _fraction(self, row: Row) -> float:
        parts = [abs(coordinate(row[at], self.letters)) for at in self.fraction_positions]
        if any(part > 60 for part in parts):
            raise ValueError(parts)
        return sum(part / 60.0**power for power, part in enumerate(parts, 1) if part > 0)


def find_axes(header: Sequence[str], x: str = "", y: str = "") -> tuple[Axis, Axis] | None:
    """The chosen columns, else those with a usual name, else those with a name like X_WGS84."""
    qualified = [[_joined(stems, words) for words in QUALIFIERS] for stems in (X_STEMS, Y_STEMS)]
    fractions = {*_fraction_positions(header, X_STEMS), *_fraction_positions(header, Y_STEMS)}
    whole = ["" if at in fractions else name for at, name in enumerate(header)]
    for x_names, y_names in (([], []), qualified):
        across = find_column(whole, [*x_names, *X_NAMES], x)
        up = None if across is None else find_column(whole, [*y_names, *Y_NAMES], y)
        if across is not None and up is not None:
            return _axis(header, across, X_STEMS, "EW"), _axis(header, up, Y_STEMS, "NS")
    return None


def coordinate(cell: Any, letters: str) -> float:
    """Degrees + minutes / 60 + seconds / 3600, or NaN for a cell without digits.

    >>> [coordinate(text, "NS") for text in ("-2,5", "2.5° S", "S 2°30'", "2 30 00 N", "NA")]
    [-2.5, -2.5, -2.5, 2.5, nan]
    """
    text = text_of(cell).strip().lstrip("'").translate(_SIGNS)
    if not any(map(str.isdigit, text)):
        return math.nan
    if not (match := _ANGLE.fullmatch(text)):
        return float(text)
    parts = [part for part in match.group("degrees", "minutes", "seconds") if part]
    hemisphere = "".join(filter(None, match.group("before", "after"))).upper()
    if (
        hemisphere not in ("", *letters)
        or any("." in part for part in parts[:-1])
        or any(float(part) > 60 for part in parts[1:])  # Rounding can give exactly 60.
    ):
        raise ValueError(text)
    value = sum(float(part) / 60.0**power for power, part in enumerate(parts))
    return -value if match["sign"] == "-" or hemisphere == letters[1] else value


def _axis(header: Sequence[str], position: int, stems: Sequence[str], letters: str) -> Axis:
    beside = find_column(header, [_joined(stems, HEMISPHERE_WORDS), [letters.lower()]])
    is_negative = bool(_WEST_OR_SOUTH.search(header[position]))
    is_decimal = "decimal" in header[position].casefold()
    fractions = () if is_decimal else _fraction_positions(header, stems)
    return Axis(position, letters, beside, is_negative, fractions)


def _fraction_positions(header: Sequence[str], stems: Sequence[str]) -> tuple[int, ...]:
    """The columns such as lat_min and lat_sec. Beside lat_max, the first is a minimum."""
    names = [re.sub(r"[\W_]", "", name.casefold()) for name in header]
    minutes, seconds, maxima = (
        [at for at, name in enumerate(names) if name in wanted]
        for wanted in (_joined(stems, words) for words in (MINUTE_WORDS, SECOND_WORDS, ["max"]))
    )
    return (minutes[0], *seconds[:1]) if minutes and not maxima else ()


def _joined(stems: Sequence[str], words: Sequence[str]) -> list[str]:
    return [name for stem, word in product(stems, words) for name in (stem + word, word + stem)]
