"""Names in any script, on figures whose default font has little more than Latin and Cyrillic."""

from __future__ import annotations

import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

SHAPED = range(0x0900, 0x0E00)
"""The scripts of South Asia, whose letters change place and form within a word."""


def make_legible(figure: Any) -> str:
    """Give each text a font that has its letters, or else a number. Returns the numbers' key."""
    from matplotlib.text import Text
    from matplotlib.ticker import FixedLocator

    numbers: dict[str, str] = {}

    def legible(text: str) -> tuple[str, dict[str, str]]:
        if text.isascii():
            return text, {}
        if family := _family_for(frozenset(text) - {"\n"}):
            return text, {"family": family}
        return numbers.setdefault(text, f"[{len(numbers) + 1}]"), {}

    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            # Named ticks are written anew at each drawing, from their formatter.
            if isinstance(axis.get_major_locator(), FixedLocator):
                names = axis.get_major_formatter().format_ticks(axis.get_majorticklocs())
                if not "".join(names).isascii():
                    texts, fonts = zip(*map(legible, names))
                    for tick, font in zip(axis.set_ticklabels(texts), fonts):
                        tick.update(font)
    for artist in figure.findobj(Text):
        text, font = legible(artist.get_text())
        artist.update({"text": text, **font})
    return "; ".join(f"{number} {name}" for name, number in numbers.items()).replace(r"\$", "$")


@cache
def _family_for(letters: frozenset[str]) -> str:
    """An installed font that draws these letters. matplotlib only sets them from left to right."""
    from matplotlib.font_manager import fontManager
    from matplotlib.ft2font import FT2Font

    if any(
        ord(letter) in SHAPED or unicodedata.bidirectional(letter) in ("R", "AL")
        for letter in letters
    ):
        return ""
    fonts = [
        font
        for font in fontManager.ttflist
        # The last-resort fonts have a box for every letter.
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    ]
    fonts.sort(key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name))
    for font in fonts:
        with suppress(OSError, RuntimeError):
            face = FT2Font(font.fname)
            if face.scalable and all(face.get_char_index(ord(letter)) for letter in letters):
                return str(font.name)
    return ""
