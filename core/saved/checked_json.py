"""Reading JSON that anyone may have written: each value is checked as it is taken."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import NicheCheckError

LARGEST_NUMBER = 1e100
LONGEST_TEXT = 1000


class Node:
    """A JSON value and where it stands, so that an error can name the place.

    >>> Node({"runs": [{"entropy": "high"}]})["runs"].items()[0]["entropy"].number()
    Traceback (most recent call last):
    nichecheck.core.errors.NicheCheckError: It is damaged: runs[0].entropy must be a number.
    """

    def __init__(self, value: Any, place: str = "") -> None:
        self.value, self._place = value, place

    def require(self, holds: bool, rule: str) -> None:
        """Raise unless a rule holds. The rule follows the word "must"."""
        if not holds:
            raise NicheCheckError(f"It is damaged: {self._place} must {rule}.")

    def __getitem__(self, key: str) -> Node:
        """A member of an object. One that is missing is null."""
        self.require(isinstance(self.value, dict), "be an object")
        return Node(self.value.get(key), f"{self._place}.{key[:LONGEST_TEXT]}".lstrip("."))

    def members(self, allowed: Collection[str] | None = None) -> dict[str, Node]:
        """All members of an object."""
        self.require(isinstance(self.value, dict), "be an object")
        for key in self.value:
            Node(key, f"each key of {self._place}").text(allowed)
        return {key: self[key] for key in self.value}

    def items(self, count: int | None = None, *, fewest: int = 0) -> list[Node]:
        """All items of a list."""
        self.require(isinstance(self.value, list), "be a list")
        self.require(count in (None, len(self.value)), f"have {count} items")
        self.require(len(self.value) >= fewest, "not be empty")
        return [Node(item, f"{self._place}[{index}]") for index, item in enumerate(self.value)]

    def text(self, allowed: Collection[str] | None = None) -> str:
        """A text that any file format can hold."""
        text = self.value
        self.require(isinstance(text, str) and len(text) <= LONGEST_TEXT, "be a short text")
        self.require(
            "\0" not in text and text.encode(errors="replace").decode() == text, "be valid text"
        )
        if allowed is not None and text not in allowed:
            self.require(False, f"be one of {', '.join(allowed) or 'none'}, not '{text}'")
        return str(text)

    def number(self, least: float = -LARGEST_NUMBER, most: float = LARGEST_NUMBER) -> float:
        """A finite number."""
        self.require(type(self.value) in (int, float), "be a number")
        if not least <= self.value <= most:
            self.require(False, f"be from {least:g} to {most:g}")
        return float(self.value)

    def integer(self, least: int = 0, most: int = 2**31 - 1) -> int:
        """A whole number."""
        self.require(self.number(least, most).is_integer(), "be a whole number")
        return int(self.value)

    def flag(self) -> bool:
        """true or false."""
        self.require(isinstance(self.value, bool), "be true or false")
        return bool(self.value)

    def square(self, size: int) -> Floats:
        """A square table of numbers, as a list of rows."""
        rows = [[item.number() for item in row.items(size)] for row in self.items(size)]
        return np.array(rows).reshape(size, size)
