"""An HTML page. Every text that goes in is escaped."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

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
td { white-space: nowrap; }
.gallery figure { margin-right: 1rem; }
figure { margin: 1rem 0; break-inside: avoid; }
img { max-width: 100%; }
figcaption { font-size: .88rem; color: #46525e; }
"""
WARNING = "Warning: "


class Page:
    """Collects the parts of a report, from the top."""

    def __init__(self, title: str, verdict: str, notes: Sequence[str]) -> None:
        """The warnings among the run's notes come right below the verdict."""
        self._title, self._notes = title, notes
        self._parts = [_tag("h1", title), _tag("p", verdict, "verdict")]
        self._parts += [_tag("p", note, "warning") for note in notes if note.startswith(WARNING)]

    def heading(self, text: str, level: int = 2) -> None:
        """Start a section."""
        self._parts.append(_tag(f"h{level}", text))

    def paragraph(self, text: str) -> None:
        """Add plain text."""
        self._parts.append(_tag("p", text))

    def bullets(self, items: Iterable[str]) -> None:
        """Add a list."""
        self._parts += ["<ul>", *(_tag("li", item) for item in items), "</ul>"]

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Add a table. Numbers get three decimals, and None or NaN an empty cell."""
        rows = list(rows)
        kinds = [
            "" if any(isinstance(row[i], str) for row in rows) else "number"
            for i in range(len(header))
        ]
        self._parts.append('<div class="table"><table>')
        for tag, row in [("th", header), *(("td", row) for row in rows)]:
            cells = (_tag(tag, _cell(cell), kind) for cell, kind in zip(row, kinds))
            self._parts.append(f"<tr>{''.join(cells)}</tr>")
        self._parts.append("</table></div>")

    def figure(self, png: bytes, caption: str) -> None:
        """Add a picture."""
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        image = f'<img src="{source}" alt="{escape(caption)}">'
        self._parts.append(f"<figure>{image}{_tag('figcaption', caption)}</figure>")

    def gallery(self, figures: Iterable[tuple[bytes, str]]) -> None:
        """Add small pictures side by side."""
        self._parts.append('<div class="gallery">')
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
            f'content="width=device-width">{_tag("title", self._title)}<style>{STYLE}</style>'
        )
        body = "\n".join(self._parts)
        return (
            f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'
        )


def percent(part: float, whole: float = 1) -> str:
    """A share, which reads as 0 or 100 only if it is.

    >>> percent(1, 3), percent(1, 10**6), percent(0)
    ('33.3%', 'under 0.1%', '0.0%')
    """
    share = part / whole
    if 0 < share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
