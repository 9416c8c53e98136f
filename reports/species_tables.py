"""Tables with a row per species, kept to a length that a page can hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..core.models.maxent.rules import CLASS_NAMES
from .data_words import listed
from .page import Page

MOST_ROWS = 300


def add_species_table(page: Page, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first rows, and a word on any others."""
    every = list(rows)
    page.table(header, every[:MOST_ROWS])
    if "Features" in header:
        add_feature_key(page, (row[header.index("Features")] for row in every))
    if len(every) > MOST_ROWS:
        page.paragraph(
            f"These are the first {MOST_ROWS} of {len(every):,} species. The table output has all."
        )


def add_feature_key(page: Page, features: Iterable[str]) -> None:
    """What the letters of a table stand for. Other engines have their name there instead."""
    if all(set(letters) <= CLASS_NAMES.keys() for letters in features):
        key = listed(f"{name} ({letter})" for letter, name in CLASS_NAMES.items())
        page.paragraph(f"The feature classes are {key}.")


def add_left_out(page: Page, heading: str, reasons: Iterable[tuple[str, str]]) -> None:
    """A section on any (species, reason) pairs, with a line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons:
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        page.heading(heading)
        page.bullets(
            f"{why[0].upper()}{why[1:]}. {len(names):,} species: {listed(names, MOST_ROWS)}."
            for why, names in sorted(by_reason.items())[:MOST_ROWS]
        )
