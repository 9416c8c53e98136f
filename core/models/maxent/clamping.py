"""Holding the predictors to the ranges that each model of a batch was trained on."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from ..engine import Batch, Predictors
from .ranges import Ranges
from .terms import Terms

CLAMPED_AT_ONCE = 16
"""Sets are padded to the one with the most cells to clamp, so few go together."""
KEPT_VALUES = 10_000_000
"""At most so many clamped values are kept for the next multiplier."""


class Clamping:
    """It serves every multiplier of a batch, and works nothing out until it is asked."""

    def __init__(self, background: Predictors, ranges: Ranges, terms: Terms, batch: Batch) -> None:
        self.background, self.terms, self._ranges, self._batch = background, terms, ranges, batch
        self._kept: dict[int, Floats] = {}

    @cached_property
    def ranges(self) -> Floats:
        """(2, sets, predictors), unbounded for categorical ones"""
        ranges = self._ranges.over(self._batch.weights, self._batch.presences.swapaxes(1, 2))
        ranges[:, :, list(self.background.classes)] = [[[-np.inf]], [[np.inf]]]
        return ranges

    def columns(self, values: Floats, sets: Ints | slice = slice(None)) -> Floats:
        """The clamped (sets, terms, cells) columns of (sets, cells, predictors) values."""
        lowest, highest = self.ranges[:, sets, :, None]
        clamped = np.maximum(values.swapaxes(1, 2), lowest, order="C")
        return self.terms.columns(np.minimum(clamped, highest, out=clamped).swapaxes(1, 2))

    def beyond(self) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Groups of sets, the background cells beyond their ranges, and those cells' columns."""
        for number, (sets, cells) in enumerate(self._groups):
            if (columns := self._kept.get(number)) is None:
                columns = self.columns(self.background.values[cells], sets)
                if columns.size * len(self._groups) <= KEPT_VALUES:
                    self._kept[number] = columns
            yield sets, cells, columns

    @cached_property
    def _groups(self) -> list[tuple[Ints, Ints]]:
        beyond = np.zeros((self.ranges.shape[1], len(self.background.values)), bool)
        for values, lowest, highest in zip(self._ranges.columns, *self.ranges.swapaxes(1, 2)):
            sets = np.flatnonzero((lowest > values.min()) | (highest < values.max()))
            beyond[sets] |= (values < lowest[sets, None]) | (values > highest[sets, None])
        counts = np.count_nonzero(beyond, axis=1)
        by_count = np.argsort(counts)[np.sum(counts == 0) :]
        groups: list[tuple[Ints, Ints]] = []
        for start in range(0, len(by_count), CLAMPED_AT_ONCE):
            sets = by_count[start : start + CLAMPED_AT_ONCE]
            # A set is padded by repeating its last cell.
            places = np.minimum(np.arange(counts[sets].max()), counts[sets, None] - 1)
            starts = counts[sets].cumsum() - counts[sets]
            cells = np.flatnonzero(beyond[sets])[places + starts[:, None]] % beyond.shape[1]
            groups.append((sets, cells))
        return groups
