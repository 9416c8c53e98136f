"""The `area` pool of a study area, whose cells arrive in blocks."""

from __future__ import annotations

from .. import limits
from ..arrays import Floats, Ints
from .pools import Pool
from .samples import EQUAL, WEIGHTED, Reservoir


class AreaSample:
    """Keeps at most `size` cells. If `weighted`, they count by their ground area."""

    def __init__(self, seed: int, size: int = limits.POOL_CELLS, *, weighted: bool = False):
        self._reservoir = Reservoir(size, seed, WEIGHTED if weighted else EQUAL)

    def add(self, ids: Ints, values: Floats, areas: Floats | None = None) -> None:
        """Offer cells with their (cells, predictors) values."""
        self._reservoir.add(ids, values, areas)

    def pool(self) -> Pool:
        """The sample, which stands for all the cells offered."""
        return Pool(*self._reservoir.sample(), size=self._reservoir.seen)
