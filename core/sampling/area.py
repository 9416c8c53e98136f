"""The `area` pool and the background sample of a study area, whose cells arrive in blocks."""

from __future__ import annotations

from .. import limits
from ..arrays import Floats, Ints
from .cells import Cells
from .pools import Pool
from .samples import EQUAL, Reservoir, sample_cells


class AreaSample:
    """Keeps at most `pool_cells`, among which are the `background_cells` of the background."""

    def __init__(self, background_cells: int, seed: int, pool_cells: int = limits.POOL_CELLS):
        self._background_cells, self._seed = background_cells, seed
        self._reservoir = Reservoir(max(pool_cells, background_cells), seed, EQUAL)

    def add(self, ids: Ints, values: Floats) -> None:
        """Offer cells with their (cells, predictors) values."""
        self._reservoir.add(ids, values)

    def finish(self) -> tuple[Pool, Cells]:
        """The pool and the background."""
        cells = self._reservoir.sample()[0]
        background = sample_cells(cells, self._background_cells, self._seed)
        return Pool(cells, size=self._reservoir.seen), background
