"""Tables with a row per species, kept to a length that a page can hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .data_words import listed
from .page import Page

MOST_ROWS = 300


def add_species_table(page: Page, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first rows, and a word on any others."""
    every = list(rows)
    page.table(header, every[:MOST_ROWS])
    if len(every) > MOST_ROWS:
        page.paragraph(
            f"These are the first {MOST_ROWS} of {len(every):,} species. The table output has all."
        )


def add_left_out(page: Page, heading: str, reasons: Iterable[tuple[str, str]]) -> None:
    """A section on any (species, reason) pairs, with a row for each reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons:
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        page.heading(heading)
        rows = [(why, len(names), listed(names, MOST_ROWS)) for why, names in by_reason.items()]
        page.table(["Reason", "Species", "Names"], sorted(rows)[:MOST_ROWS])
