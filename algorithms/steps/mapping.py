"""Streaming a stack through a calculation, into rasters and the pictures of a report."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ...core.arrays import Numbers
from ...core.parallel.tasks import Progress, stage
from ...layers.areas.regions import Region
from ...layers.output.rasters import Preview, RasterWriter, bands_at_once
from ...layers.output.styles import Ramp, class_style, ramp_style
from ...layers.rasters.census import Census
from ...layers.rasters.stack import Block, Stack
from ..framework.job import Job
from ..framework.outputs import Outputs

Result = TypeVar("Result")


def over_blocks(
    job: Job,
    stack: Stack,
    region: Region | None,
    work: Callable[[Block], Result],
    progress: Progress,
    area: str = "",
) -> Iterator[tuple[Block, Result]]:
    """Each block with its result, from the north. A named area's cells are accounted for."""
    census = Census(stack)
    blocks = stack.blocks(region, progress)
    for block, result in job.in_order(lambda block: (block, work(block)), blocks):
        census.add(block)
        yield block, result
    if area:
        job.note(census.account(area))


class Maps:
    """The raster outputs over one region of a stack. One that is not wanted costs nothing."""

    def __init__(self, outputs: Outputs, stack: Stack, region: Region | None) -> None:
        self._outputs, self.stack, self.region = outputs, stack, region
        self.extent = stack.extent(region)
        if not self.extent.size:
            Census(stack).account("mapped area")
        self._writers: dict[str, RasterWriter] = {}
        self.previews: dict[tuple[str, int], Preview] = {}
        """By output and band, if there is a report."""

    def add(
        self,
        name: str,
        bands: Sequence[str],
        *,
        ramp: Ramp = (),
        classes: Ramp = (),
        shown: int = 0,
    ) -> None:
        """Declare an output. The first `shown` bands get a picture."""
        grid = self.stack.grid
        if name in self._outputs:
            kind = "float32" if not classes else "uint8" if classes[-1][0] < 255 else "int32"
            self._writers[name] = self._outputs.raster(
                name, grid, self.extent, bands, kind, classes
            )
            self._outputs.style(name, class_style(classes) if classes else ramp_style(ramp))
        if "REPORT" in self._outputs:
            for band in range(min(shown, len(bands))):
                self.previews[name, band] = Preview(
                    grid, self.extent, 700 if len(bands) == 1 else 300
                )

    def recolour(self, name: str, ramp: Ramp) -> None:
        """Change an output's ramp, once its values are known."""
        self._outputs.style(name, ramp_style(ramp))

    def write(self, block: Block, band: int = 0, **values: Numbers) -> None:
        """Write the values of a block's valid cells to each output named."""
        for name, cells in values.items():
            if name in self._writers:
                self._writers[name].write(block.window, block.valid, cells, band)
            if (name, band) in self.previews:
                self.previews[name, band].write(block.window, block.valid, cells)

    def passes(
        self, bands: int, files: int, progress: Progress
    ) -> Iterator[tuple[range, Progress]]:
        """Groups of as many bands as one pass can write, each with its part of the progress."""
        step = bands_at_once(self.extent, files)
        for start in range(0, bands, step):
            end = min(start + step, bands)
            yield range(start, end), stage(progress, start / bands, end / bands)
