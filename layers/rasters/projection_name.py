"""A name for one set of projection layers, from how their files differ from the predictors'."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from .bands import Raster, folder_and_name


def projection_name(projection: Sequence[Raster], predictors: Sequence[Raster]) -> str:
    """The name of a single file. Else their folder, and the words that all of them add.

    Layers that the projection shares with the predictors, such as soil, say nothing of it.
    """
    sources = {layer.source for layer in predictors}
    ours = [folder_and_name(layer) for layer in predictors]
    theirs = [folder_and_name(layer) for layer in projection if layer.source not in sources]
    if len(theirs) == 1 and theirs[0][1] not in [name for _, name in ours]:
        return theirs[0][1]
    if not theirs:
        return "projection"
    # The folder of most of them, unless it holds predictors too or would name the user.
    folders = [folder for folder, _ in theirs]
    folder, used = max(folders, key=folders.count), [folder for folder, _ in ours]
    first, *others = (_words(name) for at, name in theirs if at == folder)
    old = {word for _, name in ours for word in _words(name)}
    words = [word for word in first if word not in old and all(word in other for other in others)]
    if folder not in (*used, Path.home()) and folder.name not in words:
        # Of today/bio and 2070/bio, it is the folders above that differ.
        known = {part for other in (*used, Path.home()) for part in other.parts}
        words[:0] = [part for part in folder.parts if part not in known][-2:]
    return " ".join(words) or "projection"


def _words(name: str) -> list[str]:
    return re.split(r"[_\s]+", name)
