"""An HTML page. Every text that goes in is escaped."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from ..layers.output.styles import VERDICT_COLOURS

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2530; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid #d5dbe1; }
h3 { font-size: 1rem; margin-bottom: 0; }
.verdict { background: #eef5fb; border-left: 4px solid #14508f; padding: .7rem 1rem; }
.warning { background: #fdf3e1; border-left: 4px solid #e69f00; padding: .4rem 1rem; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e3e8ec; text-align: left; }
th { border-bottom: 2px solid #aab4be; vertical-align: bottom; }
.number { text-align: right; }
.gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(20rem, 1fr)); }
.large { grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); }
td { vertical-align: top; overflow-wrap: normal; }
.marked td { background: #e6f1f9; }
.marked td:first-child { box-shadow: inset 4px 0 #0072b2; font-weight: 600; }
.muted td { color: #66717c; }
.short { white-space: nowrap; }
.wide { font-size: .78rem; }
.wide th, .wide td { padding: .2rem .3rem; white-space: normal; }
pre { white-space: pre-wrap; background: #f3f5f7; padding: .7rem 1rem; font-size: .82rem; }
.gallery figure { margin-right: 1rem; }
figure { margin: 1rem 0; break-inside: avoid; }
img { max-width: 100%; }
figcaption { font-size: .88rem; color: #46525e; }
@media print { .table { overflow: visible; } table { font-size: .7rem; } }
"""
WARNING = "Warning: "
END = "</body></html>\n"
SCREEN_DPI = 110
WIDE_FROM = 9
"""Columns from which a table is set smaller, so that it fits the page."""
UNBROKEN = 24
"""A cell of up to so many characters stays on one line."""
VERDICT_RANKS = {verdict: rank for rank, verdict in enumerate(VERDICT_COLOURS)}
VERDICT_MARKS = {"significant": "marked", "not tested": "muted"}


class Page:
    """Collects the parts of a report, from the top."""

    def __init__(self, title: str, verdict: str, notes: Sequence[str]) -> None:
        """The warnings among the run's notes come right below the verdict."""
        self._title, self._notes = title, notes
        self._parts = [tag("h1", title), tag("p", verdict, "verdict")]
        self._parts += [tag("p", note, "warning") for note in notes if note.startswith(WARNING)]

    def heading(self, text: str, level: int = 2) -> None:
        """Start a section."""
        self._parts.append(tag(f"h{level}", text))

    def paragraph(self, text: str) -> None:
        """Add plain text."""
        self._parts.append(tag("p", text))

    def bullets(self, items: Iterable[str]) -> None:
        """Add a list."""
        self._parts += ["<ul>", *(tag("li", item) for item in items), "</ul>"]

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[Any]],
        marked: Iterable[bool] | None = None,
    ) -> None:
        """Add a table, as `table_html` makes it."""
        self._parts.append(table_html(header, rows, marked))

    def figure(self, png: bytes, caption: str) -> None:
        """Add a picture of `drawing.png`. It is shown at screen size, and saves at print size."""
        from PIL import Image

        picture = Image.open(io.BytesIO(png))
        width = round(picture.width * SCREEN_DPI / picture.info["dpi"][0])
        caption = f"{caption} {picture.info.get('Comment', '')}".strip()
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        image = f'<img src="{source}" width="{width}" alt="{escape(caption)}">'
        self._parts.append(f"<figure>{image}{tag('figcaption', caption)}</figure>")

    def gallery(self, figures: Iterable[tuple[bytes, str]], *, large: bool = False) -> None:
        """Add pictures side by side: three to a row, or two `large` ones."""
        self._parts.append(f"<div{_class('gallery large' if large else 'gallery')}>")
        for png, caption in figures:
            self.figure(png, caption)
        self._parts.append("</div>")

    def finish(self, methods: str, references: Sequence[str]) -> str:
        """The whole page, ending with the account of the inputs and the methods."""
        self.heading("What was used and what was left out")
        self.bullets(note for note in dict.fromkeys(self._notes) if not note.startswith(WARNING))
        self.heading("Methods, for a manuscript")
        self.paragraph(methods)
        self.bullets(references)
        head = (
            '<meta charset="utf-8"><meta name="viewport" '
            f'content="width=device-width">{tag("title", self._title)}<style>{STYLE}</style>'
        )
        body = "\n".join(self._parts)
        return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}\n{END}'


def table_html(
    header: Sequence[str], rows: Iterable[Sequence[Any]], marked: Iterable[bool] | None = None
) -> str:
    """Numbers get three decimals, and None or NaN an empty cell.

    A column with no value is left out, and so is a row with none after its first cell. The rows
    that are `marked` stand out. A column headed Verdict sorts the rows and marks the significant.
    """
    listed = list(rows)
    marks = [""] * len(listed)
    if marked is not None:
        marks = ["marked" if is_marked else "" for is_marked in marked]
    elif "Verdict" in header:
        place = header.index("Verdict")
        listed.sort(key=lambda row: VERDICT_RANKS.get(row[place], len(VERDICT_RANKS)))
        marks = [VERDICT_MARKS.get(row[place], "") for row in listed]
    texts = [[_cell(value) for value in row] for row in listed]
    kinds = {
        column: "" if any(_is_word(row[column]) for row in listed) else "number"
        for column in range(len(header))
        if any(row[column] for row in texts)
    }
    heads = "".join(tag("th", header[column], kind) for column, kind in kinds.items())
    lines = [f"<tr>{heads}</tr>"]
    for row, mark in zip(texts, marks):
        if any(row[1:]) or len(row) == 1:
            cells = "".join(_data_tag(row[column], kind) for column, kind in kinds.items())
            lines.append(f"<tr{_class(mark)}>{cells}</tr>")
    opening = f"<table{_class('wide' if len(kinds) >= WIDE_FROM else '')}>"
    return "\n".join([f'<div class="table">{opening}', *lines, "</table></div>"])


def percent(part: float, whole: float = 1) -> str:
    """A share, which reads as 0 or 100 only if it is.

    >>> percent(1, 3), percent(1, 10**6), percent(0)
    ('33.3%', 'under 0.1%', '0.0%')
    """
    share = part / whole
    if 0 < share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def tag(name: str, text: str, kind: str = "") -> str:
    """An element that holds plain text."""
    return f"<{name}{_class(kind)}>{escape(text)}</{name}>"


def _class(kind: str) -> str:
    return f' class="{kind}"' if kind else ""


def _data_tag(text: str, kind: str) -> str:
    return tag("td", text, kind or ("short" if " " in text and len(text) <= UNBROKEN else ""))


def _is_word(value: Any) -> bool:
    """Numbers that come formatted, such as '12.5%', are aligned like the others."""
    return isinstance(value, str) and any(map(str.isalpha, value.removeprefix("under ")))


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
