"""Covariances of features, from a weighted sample of cells.

Gradients are always exact, so the sample changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints, flagged, pick
from .family import Shapes

GOLDEN_RATIO = (5**0.5 - 1) / 2
TURNS = 4
"""So many different samples are taken in turn, because one sample would repeat its errors."""
SKETCH_CELLS = 64
CACHED_VALUES = 400_000
"""Hessians are worked out from about so many values at a time, which stay near the core."""


class Sample(NamedTuple):
    """Background cells for each set, or one row for all. Rows are padded with weight 0."""

    cells: Ints
    weights: Floats
    """Each cell's mass over its chance to be drawn."""
    counts: Ints


class Curvature:
    """Samples cells in proportion to their mass and to how extreme their values are."""

    def __init__(self, columns: Floats, is_plain: Flags) -> None:
        self._columns, self._shared = columns, max(int(is_plain.sum()), 1)
        self._leverage = _leverage(columns[is_plain])
        # Evenly spread numbers in place of random ones: no seed, and a more balanced sample.
        lots = _places_in_line(columns[is_plain] if is_plain.any() else columns) * GOLDEN_RATIO
        shifts = (np.arange(TURNS)[:, None] + 0.5) / TURNS
        self._priorities = (self._leverage / ((lots + shifts) % 1)).astype(np.float32)
        even = np.ones_like(columns[:1])
        cells, weights, _ = self.sample(even, np.arange(1), even.sum(axis=1) / SKETCH_CELLS, 0)
        self._sketch_columns = columns[:, cells[0]]
        self._sketch_weights = weights[0] / weights.sum()

    def sketch(self, shapes: Shapes) -> Floats:
        """(sets, features, cells) values whose products sum to rough covariances at even mass."""
        values = shapes.apply(self._sketch_columns[shapes.column])
        values -= np.einsum("sfc,c->sf", values, self._sketch_weights)[:, :, None]
        values *= np.sqrt(self._sketch_weights)
        return values

    def hessians(
        self,
        shapes: Shapes,
        used: Ints,
        means: Floats,
        presences: Floats,
        presence_mass: Floats,
        sample: Sample,
    ) -> Floats:
        """(sets, slots, slots) covariances of the first `used` features of each set.

        They are taken around `means`, over the sample and over the presences, for which
        `presences` holds the features' values. Neighbours should use about equally many features.
        """
        sets, slots, count = presences.shape
        means = means.astype(np.float32)
        shapes, presences = shapes.less(means), presences - means[:, :, None]
        # Whole vector registers.
        sizes = np.broadcast_to((sample.counts + count + 3) // 4 * 4, sets)
        cells = np.zeros((sets, sizes.max()), np.intp)
        weights = np.zeros(cells.shape, np.float32)
        drawn = slice(count, count + sample.cells.shape[1])
        cells[:, drawn], weights[:, drawn] = sample.cells, sample.weights
        weights[:, :count] = presence_mass
        # With more than a few features, the inverse of a sample's covariance is too large.
        inflation = 1 + 1.8 * np.maximum(used - 6, 0) / sizes
        weights *= (inflation / np.einsum("sc->s", weights)).astype(np.float32)[:, None]
        roots = np.sqrt(weights, out=weights)

        hessians = np.zeros((sets, slots, slots))
        parts = 1 + int((used + self._shared) @ sizes) // CACHED_VALUES
        step = -(-sets // parts)
        for start in range(0, sets, step):
            part = slice(start, start + step)
            most, at = used[part].max(), (part, slice(sizes[part].max()))
            own = Shapes(*(array[part, :most].T for array in shapes.parts))
            ring = self._ring(own, cells[at], presences[part, :most].swapaxes(0, 1))
            hessians[part, :most, :most] = _products(ring, most, roots[at])
        return hessians

    def sample(self, mass: Floats, rows: Ints, bar: Floats, turn: int) -> Sample:
        """From each of these rows, a cell per `bar` of mass, and more where it is extreme.

        Overwrites the mass.
        """
        priorities, bars = self._priorities[turn % TURNS], np.full(len(mass), np.inf, np.float32)
        bars[rows] = bar
        standing = np.multiply(mass, priorities, out=mass)
        drawn = flagged(standing > bars[:, None])
        starts = rows[:, None] * mass.shape[1]
        first, last = drawn.searchsorted([starts, starts + mass.shape[1]])
        places = first + np.arange((last - first).max())
        filled = places < last
        cells = (drawn.take(places, mode="clip") - starts) * filled
        own_mass = pick(standing, rows, cells) / priorities.take(cells)
        weights = np.maximum(own_mass, bars[rows, None] / self._leverage.take(cells))
        return Sample(cells, weights * filled, (last - first)[:, 0])

    def _ring(self, shapes: Shapes, cells: Ints, presences: Floats) -> Floats:
        """(slots, sets, cells) values, the presences first, with room for half the slots again."""
        slots, sets, count = presences.shape
        ring = np.empty((slots + slots // 2, *cells.shape), np.float32)
        # Many hinges share each plain column, so those are read once, and the others by feature.
        plain = self._columns[: self._shared].take(cells, axis=1, mode="wrap")
        rows = (shapes.column * sets + np.arange(sets)).ravel()
        values = ring[:slots].reshape(len(rows), -1)
        plain.reshape(-1, cells.shape[1]).take(rows, axis=0, out=values, mode="clip")
        others = np.flatnonzero(rows >= self._shared * sets)
        if len(others):
            column, owner = np.divmod(rows[others], sets)
            values[others] = pick(self._columns, column, cells[owner])
        shapes.apply(ring[:slots])[:, :, :count] = presences
        return ring


def _leverage(plain: Floats) -> Floats:
    """Hinges near the end of a range rest on few cells, which a plain sample would miss."""
    cells = plain.shape[1]
    leverage = np.ones(cells)
    for column in plain:
        _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        up_to = np.cumsum(counts)
        tail = np.minimum(up_to, cells - up_to + counts)[which] / cells
        leverage += 0.3 / (tail + 0.002) / len(plain)
    return (leverage / leverage.mean()).astype(np.float32)


def _places_in_line(columns: Floats) -> Ints:
    """Each cell's place in an order that keeps similar cells together."""
    cells = np.arange(columns.shape[1], dtype=np.int64)
    values, order = columns / (columns.std(axis=1, keepdims=True) + 1e-9), cells
    # As in a k-d tree, each run of cells is sorted by its widest column, and then halved.
    for level in range(min(len(cells).bit_length(), 12)):
        run = (cells << level) // len(cells)
        starts, own = run.searchsorted(np.arange(1 << level)), values.take(order, axis=1)
        widths = np.maximum.reduceat(own, starts, 1) - np.minimum.reduceat(own, starts, 1)
        order = order[np.lexsort((own[widths.argmax(axis=0)[run], cells], run))]
    return np.argsort(order)


def _products(ring: Floats, slots: int, roots: Floats) -> Floats:
    """With the slots in a ring, pairing each with the next half of them covers every pair."""
    values = ring[:slots]
    values *= roots
    ring[slots:] = ring[: slots // 2]
    by_slot, by_set, by_cell = ring.strides
    sets, cells = roots.shape
    shape = (sets, slots, slots // 2 + 1, cells)
    ahead = np.ndarray(shape, ring.dtype, ring, strides=(by_set, by_slot, by_slot, by_cell))
    products = np.einsum("fsc,sfdc->sfd", values, ahead, order="C")
    return products.reshape(sets, -1).take(_ring_positions(slots), axis=1)


@lru_cache(128)
def _ring_positions(slots: int) -> Ints:
    """For each pair of slots, where the ring holds its product."""
    first = np.arange(slots)[:, None]
    ahead = (first.T - first) % slots
    positions = first * (slots // 2 + 1) + ahead
    return np.where(ahead <= slots // 2, positions, positions.T)
