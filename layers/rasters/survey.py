"""One pass over the study area: samples of it, the records' cells, and the collectors' effort."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core import limits
from ...core.arrays import Floats, Ints
from ...core.errors import NicheCheckError
from ...core.parallel.tasks import Progress
from ...core.sampling.cells import Cells, Reservoir, sample_cells
from ...core.sampling.pools import Pool
from ..areas.regions import Region
from ..records.records import Fate, Records
from ..records.taxa import species_key
from .census import Census
from .stack import Block, Stack

EQUAL, WEIGHTED = 0, 1


@dataclass(frozen=True)
class Survey:
    """What the pass found."""

    area: Pool
    background: Cells
    classes: dict[int, Floats]
    records: list[Records]
    """Those given, now with every reason for leaving one out."""
    record_cells: Cells
    raster_pools: dict[str, Pool]
    account: str

    def species(self, records: Records, which: Sequence[int]) -> dict[str, Cells]:
        """The cells of some species, each cell once."""
        species, cells = _pairs(records.species, records, self.record_cells).T
        starts = species.searchsorted(np.arange(len(records.names) + 1))
        return {
            records.names[i]: self.record_cells.take(cells[starts[i] : starts[i + 1]])
            for i in which
        }

    def record_pools(self, collections: Records, occurrences: Records | None) -> dict[str, Pool]:
        """The `collections` and `effort` pools: species per cell in both inputs together."""
        inputs = [
            own for own in (collections, occurrences) if own and (own.named or own is occurrences)
        ]
        numbers: dict[str, int] = {}
        pairs = [np.zeros((0, 2), int)]
        for own in inputs:
            shared = [numbers.setdefault(species_key(name), len(numbers)) for name in own.names]
            pairs.append(_pairs(np.array([*shared, 0])[own.species], own, self.record_cells))
        size = len(self.record_cells)
        species, cells = np.concatenate(pairs).T
        effort = np.bincount(_distinct(species, cells, size)[:, 1], minlength=size)
        if not collections.named:
            used = self.record_cells.ids.searchsorted(
                collections.cells[collections.fate == Fate.USED]
            )
            effort = np.maximum(effort, np.bincount(used, minlength=size))
        return {"collections": Pool(self.record_cells), "effort": Pool(self.record_cells, effort)}


def _pairs(species: Ints, records: Records, cells: Cells) -> Ints:
    used = records.fate == Fate.USED
    return _distinct(species[used], cells.ids.searchsorted(records.cells[used]), len(cells))


def _distinct(species: Ints, cells: Ints, cell_count: int) -> Ints:
    """The distinct (species, cell) pairs, sorted."""
    size = max(cell_count, 1)
    return np.stack(np.divmod(np.unique(species * size + cells), size), axis=1)


class _RecordCells:
    """Picks up the values of the cells that hold records, as the blocks go by."""

    def __init__(self, stack: Stack, records: Sequence[Records]) -> None:
        used = [own.cells[own.fate == Fate.USED] for own in records]
        self.ids = np.unique(np.concatenate([np.zeros(0, np.int64), *used]))
        self._rows, self._columns = stack.grid.rows_and_columns(self.ids)
        self.fate = np.full(len(self.ids), int(Fate.OUTSIDE_THE_STUDY_AREA))
        self.values = np.zeros((len(self.ids), len(stack.bands)), np.float32)
        self.effort = np.zeros(len(self.ids))

    def add(self, block: Block, ids: Ints, effort: Floats | None) -> None:
        top, left, bottom, right = block.window
        here = np.arange(*self._rows.searchsorted([top, bottom]))
        here = here[(self._columns[here] >= left) & (self._columns[here] < right)]
        at = self._rows[here] - top, self._columns[here] - left
        self.fate[here[block.inside[at]]] = Fate.NO_PREDICTOR_DATA
        here = here[block.valid[at]]
        found = ids.searchsorted(self.ids[here])
        self.fate[here], self.values[here] = Fate.USED, block.values[:, found].T
        if effort is not None:
            self.effort[here] = effort[found]

    def settle(self, records: Records) -> Records:
        used = records.fate == Fate.USED
        fate = records.fate.copy()
        fate[used] = self.fate[self.ids.searchsorted(records.cells[used])]
        return replace(records, fate=fate)


class _RasterPools:
    """Samples the cells above 0 of an effort raster, equally and by weight."""

    def __init__(self, raster: Stack, seed: int) -> None:
        self._raster = raster
        self._equal = Reservoir(limits.POOL_CELLS, seed, EQUAL)
        self._weighted = Reservoir(limits.POOL_CELLS, seed, WEIGHTED)
        self._smallest = np.inf

    def add(self, block: Block, ids: Ints, values: Floats) -> Floats:
        effort = read_effort(self._raster, block)
        positive = np.flatnonzero(effort > 0)
        self._smallest = effort[positive].min(initial=self._smallest)
        self._offer(ids[positive], values[positive], effort[positive])
        return effort

    def pools(self, records: _RecordCells) -> dict[str, Pool]:
        if not self._equal.seen:
            raise NicheCheckError(
                f"COLLECTION_RASTER '{self._raster.names[0]}' "
                "has no cell above 0 in the study area."
            )
        lacking = (records.fate == Fate.USED) & (records.effort <= 0)
        self._offer(
            records.ids[lacking], records.values[lacking], np.full(lacking.sum(), self._smallest)
        )
        return {
            "collections": Pool(self._equal.sample()[0], size=self._equal.seen),
            "effort": Pool(*self._weighted.sample(), size=self._equal.seen),
        }

    def _offer(self, ids: Ints, values: Floats, effort: Floats) -> None:
        self._equal.add(ids, values)
        self._weighted.add(ids, values, effort)


def read_effort(raster: Stack, block: Block) -> Floats:
    """An effort raster's values at a block's valid cells, with 0 where it has none."""
    own = raster.read(block.window)
    effort = np.zeros(block.window.shape)
    effort[own.valid] = np.maximum(own.values[0], 0)
    return effort[block.valid]


def survey(
    stack: Stack,
    region: Region | None,
    records: Sequence[Records],
    *,
    background: int,
    seed: int,
    progress: Progress,
    effort: Stack | None = None,
    pool_cells: int = limits.POOL_CELLS,
) -> Survey:
    """Read the study area once, keeping at most `pool_cells` of it. The records must be placed."""
    area = Reservoir(max(pool_cells, background), seed, EQUAL)
    found = _RecordCells(stack, records)
    raster = _RasterPools(effort, seed) if effort else None
    classes = {index: np.zeros(0) for index in stack.categorical}
    census = Census(stack)
    for block in stack.blocks(region, progress):
        ids, values = block.ids, block.values.astype(np.float32).T
        census.add(block)
        area.add(ids, values)
        found.add(block, ids, raster.add(block, ids, values) if raster else None)
        classes = {i: np.union1d(codes, np.unique(values[:, i])) for i, codes in classes.items()}
        stack.check_classes(list(classes.values()))
    account = census.account("study area")

    cells = area.sample()[0]
    used = found.fate == Fate.USED
    return Survey(
        Pool(cells, size=area.seen),
        sample_cells(cells, background, seed),
        classes,
        [found.settle(own) for own in records],
        Cells(found.ids[used], found.values[used]),
        raster.pools(found) if raster else {},
        account,
    )
