"""Bands on one grid, read block by block so that memory does not grow with the area."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core import limits
from ...core.arrays import Flags, Floats, Ints
from ...core.errors import NicheCheckError
from ...core.parallel.tasks import Progress
from ..areas.regions import Region
from ..grid import Grid, Window
from .bands import Band
from .names import distinct
from .reader import Reader

TILE = 256
BLOCK_VALUES = 2_500_000
BLOCK_CELLS = 500_000
LARGEST_CODE = 2**24


@dataclass(frozen=True)
class Block:
    """A window of a stack."""

    grid: Grid
    window: Window
    inside: Flags
    """(rows, columns) cells in the region"""
    valid: Flags
    """(rows, columns) cells in the region that have data in every band"""
    values: Floats
    """(bands, valid cells)"""
    with_data: Ints
    """For each band, how many cells of the region have data."""

    @property
    def ids(self) -> Ints:
        """The valid cells' ids, ascending."""
        rows, columns = self.window.shape
        every = self.grid.ids(np.arange(rows)[:, None] + self.window.top, np.arange(columns))
        return every[self.valid] + self.window.left


class Stack:
    """Bands on a grid. Use it from one thread."""

    def __init__(self, bands: Sequence[Band], grid: Grid, warp: bool = False) -> None:
        limits.PREDICTORS.check(len(bands))
        self.bands, self.grid = list(bands), grid
        self.names = distinct([band.name for band in bands])
        self.categorical = [index for index, band in enumerate(bands) if band.categorical]
        by_source = {band.source: band for band in bands}
        self._readers = {source: Reader(band, grid, warp) for source, band in by_source.items()}

    def extent(self, region: Region | None) -> Window:
        """The window that holds the region."""
        return self.grid.window & region.window if region else self.grid.window

    def blocks(self, region: Region | None, progress: Progress) -> Iterator[Block]:
        """Read the region's extent, from the north."""
        windows = self._windows(self.extent(region))
        for done, window in enumerate(windows):
            progress(done / len(windows))
            yield self.read(window, region)
        progress(1)

    def read(
        self, window: Window, region: Region | None = None, more_in_row: bool = False
    ) -> Block:
        """Read one window. If more of its row follow, files that are stored by rows stay cached."""
        inside = region.mask(window) if region else np.ones(window.shape, bool)
        valid = inside.copy()
        with_data = np.zeros(len(self.bands), int)
        values: Floats = np.empty((len(self.bands), *window.shape))
        for index, band in enumerate(self.bands if inside.any() else []):
            has_data = self._readers[band.source].read(band, window, values[index])
            with_data[index] = np.count_nonzero(has_data & inside)
            valid &= has_data
        for reader in self._readers.values():
            if not (more_in_row and reader.striped):
                reader.release(window)
        values = values.reshape(len(self.bands), -1)
        if not valid.all():
            values = values.take(np.flatnonzero(valid), axis=1)
        for index in self.categorical:
            if np.abs(values[index]).max(initial=0) > LARGEST_CODE:
                raise NicheCheckError(
                    f"Layer '{self.names[index]}' has class codes beyond {LARGEST_CODE:,}. "
                    "Number its classes from 1, and mark its NoData value."
                )
        return Block(self.grid, window, inside, valid, values, with_data)

    def fill_values(self) -> list[str]:
        """Each untagged fill value that was met so far, with its layer."""
        return [
            f"{value:.10g} in {name}"
            for name, band in zip(self.names, self.bands)
            for (number, value), is_fill in self._readers[band.source].fills.items()
            if is_fill and number == band.number
        ]

    def check_classes(self, codes: Sequence[Floats]) -> None:
        """Raise if the categorical bands have too many codes between them."""
        counts = {self.names[index]: len(found) for index, found in zip(self.categorical, codes)}
        most = max(counts, key=counts.__getitem__, default="")
        replace(
            limits.CLASSES,
            what=f"classes, most of them in '{most}'",
            remedy=f"{limits.CLASSES.remedy} CATEGORICAL_BANDS picks single bands of a stack.",
        ).check(sum(counts.values()))

    def _windows(self, extent: Window) -> list[Window]:
        """Windows that follow the files' own blocks and never straddle a row of output tiles."""
        if not extent.size:
            return []
        cells = min(BLOCK_CELLS, BLOCK_VALUES // len(self.bands))
        readers = self._readers.values()
        if any(reader.striped for reader in readers):
            band_rows, columns = TILE, extent.shape[1]
            rows = max(1, cells // columns)
        else:
            band_rows = rows = TILE * (1 + any(reader.block_rows > TILE for reader in readers))
            columns = max(1, cells // rows // rows) * rows
        return [
            Window(top, left, min(top + rows, start + band_rows), left + columns) & extent
            for start in range(extent.top, extent.bottom, band_rows)
            for top in range(start, min(start + band_rows, extent.bottom), rows)
            for left in range(extent.left, extent.right, columns)
        ]
