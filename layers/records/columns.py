"""What the columns and cells of occurrence tables mean."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from ...core.errors import NicheCheckError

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
SPECIES_NAMES = (
    ("species",),
    ("scientificname", "scientific"),
    ("speciesname", "taxonspeciesname"),
    ("taxon", "taxonname", "latinname", "binomial"),
    ("specificepithet", "epithet"),
)
GENUS_NAMES = (("genus",),)
STATUS_NAMES = (("occurrencestatus",),)
NO_NAME = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?", "\\n"}
_HEMISPHERE = re.compile(r"([+-]?[\d.]+)\s*°?\s*([NESW]?)")


def find_column(
    header: Sequence[str], groups: Sequence[Sequence[str]], chosen: str = ""
) -> int | None:
    """The position of the column that the user chose, else of the first with a known name.

    >>> find_column(["id", "Lat", "Longitude (°E)"], X_NAMES)
    2
    """
    if chosen and list(header).count(chosen) == 1:
        return header.index(chosen)
    names = [_plain(name) for name in header]
    for group in [[_plain(chosen)]] if chosen else groups:
        found = [index for index, name in enumerate(names) if name in group]
        if len(found) > 1:
            raise NicheCheckError(
                f"the columns {' and '.join(repr(header[index]) for index in found)} could each "
                "be meant. Rename one, or choose it in the advanced parameters."
            )
        if found:
            return found[0]
    return None


def coordinate(cell: Any) -> float:
    """A coordinate as people write it, or NaN for a cell without digits.

    >>> [coordinate(text) for text in ("-2,5", "2.5° S", "NA")]
    [-2.5, -2.5, nan]
    """
    try:
        return float(cell)
    except (TypeError, ValueError):
        text = str(cell).strip().lstrip("'").replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if not any(map(str.isdigit, text)):
        return math.nan
    if match := _HEMISPHERE.fullmatch(text):
        return -abs(float(match[1])) if match[2] in ("S", "W") else float(match[1])
    return float(text)


def decimal(text: str) -> float:
    """A number with a decimal point or a decimal comma."""
    return float(text.replace(",", "."))


def species_name(species: str, genus: str = "") -> str:
    """A tidy name, with the genus put before a bare epithet. Empty if there is none.

    >>> species_name(" lowii", "Macaranga"), species_name("Macaranga  lowii", "Macaranga")
    ('Macaranga lowii', 'Macaranga lowii')
    """
    name, genus = (
        " ".join(unicodedata.normalize("NFC", text).split()) for text in (species, genus)
    )
    words = species_key(name).split()
    if not words or name.casefold() in NO_NAME:
        return ""
    is_bare = words[0] != genus.casefold() and (len(words) == 1 or not name[0].isupper())
    return f"{genus} {name}" if is_bare and genus.casefold() not in NO_NAME else name


def species_key(name: str) -> str:
    """What the spellings of one species share. Maxent writes spaces as underscores."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").casefold().split())


def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|^dwc:|[\W_]", "", name.casefold())
