"""Importance samples of the background cells, from which Hessians are estimated."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, Ints, pick

GOLDEN_RATIO = (5**0.5 - 1) / 2
SAMPLES = 4
"""So many different samples are taken in turn, because one sample would repeat its errors."""
TAIL_LEVERAGE, SMALLEST_TAIL = 0.3, 0.002
"""A cell is drawn more often by this much over the share of cells that are as extreme."""
MOST_TREE_LEVELS = 12


class Sample(NamedTuple):
    """Background cells for each set, or one row for all. Rows are padded with weight 0."""

    cells: Ints
    weights: Floats
    """Each cell's density over its chance to be drawn."""
    counts: Ints


class CellSampler:
    """Draws cells in proportion to their density and to how extreme their values are.

    It depends on the predictors alone, so one serves every choice of feature classes.
    """

    def __init__(self, columns: Floats, is_plain: Flags) -> None:
        self._leverage = _leverage(columns[is_plain])
        # A low-discrepancy sequence in place of random numbers: no seed, and a balanced sample.
        sequence = _tree_order(columns[is_plain] if is_plain.any() else columns) * GOLDEN_RATIO
        uniforms = (sequence + (np.arange(SAMPLES)[:, None] + 0.5) / SAMPLES) % 1
        self._priority_factors = (self._leverage / uniforms).astype(np.float32)

    def sample(
        self, density: Floats, rows: Ints, inclusion_threshold: Floats, sample_index: int
    ) -> Sample:
        """A Poisson sample from each of these rows. Overwrites the density.

        A cell is drawn if its priority, density x leverage / uniform, exceeds the row's threshold.
        """
        factors = self._priority_factors[sample_index % SAMPLES]
        thresholds = np.full(len(density), np.inf, np.float32)
        thresholds[rows] = inclusion_threshold
        priority = np.multiply(density, factors, out=density)
        drawn = np.flatnonzero(priority > thresholds[:, None])
        starts = rows[:, None] * density.shape[1]
        first, last = drawn.searchsorted([starts, starts + density.shape[1]])
        places = first + np.arange((last - first).max())
        filled = places < last
        cells = (drawn.take(places, mode="clip") - starts) * filled
        cell_density = pick(priority, rows, cells) / factors.take(cells)
        weights = np.maximum(cell_density, thresholds[rows, None] / self._leverage.take(cells))
        return Sample(cells, weights * filled, (last - first)[:, 0])


def _leverage(plain: Floats) -> Floats:
    """Hinges near the end of a range rest on few cells, which a plain sample would miss."""
    cells = plain.shape[1]
    leverage = np.ones(cells)
    for column in plain:
        _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        up_to = np.cumsum(counts)
        tail = np.minimum(up_to, cells - up_to + counts)[which] / cells
        leverage += TAIL_LEVERAGE / (tail + SMALLEST_TAIL) / len(plain)
    return (leverage / leverage.mean()).astype(np.float32)


def _tree_order(columns: Floats) -> Ints:
    """Each cell's place among the leaves of a k-d tree, which keeps similar cells together."""
    cells = np.arange(columns.shape[1], dtype=np.int64)
    values, order = columns / (columns.std(axis=1, keepdims=True) + 1e-9), cells
    # Each run of cells is sorted by its widest column, and then halved.
    for level in range(min(len(cells).bit_length(), MOST_TREE_LEVELS)):
        run = (cells << level) // len(cells)
        starts, ordered = run.searchsorted(np.arange(1 << level)), values.take(order, axis=1)
        widths = np.maximum.reduceat(ordered, starts, 1) - np.minimum.reduceat(ordered, starts, 1)
        order = order[np.lexsort((ordered[widths.argmax(axis=0)[run], cells], run))]
    return np.argsort(order)
