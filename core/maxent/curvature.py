"""The Hessian of the working features, from a weighted sample of cells.

Gradients are always exact, so the sample changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats, Ints
from .family import Shapes

GOLDEN_RATIO = (5**0.5 - 1) / 2
ROWS_AT_ONCE = 6
CACHED_VALUES = 250_000
"""About as many float32 values as a core's cache holds."""


class Curvature:
    """Samples cells in proportion to their mass and to how extreme their values are."""

    def __init__(self, columns: Floats, is_plain: Flags) -> None:
        self._columns = columns
        cells = columns.shape[1]
        # Hinges near the end of a range rest on few cells, which a plain sample would miss.
        leverage = np.ones(cells)
        for column in columns[is_plain]:
            _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
            up_to = np.cumsum(counts)
            tail = np.minimum(up_to, cells - up_to + counts)[which] / cells
            leverage += 0.3 / (tail + 0.005) / is_plain.sum()
        self._leverage = leverage.astype(np.float32)
        # Evenly spread numbers in place of random ones: no seed, and a more balanced sample.
        lots = (np.arange(1, cells + 1) * GOLDEN_RATIO) % 1
        self._priority = (leverage / lots).astype(np.float32)

    def hessians(
        self,
        shapes: Shapes,
        used: Ints,
        presences: Floats,
        presence_mass: Floats,
        mass: Floats,
        sizes: Floats | float,
    ) -> Floats:
        """(sets, slots, slots) covariances of the first `used` features of each set.

        They are taken over about `sizes` background cells and over the presences, for which
        `presences` holds the features' values.
        """
        sets, slots, count = presences.shape
        cells, weights, counts = (
            np.broadcast_to(part, (sets, *part.shape[1:])) for part in self._sample(mass, sizes)
        )
        weights = np.concatenate([presence_mass, weights], axis=1, dtype=np.float32)
        hessians = np.zeros((sets, slots, slots))
        # Sets with equally many features go together, as few as fit in the cache.
        order = np.argsort(used)[np.count_nonzero(used == 0) :]
        parts = min(len(order), 1 + int(used @ (counts + count)) // CACHED_VALUES)
        for part in np.array_split(order, parts):
            most, size = used[part[-1]], counts[part].max()
            hessians[part, :most, :most] = self._covariance(
                shapes.take((part, slice(most))),
                presences[part, :most],
                cells[part, :size],
                weights[part, : count + size],
            )
        return hessians

    def _sample(self, mass: Floats, sizes: Floats | float) -> tuple[Ints, Floats, Ints]:
        """About `sizes` cells for each row of mass.

        Returns the cells, each one's mass over its chance to be drawn, and each row's count.
        """
        sets, cells = mass.shape
        bar = (np.einsum("sc,c->s", mass, self._leverage) / sizes).astype(np.float32)
        drawn = np.flatnonzero(mass * self._priority > bar[:, None])
        counts = np.diff(drawn.searchsorted(np.arange(sets + 1) * cells))
        owner = np.repeat(np.arange(sets), counts)
        drawn -= owner * cells
        filled = np.arange(counts.max()) < counts[:, None]
        chosen, weights = np.zeros(filled.shape, np.intp), np.zeros(filled.shape, np.float32)
        chosen[filled] = drawn
        weights[filled] = np.maximum(mass[owner, drawn], bar[owner] / self._leverage[drawn])
        return chosen, weights, counts

    def _covariance(
        self, shapes: Shapes, presences: Floats, cells: Ints, weights: Floats
    ) -> Floats:
        """`weights` covers the presences first, then the sampled cells."""
        sets, slots, count = presences.shape
        padded = np.hstack([np.zeros((sets, count), np.intp), cells])
        positions = (shapes.column * self._columns.shape[1])[:, :, None] + padded[:, None, :]
        values = shapes.apply(self._columns.take(positions, mode="wrap"))
        values[:, :, :count] = presences
        weights = weights / np.einsum("sc->s", weights)[:, None]
        values -= np.einsum("sfc,sc->sf", values, weights)[:, :, None]
        values *= np.sqrt(weights)[:, None, :]

        covariance = np.empty((sets, slots, slots))
        for start in range(0, slots, ROWS_AT_ONCE):
            end = start + ROWS_AT_ONCE
            band = np.einsum("sfc,sgc->sfg", values[:, start:end], values[:, :end])
            covariance[:, start:end, :end] = band
            covariance[:, :end, start:end] = band.transpose(0, 2, 1)
        return covariance
