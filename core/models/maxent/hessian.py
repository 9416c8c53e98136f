"""The Hessian Cov_q[f], estimated from an importance sample of cells.

Gradients are always exact, so the sample changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...arrays import Flags, Floats, Ints, pick
from .basis import Basis
from .cell_sample import CellSampler, Sample

SKETCH_CELLS = 64
CACHED_VALUES = 150_000
"""Hessians are worked out from about so many values at a time, which stay near the core."""
INFLATION, UNINFLATED_FEATURES = 1.8, 6
"""The inverse of a sample's covariance is too large by about features / cells. Found by timing."""


class SampledHessian:
    """For the features of some (terms, background cells) columns."""

    def __init__(self, columns: Floats, is_plain: Flags, sampler: CellSampler) -> None:
        self._columns, self._plain_count = columns, max(int(is_plain.sum()), 1)
        even = np.ones_like(columns[:1])
        cells, weights, _ = sampler.sample(even, np.arange(1), even.sum(axis=1) / SKETCH_CELLS, 0)
        self._sketch_columns = columns[:, cells[0]]
        self._sketch_weights = weights[0] / weights.sum()

    def sketch(self, basis: Basis) -> Floats:
        """(sets, features, cells) values whose products are rough covariances at even density."""
        values = basis.evaluate(self._sketch_columns[basis.column])
        values -= np.einsum("sfc,c->sf", values, self._sketch_weights)[:, :, None]
        values *= np.sqrt(self._sketch_weights)
        return values

    def estimate(
        self,
        basis: Basis,
        used: Ints,
        means: Floats,
        presences: Floats,
        presence_density: Floats,
        sample: Sample,
    ) -> Floats:
        """(sets, slots, slots) covariances of the first `used` features of each set.

        They are taken around `means`, over the sample and over the presences, for which
        `presences` holds the features' values. Neighbours should use about equally many features.
        """
        sets, slots, count = presences.shape
        means = means.astype(np.float32)
        basis, presences = basis.centred(means), presences - means[:, :, None]
        # Whole vector registers.
        sizes = np.broadcast_to((sample.counts + count + 3) // 4 * 4, sets)
        cells = np.zeros((sets, sizes.max()), np.intp)
        weights = np.zeros(cells.shape, np.float32)
        drawn = slice(count, count + sample.cells.shape[1])
        cells[:, drawn], weights[:, drawn] = sample.cells, sample.weights
        weights[:, :count] = presence_density
        inflation = 1 + INFLATION * np.maximum(used - UNINFLATED_FEATURES, 0) / sizes
        weights *= (inflation / np.einsum("sc->s", weights)).astype(np.float32)[:, None]
        root_weights = np.sqrt(weights, out=weights)

        hessians = np.zeros((sets, slots, slots))
        parts = 1 + int((used + self._plain_count) @ sizes) // CACHED_VALUES
        step = -(-sets // parts)
        for start in range(0, sets, step):
            part = slice(start, start + step)
            most, at = int(used[part].max()), (part, slice(sizes[part].max()))
            by_slot = Basis(*(array[part, :most].T for array in basis.parts))
            design = self._design(by_slot, cells[at], presences[part, :most].swapaxes(0, 1))
            hessians[part, :most, :most] = _gram_matrices(design, most, root_weights[at])
        return hessians

    def _design(self, basis: Basis, cells: Ints, presences: Floats) -> Floats:
        """(slots, sets, cells) values, the presences first, with room for half the slots again."""
        slots, sets, count = presences.shape
        design = np.empty((slots + slots // 2, *cells.shape), np.float32)
        # Many hinges share each plain column, so those are read once, and the others by feature.
        plain = self._columns[: self._plain_count].take(cells, axis=1, mode="wrap")
        rows = (basis.column * sets + np.arange(sets)).ravel()
        values = design[:slots].reshape(len(rows), -1)
        plain.reshape(-1, cells.shape[1]).take(rows, axis=0, out=values, mode="clip")
        others = np.flatnonzero(rows >= self._plain_count * sets)
        if len(others):
            column, set_index = np.divmod(rows[others], sets)
            values[others] = pick(self._columns, column, cells[set_index])
        basis.evaluate(design[:slots])[:, :, :count] = presences
        return design


def _gram_matrices(design: Floats, slots: int, root_weights: Floats) -> Floats:
    """The Gram matrices X'WX, computing each symmetric pair once.

    Slot i is multiplied by slots i to i + slots / 2, counted round past the end. That covers every
    pair, and is one strided view of the design once its first half is repeated after it.
    """
    values = design[:slots]
    values *= root_weights
    design[slots:] = design[: slots // 2]
    by_slot, by_set, by_cell = design.strides
    sets, cells = root_weights.shape
    shape, strides = (sets, slots, slots // 2 + 1, cells), (by_set, by_slot, by_slot, by_cell)
    following = np.ndarray(shape, design.dtype, design, strides=strides)
    products = np.einsum("fsc,sfdc->sfd", values, following, order="C")
    return products.reshape(sets, -1).take(_pair_positions(slots), axis=1)


@lru_cache(128)
def _pair_positions(slots: int) -> Ints:
    """For each pair of slots, where `_gram_matrices` computes its product."""
    first = np.arange(slots)[:, None]
    ahead = (first.T - first) % slots
    positions = first * (slots // 2 + 1) + ahead
    return np.where(ahead <= slots // 2, positions, positions.T)
