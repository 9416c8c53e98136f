"""Grid cells with their predictor values, and seeded samples of more cells than fit in memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Cells:
    """Some cells of a grid. The arrays may have further leading axes, for batches of sets."""

    ids: Ints
    """A number that names each cell, in ascending order."""
    values: Floats
    """(cells, predictors)"""
    places: Floats | None = None
    """(cells, 2) longitude and latitude in degrees, for the methods that use geography."""

    def __len__(self) -> int:
        return int(self.ids.shape[-1])

    def take(self, which: Ints | int | tuple[Ints, ...] | None) -> Cells:
        """The cells at these positions."""
        places = None if self.places is None else self.places[which]
        return Cells(self.ids[which], self.values[which], places)

    def holds(self, ids: Ints) -> Flags:
        """Which of these ids are among the cells."""
        return self.ids[self.ids.searchsorted(ids).clip(max=len(self) - 1)] == ids


class Environments:
    """The combinations of values that some cells have.

    >>> Environments(np.array([[1, 2], [3, 0]])).include(np.array([[1, 0], [3, -0.0]])).tolist()
    [False, True]
    """

    def __init__(self, values: Floats) -> None:
        self._rows = np.unique(_as_bytes(values))

    def include(self, values: Floats) -> Flags:
        """Which of these (cells, predictors) values are among them."""
        rows = _as_bytes(values)
        return self._rows.take(self._rows.searchsorted(rows), mode="clip") == rows


def _as_bytes(values: Floats) -> Ints:
    # Adding 0 turns -0 into 0.
    rows = np.add(values, 0, dtype=np.float32, order="C")
    return rows.view(f"S{4 * values.shape[1]}")[:, 0]


def lots(ids: Ints, seed: int, stream: int) -> Floats:
    """A number between 0 and 1 for each id, as if random, that depends on nothing else."""
    key = np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)
    # The SplitMix64 mixer.
    mixed = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + key
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed >> np.uint64(11)).astype(np.int64) + 0.5) / 2.0**53


def sample_cells(cells: Cells, size: int, seed: int) -> Cells:
    """A seeded sample of at most `size` cells: the one that a `Reservoir` on stream 0 keeps."""
    if len(cells) <= size:
        return cells
    return cells.take(np.sort(np.argpartition(lots(cells.ids, seed, 0), size)[:size]))


class Reservoir:
    """A sample without replacement from cells that arrive in blocks, in any order.

    It keeps the cells with the lowest lot over weight (priority sampling, Duffield et al. 2007).
    """

    def __init__(self, size: int, seed: int, stream: int) -> None:
        self.seen = 0
        self._size, self._seed, self._stream = size, seed, stream
        self._cutoff = np.inf
        self._parts: list[tuple[Ints, Floats, Floats, Floats]] = []

    def add(self, ids: Ints, values: Floats, weights: Floats | None = None) -> None:
        """Offer cells, with their (cells, predictors) values."""
        self.seen += len(ids)
        weights = np.ones(len(ids), np.float32) if weights is None else weights
        keys = lots(ids, self._seed, self._stream) / weights
        kept = np.flatnonzero(keys < self._cutoff)
        self._parts.append((ids[kept], values[kept], weights[kept], keys[kept]))
        if sum(len(part[0]) for part in self._parts) > 1.3 * self._size:
            self._shrink()

    def sample(self) -> tuple[Cells, Floats]:
        """The sample, and weights under which it stands for all the cells offered."""
        self._shrink()
        ids, weights = (np.concatenate([part[i] for part in self._parts]) for i in (0, 2))
        order = np.argsort(ids, kind="stable")
        places, end = np.argsort(order, kind="stable"), len(ids)
        # Moved part by part, so that the values are never held twice.
        values = np.empty((len(ids), self._parts[0][1].shape[1]), self._parts[0][1].dtype)
        while self._parts:
            part = self._parts.pop()[1]
            values[places[end - len(part) : end]] = part
            end -= len(part)
        return Cells(ids[order], values), np.maximum(weights[order], 1 / self._cutoff)

    def _shrink(self) -> None:
        keys = np.concatenate([part[3] for part in self._parts])
        if len(keys) > self._size:
            self._cutoff = np.partition(keys, self._size)[self._size]
            for index, (ids, values, weights, keys) in enumerate(self._parts):
                kept = keys < self._cutoff
                self._parts[index] = (ids[kept], values[kept], weights[kept], keys[kept])
