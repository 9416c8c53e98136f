"""The .qml file beside an output. QGIS applies it to every dataset of the same stem."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..sources import Source
from .containers import embed_style
from .formats import RASTER_SUFFIXES
from .staging import Staging

SIGNED = re.compile(r"(.*)<!-- NicheCheck's style for the (\S*) file, (\w+) -->\n", re.DOTALL)
UNSIGNED = re.compile(r'<qgis version="3\.22\.0" styleCategories="Symbology">.*</qgis>\n')
"""The styles of version 0.2. QGIS itself never writes a style on one line."""


def stage_styles(
    staging: Staging,
    styles: Mapping[Path, str],
    staged: Mapping[Path, Path],
    inputs: Iterable[Source],
) -> list[str]:
    """Save each layer's style, which may be empty, and return notes on those that were not."""
    taken = {Path(source.place).resolve().with_suffix(".qml") for source in inputs if source.place}
    notes = []
    # Rasters go first, since a GeoPackage can hold its style itself.
    for path in sorted(styles, key=lambda file: file.suffix.lower() not in RASTER_SUFFIXES):
        style, sidecar = styles[path], path.with_suffix(".qml")
        owner = _owner(sidecar, path)
        if owner == path and sidecar not in taken and sidecar not in staged:
            if style:
                signature = f"style for the {path.suffix} file, {_checksum(style)}"
                text = f"{style}<!-- NicheCheck's {signature} -->\n"
                staging.reserve(sidecar).write_text(text, encoding="utf-8")
                taken.add(sidecar)
            else:
                staging.remove(sidecar)
        elif style and owner and path.suffix.lower() == ".gpkg":
            embed_style(staged[path], style)
        elif style:
            whose = "also styles another file" if owner else "was not written by NicheCheck"
            notes.append(f"The style of '{path.name}' was not saved: '{sidecar.name}' {whose}.")
    return notes


def saved_style(path: Path) -> str:
    """The style that NicheCheck saved beside a file, or an empty text."""
    sidecar = path.with_suffix(".qml")
    text = sidecar.read_text(encoding="utf-8", errors="replace") if sidecar.is_file() else ""
    signed = SIGNED.fullmatch(text)
    return signed[1] if signed and signed[2] == path.suffix else ""


def _owner(sidecar: Path, path: Path) -> Path | None:
    """The dataset whose style we may write in a sidecar, or None if it is the user's own."""
    if not sidecar.exists():
        return path
    text = sidecar.read_text(encoding="utf-8", errors="replace")
    signed = SIGNED.fullmatch(text)
    if signed and signed[3] == _checksum(signed[1]):
        styled = path.with_suffix(signed[2])
        return styled if styled.exists() else path
    return path if UNSIGNED.fullmatch(text) else None


def _checksum(style: str) -> str:
    """It shows whether a style was edited by hand."""
    return f"{zlib.crc32(style.encode()):08x}"
