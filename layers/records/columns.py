"""The columns of a table: finding one by name, and collecting its values."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from ...core.arrays import Ints
from ...core.errors import NicheCheckError

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "?", "\\n"}


class Column:
    """A column's distinct texts and each row's code. Texts repeat, so each is judged only once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._code_of: dict[str, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def extend(self, cells: Iterable[str]) -> None:
        """Add rows."""
        self._codes.extend(map(self._code_of.__getitem__, cells))

    @property
    def distinct(self) -> int:
        """How many different texts there are."""
        return len(self._code_of)

    @property
    def texts(self) -> list[str]:
        """The text of each code."""
        return [text.strip() for text in self._code_of]

    @property
    def codes(self) -> Ints:
        """The code of each row."""
        return np.array(self._codes, np.int64)

    def counts(self) -> dict[str, int]:
        """How many rows have each text, leaving out those that stand for a missing value."""
        counts: dict[str, int] = defaultdict(int)
        for text, rows in zip(self.texts, np.bincount(self.codes).tolist()):
            if text.casefold() not in MISSING:
                counts[text] += rows
        return dict(counts)


def find_column(
    header: Sequence[str], groups: Sequence[Sequence[str]], chosen: str = ""
) -> int | None:
    """The position of the column that the user chose, else of the first with a known name.

    >>> find_column(["id", "Lat", "Longitude (°E)"], [["longitude"], ["x"]])
    2
    """
    if chosen and list(header).count(chosen) == 1:
        return header.index(chosen)
    names = [plain(name) for name in header]
    for group in [[plain(chosen)]] if chosen else groups:
        found = [index for index, name in enumerate(names) if name in group]
        if len(found) > 1:
            raise NicheCheckError(
                f"the columns {' and '.join(repr(header[index]) for index in found)} could each "
                "be meant. Rename one, or choose it in the advanced parameters."
            )
        if found:
            return found[0]
    return None


def require_column(header: Sequence[str], chosen: str) -> int:
    """The position of a column that the user named."""
    position = find_column(header, [], chosen)
    if position is None:
        raise NicheCheckError(f"there is no column '{chosen}'. It has: {', '.join(header)}")
    return position


def decimal(text: str) -> float:
    """A number with a decimal point or a decimal comma."""
    return float(text.replace(",", "."))


def plain(name: str) -> str:
    """A column's name without case, accents, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|^dwc:|[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def words(name: str) -> set[str]:
    """The words of a column's name.

    >>> sorted(words("hasCoordinate_2")), sorted(words("Espèce"))
    (['coordinate', 'has'], ['espece'])
    """
    parts = re.split(r"(?<=[a-z])(?=[A-Z])|[\W\d_]", unicodedata.normalize("NFC", name))
    return {plain(part) for part in parts} - {""}


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names in quotes, for a message."""
    shown = ", ".join(map(repr, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
