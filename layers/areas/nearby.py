"""The cells near any number of features, found a batch at a time so that memory stays level."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from osgeo import ogr

from ...core.arrays import Flags, Floats
from ..grid import Grid, Window
from .geometries import outline_points

BATCH_POINTS = 500_000
"""Each takes about 200 bytes on its way into a search tree, and each batch costs a pass."""
FEATURE_POINTS = 4
"""A feature's overhead in memory, counted in points."""
STRIP_CELLS = 500_000


def batches(
    geometries: Iterable[ogr.Geometry], grid: Grid
) -> Iterator[tuple[Floats, list[ogr.Geometry]]]:
    """The (n, 2) points along some of the geometries, and the polygons among those."""
    runs: list[Floats] = []
    polygons, size = [], 0
    for geometry in geometries:
        outline = outline_points(geometry, grid)
        runs += outline
        size += FEATURE_POINTS + sum(map(len, outline))
        if geometry.GetDimension() == 2:
            polygons.append(geometry)
        if size >= BATCH_POINTS:
            yield np.concatenate(runs), polygons
            runs, polygons, size = [], [], 0
    if runs:
        yield np.concatenate(runs), polygons


class MarkedCells:
    """Cells of a window, at one bit each."""

    def __init__(self, window: Window) -> None:
        self.window = window
        rows, columns = window.shape
        self._bits = np.zeros((rows, -(-columns // 8)), np.uint8)

    def strips(self, part: Window) -> list[Window]:
        """Windows of a modest size that cover what lies here of another."""
        part = part & self.window
        if not part.size:
            return []
        step = -(-STRIP_CELLS // self.window.shape[1])
        return [
            part._replace(top=top, bottom=min(top + step, part.bottom))
            for top in range(part.top, part.bottom, step)
        ]

    def add(self, window: Window, mask: Flags) -> None:
        """Mark more cells."""
        rows, columns = window.within(self.window)
        flags = np.unpackbits(self._bits[rows], axis=1)
        flags[:, columns] |= mask
        self._bits[rows] = np.packbits(flags, axis=1)

    def mask(self, window: Window) -> Flags:
        """Which cells of a window are marked."""
        rows, columns = window.within(self.window)
        return np.unpackbits(self._bits[rows], axis=1)[:, columns].astype(bool)
