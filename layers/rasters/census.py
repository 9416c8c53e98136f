"""Counting the cells of a pass over a stack, to say which were left out and why."""

from __future__ import annotations

import numpy as np

from ...core.errors import NicheCheckError
from .stack import Block, Stack


class Census:
    """The cells of the blocks so far."""

    def __init__(self, stack: Stack) -> None:
        self._stack, self._grid, self._names = stack, stack.grid, stack.names
        self._inside, self._valid, self._with_data = 0, 0, np.zeros(len(stack.bands), int)

    def add(self, block: Block) -> None:
        """Count a block."""
        self._inside += int(np.count_nonzero(block.inside))
        self._valid += block.values.shape[1]
        self._with_data += block.with_data

    def account(self, area: str) -> str:
        """After a pass, what became of the cells. Raises with the cause if none is left."""
        inside, valid, with_data = self._inside, self._valid, self._with_data
        if valid:
            outside = self._grid.window.size - inside
            gaps = [
                f"{self._names[i]} {n:,}" for i, n in enumerate(with_data.max() - with_data) if n
            ]
            text = (
                f"The {area} has {valid:,} cells with data in every layer. Left out: "
                f"{inside - valid:,} cells with missing data"
            )
            if outside:
                text += f" and {outside:,} outside the {area}"
            if gaps:
                text += f". Layers with fewer cells than the fullest: {', '.join(gaps)}"
            if fills := self._stack.fill_values():
                text += f". Fill values without a NoData tag count as missing: {', '.join(fills)}"
            return f"{text}."
        if not inside:
            raise NicheCheckError(
                f"The {area} holds no cell of the rasters ({self._grid}). Check its CRS and extent."
            )
        empty = [name for name, count in zip(self._names, with_data) if not count]
        if empty:
            raise NicheCheckError(
                f"There is no data in the {area} in: {', '.join(empty)}. Leave such layers out, "
                "or check their NoData values."
            )
        raise NicheCheckError(
            f"No cell of the {area} has data in every layer. The sparsest is "
            f"'{self._names[with_data.argmin()]}'. Leave it out, or fill its gaps."
        )
