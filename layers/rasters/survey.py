"""One pass over the study area: samples of it, the records' cells, and the collectors' effort."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core import limits
from ...core.arrays import Floats, Ints
from ...core.parallel.tasks import Progress
from ...core.sampling.area import AreaSample
from ...core.sampling.cells import Cells
from ...core.sampling.effort import EffortSample, collection_pools, count_effort, distinct_pairs
from ...core.sampling.pools import Pool
from ..areas.regions import Region
from ..ground_area import cell_km2
from ..records.records import Fate, Records
from ..records.taxa import species_key
from .census import Census
from .stack import Block, Stack


@dataclass(frozen=True)
class Survey:
    """What the pass found."""

    area: Pool
    classes: dict[int, Floats]
    records: list[Records]
    """Those given, now with every reason for leaving one out."""
    record_cells: Cells
    raster_pools: dict[str, Pool]
    account: str

    def species(self, records: Records, which: Sequence[int]) -> dict[str, Cells]:
        """The cells of some species, each cell once."""
        used = records.fate == Fate.USED
        positions = self.record_cells.positions_of(records.cells[used])
        species, cells = distinct_pairs(records.species[used], positions)
        starts = species.searchsorted(np.arange(len(records.names) + 1))
        return {
            records.names[i]: self.record_cells.take(cells[starts[i] : starts[i + 1]])
            for i in which
        }

    def record_pools(self, collections: Records, occurrences: Records | None) -> dict[str, Pool]:
        """The `collections` and `effort` pools: species per cell in both inputs together.

        Collections with one name or none, such as Maxent's background file, count by record.
        """
        by_species = collections.named and len(collections.names) > 1
        numbers: dict[str, int] = {}
        ids, species = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for table in filter(None, (collections if by_species else None, occurrences)):
            shared = [numbers.setdefault(species_key(name), len(numbers)) for name in table.names]
            used = table.fate == Fate.USED
            ids.append(table.cells[used])
            species.append(np.array(shared)[table.species[used]])
        effort = count_effort(self.record_cells, np.concatenate(ids), np.concatenate(species))
        if not by_species:
            counted = count_effort(
                self.record_cells, collections.cells[collections.fate == Fate.USED]
            )
            effort = np.maximum(effort, counted)
        return collection_pools(self.record_cells, effort)


class _RecordCells:
    """Picks up the values of the cells that hold records, as the blocks go by."""

    def __init__(self, stack: Stack, records: Sequence[Records]) -> None:
        used = [table.cells[table.fate == Fate.USED] for table in records]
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


def read_effort(raster: Stack, block: Block) -> Floats:
    """An effort raster's values at a block's valid cells, with 0 where it has none."""
    read = raster.read(block.window)
    effort = np.zeros(block.window.shape)
    effort[read.valid] = np.maximum(read.values[0], 0)
    return effort[block.valid]


def _ground_areas(block: Block) -> Floats:
    top, left, bottom, right = block.window
    return cell_km2(block.grid, np.arange(top, bottom)[:, None], np.arange(left, right))[
        block.valid
    ]


def survey(
    stack: Stack,
    region: Region | None,
    records: Sequence[Records],
    *,
    seed: int,
    by_area: bool,
    progress: Progress,
    effort: Stack | None = None,
) -> Survey:
    """Read the study area once, keeping a sample of a vast one. The records must be placed.

    `by_area` gives each cell of the area its ground area as a weight.
    """
    area = AreaSample(seed, limits.POOL_CELLS, weighted=by_area)
    found = _RecordCells(stack, records)
    visited = EffortSample(seed)
    classes: dict[int, Floats] = {index: np.zeros(0) for index in stack.categorical}
    census = Census(stack)
    for block in stack.blocks(region, progress):
        ids, values = block.ids, block.values.astype(np.float32).T
        census.add(block)
        area.add(ids, values, _ground_areas(block) if by_area else None)
        block_effort = read_effort(effort, block) if effort else None
        if block_effort is not None:
            visited.add(ids, values, block_effort)
        found.add(block, ids, block_effort)
        classes = {i: np.union1d(codes, np.unique(values[:, i])) for i, codes in classes.items()}
        stack.check_classes(list(classes.values()))
    account = census.account("study area")

    used = found.fate == Fate.USED
    record_cells = Cells(found.ids[used], found.values[used])
    unvisited = record_cells.take(np.flatnonzero(found.effort[used] <= 0))
    return Survey(
        area.pool(),
        classes,
        [found.settle(table) for table in records],
        record_cells,
        visited.pools(unvisited) if effort else {},
        account,
    )
