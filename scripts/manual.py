"""Reads the algorithms' pages of the manual, for the tests and the desktop tour."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def page(algorithm: str) -> str:
    """The text of an algorithm's page."""
    return (DOCS / "algorithms" / f"{algorithm}.md").read_text(encoding="utf-8")


def page_with_groups(algorithm: str) -> str:
    """The page, followed by each page in docs/parameters that it links to."""
    text = page(algorithm)
    groups = re.findall(r"\]\(\.\./(parameters/[\w-]+\.md)", text)
    return "\n\n".join([text, *((DOCS / group).read_text(encoding="utf-8") for group in groups)])


def tabled_names(text: str) -> set[str]:
    """The names in the first column of the tables that are headed Parameter or Output."""
    tables = re.findall(r"^\| (?:Parameter|Output) \|.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return set(re.findall(r"`((?:\w+:)?[A-Z][A-Z0-9_]*)`", " ".join(cells)))


def commands(text: str) -> list[tuple[str, list[str]]]:
    """The algorithm and the KEY=value words of each qgis_process command."""
    pattern = r"^qgis_process run nichecheck:(\w+) +--(.*)$"
    found = re.findall(pattern, text.replace("\\\n", ""), re.MULTILINE)
    return [(algorithm, shlex.split(rest)) for algorithm, rest in found]
