"""Seeded samples of more cells than fit in memory. They depend on the cells' ids alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from .cells import Cells

EQUAL, WEIGHTED = 0, 1
"""Streams of uniforms, for samples that must be independent of each other."""


def hashed_uniforms(ids: Ints, seed: int, stream: int) -> Floats:
    """A uniform random number for each id, which depends on nothing but the id and the seeds."""
    key = np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)
    # The SplitMix64 mixer.
    mixed = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + key
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed >> np.uint64(11)).astype(np.int64) + 0.5) / 2.0**53


def sampling_keys(ids: Ints, weights: Floats | None, seed: int, stream: int = EQUAL) -> Floats:
    """Cells enter a sample from the lowest key up (priority sampling, Duffield et al. 2007)."""
    uniforms = hashed_uniforms(ids, seed, stream)
    with np.errstate(divide="ignore"):
        return uniforms if weights is None else uniforms / weights


def sample_cells(cells: Cells, size: int, seed: int) -> Cells:
    """A seeded sample of at most `size` cells, drawn in proportion to any weights.

    A sampled cell then weighs 1, or more if it is so heavy that it was certain to be drawn.
    """
    if len(cells) <= size:
        return cells
    keys = sampling_keys(cells.ids, cells.weights, seed)
    order = np.argpartition(keys, size)
    if np.isinf(cutoff := keys[order[size]]):
        return cells.take(np.flatnonzero(cells.counted))
    sample = cells.take(np.sort(order[:size]))
    if sample.weights is None:
        return sample
    return replace(sample, weights=np.maximum(sample.weights * cutoff, 1))


class Reservoir:
    """A sample without replacement from cells that arrive in blocks, in any order.

    It keeps the cells with the lowest `sampling_keys`. Stream WEIGHTED takes weights.
    """

    def __init__(self, size: int, seed: int, stream: int) -> None:
        self.seen = 0
        self._size, self._seed, self._stream = size, seed, stream
        self._cutoff = np.inf
        self._parts: list[tuple[Ints, Floats, Floats, Floats]] = []

    def add(self, ids: Ints, values: Floats, weights: Floats | None = None) -> None:
        """Offer cells, with their (cells, predictors) values."""
        self.seen += len(ids)
        keys = sampling_keys(ids, weights, self._seed, self._stream)
        weights = np.ones(len(ids), np.float32) if weights is None else weights
        kept = np.flatnonzero(keys < self._cutoff)
        self._parts.append((ids[kept], values[kept], weights[kept], keys[kept]))
        if sum(len(part[0]) for part in self._parts) > 1.3 * self._size:
            self._shrink()

    def sample(self) -> tuple[Cells, Floats | None]:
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
        if self._stream == EQUAL:
            return Cells(ids[order], values), None
        cells = Cells(ids[order], values, weights=weights[order])
        return cells, np.maximum(cells.counted, 1 / self._cutoff)

    def _shrink(self) -> None:
        keys = np.concatenate([part[3] for part in self._parts])
        if len(keys) > self._size:
            self._cutoff = np.partition(keys, self._size)[self._size]
            for index, (ids, values, weights, keys) in enumerate(self._parts):
                kept = keys < self._cutoff
                self._parts[index] = (ids[kept], values[kept], weights[kept], keys[kept])
