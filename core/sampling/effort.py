"""Where collectors went, and how hard they worked there: the `collections` and `effort` pools."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from .cells import NOT_FOUND, Cells
from .pools import Pool
from .samples import EQUAL, WEIGHTED, Reservoir


def distinct_pairs(species: Ints, cells: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs of species and cell numbers, sorted."""
    # In 64 bits, since the default integer has 32 on Windows.
    stride = int(cells.max(initial=0)) + 1
    return np.divmod(np.unique(species.astype(np.int64) * stride + cells), stride)


def count_effort(cells: Cells, ids: Ints, species: Any = None) -> Ints:
    """How many species were recorded in each of the cells; without `species`, how many records.

    `ids` and `species` have each record's cell and name. Records in other cells are left out.

    >>> cells = Cells(np.array([3, 5, 9]), np.zeros((3, 1)))
    >>> count_effort(cells, np.array([5, 5, 5, 9, 4]), ["a", "b", "a", "a", "a"]).tolist()
    [0, 2, 1]
    """
    positions = cells.positions_of(np.asarray(ids))
    inside = positions != NOT_FOUND
    positions = positions[inside]
    if species is not None:
        numbers = np.unique(np.asarray(species)[inside], return_inverse=True)[1]
        positions = distinct_pairs(numbers, positions)[1]
    return np.bincount(positions, minlength=len(cells))


def collection_pools(cells: Cells, effort: Floats | Ints) -> dict[str, Pool]:
    """The cells with any effort, to be drawn equally and in proportion to it."""
    weighted = Pool(replace(cells, weights=None), effort)
    return {"collections": Pool(weighted.cells), "effort": weighted}


class EffortSample:
    """The same pools from a raster of effort, whose cells arrive in blocks."""

    def __init__(self, seed: int) -> None:
        self._equal = Reservoir(limits.POOL_CELLS, seed, EQUAL)
        self._weighted = Reservoir(limits.POOL_CELLS, seed, WEIGHTED)
        self._least = np.inf

    @property
    def is_empty(self) -> bool:
        """Whether no cell has had any effort."""
        return not self._equal.seen

    def add(self, ids: Ints, values: Floats, effort: Floats) -> None:
        """Offer cells with their (cells, predictors) values. Those without effort are left out."""
        visited = np.flatnonzero(effort > 0)
        self._least = float(effort[visited].min(initial=self._least))
        self._equal.add(ids[visited], values[visited])
        self._weighted.add(ids[visited], values[visited], effort[visited])

    def pools(self, unvisited: Cells) -> dict[str, Pool]:
        """`unvisited` cells hold records although the raster has no effort. They get its least."""
        if self.is_empty:
            raise NicheCheckError("The raster of effort has no cell above 0 in the study area.")
        self.add(unvisited.ids, unvisited.values, np.full(len(unvisited), self._least))
        return {
            "collections": Pool(self._equal.sample()[0], size=self._equal.seen),
            "effort": Pool(*self._weighted.sample(), size=self._equal.seen),
        }
