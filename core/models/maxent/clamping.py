"""Holding the predictors to the ranges that each model of a batch was trained on."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from ..engine import Batch, Predictors
from .ranges import Ranges

CLAMPED_AT_ONCE = 16
"""Sets are padded to the one with the most cells to clamp, so few go together."""


class Clamping:
    """It serves every multiplier of a batch, and works nothing out until it is asked."""

    def __init__(self, background: Predictors, ranges: Ranges, batch: Batch) -> None:
        self.background, self._ranges, self._batch = background, ranges, batch

    @cached_property
    def ranges(self) -> Floats:
        """(2, sets, predictors), unbounded for categorical ones"""
        ranges = self._ranges.over(self._batch.weights, self._batch.presences.swapaxes(1, 2))
        ranges[:, :, list(self.background.classes)] = [[[-np.inf]], [[np.inf]]]
        return ranges

    def clamp(self, values: Floats, sets: Ints | slice) -> Floats:
        """Each set's own (sets, cells, predictors) values, within its ranges."""
        lowest, highest = self.ranges[:, sets, :, None]
        clamped = np.maximum(values.swapaxes(1, 2), lowest, order="C")
        return np.minimum(clamped, highest, out=clamped).swapaxes(1, 2)

    @cached_property
    def beyond(self) -> list[tuple[Ints, Ints]]:
        """Groups of sets, with the (sets, cells) background cells that lie beyond their ranges."""
        beyond = np.zeros((self.ranges.shape[1], len(self.background.values)), bool)
        for values, lowest, highest in zip(self._ranges.columns, *self.ranges.swapaxes(1, 2)):
            sets = np.flatnonzero((lowest > values.min()) | (highest < values.max()))
            beyond[sets] |= (values < lowest[sets, None]) | (values > highest[sets, None])
        counts = np.count_nonzero(beyond, axis=1)
        by_count, groups = np.argsort(counts)[np.sum(counts == 0) :], []
        for start in range(0, len(by_count), CLAMPED_AT_ONCE):
            sets = by_count[start : start + CLAMPED_AT_ONCE]
            # The padding scores cell 0 again, which does no harm.
            cells = np.zeros((len(sets), counts[sets].max()), np.intp)
            cells[np.arange(cells.shape[1]) < counts[sets, None]] = np.nonzero(beyond[sets])[1]
            groups.append((sets, cells))
        return groups
