"""The training ranges that decide whether MESS or PURV calls a cell novel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..novelty.moments import FLOAT32_STEP, Moments

VALUES_AT_ONCE = 60_000
"""So many residuals stay in the cache."""


@dataclass(frozen=True, eq=False)
class TrainingRanges:
    """All that a novelty verdict needs of the training cells. With continuous predictors y and x:

        familiar where   low[y, x] <= y - slopes[y, x] x <= high[y, x]

    The slope is that of the least-squares line of y on x, so each pair is a range of PURV. On the
    diagonal the slope is 0, which gives the ranges of MESS. An unseen class is novel by MESS.

    >>> cells = np.array([[0.0, 1, 2, 3], [0, 1, 3, 3]])
    >>> ranges = TrainingRanges.of(["heat", "cold"], cells)
    >>> ranges.classify({"heat": np.array([1, 3, 4]), "cold": np.array([1, 0, 4.4])}).tolist()
    [0, 2, 1]
    """

    continuous: tuple[str, ...]
    slopes: Floats
    low: Floats
    high: Floats
    classes: Mapping[str, Floats]
    """The codes of each categorical predictor."""

    @staticmethod
    def of(names: Sequence[str], values: Floats, categorical: Sequence[int] = ()) -> TrainingRanges:
        """From (predictors, cells) values, and the rows of those that hold classes."""
        rows = [row for row in range(len(names)) if row not in categorical]
        measured = np.array(values[rows], np.float64, order="C")
        moments = Moments.of(measured)
        slopes = np.nan_to_num(moments.correlation) * moments.spread[:, None] / moments.spread
        np.fill_diagonal(slopes, 0)
        low, high = np.zeros((2, *slopes.shape))
        for y, response in enumerate(measured):
            residuals = response - slopes[y, :, None] * measured
            low[y], high[y] = residuals.min(axis=1), residuals.max(axis=1)
        # A float32 copy of a training cell is still that cell.
        rounding = FLOAT32_STEP * (moments.magnitude[:, None] + abs(slopes) * moments.magnitude)
        margin = rounding * np.where(high - low <= 4 * rounding, 4, 0.5)
        classes = {names[row]: np.unique(np.float32(values[row])) for row in categorical}
        continuous = tuple(names[row] for row in rows)
        return TrainingRanges(continuous, slopes, low - margin, high + margin, classes)

    @staticmethod
    def of_ends(ends: Sequence[tuple[str, tuple[float, float]]]) -> TrainingRanges:
        """From each predictor's lowest and highest value alone, so that no pair is ever novel."""
        lowest, highest = np.array([pair for _, pair in ends]).reshape(-1, 2).T
        margin = FLOAT32_STEP * np.maximum(abs(lowest), abs(highest))
        low, high = (np.full((len(ends), len(ends)), end) for end in (-np.inf, np.inf))
        np.fill_diagonal(low, lowest - margin)
        np.fill_diagonal(high, highest + margin)
        return TrainingRanges(tuple(name for name, _ in ends), np.zeros_like(low), low, high, {})

    @property
    def has_pairs(self) -> bool:
        """Whether the ranges of PURV are known."""
        return bool(np.isfinite(self.low).all())

    def with_pairs_of(self, cells: Floats) -> TrainingRanges:
        """With the ranges of PURV taken from (continuous predictors, cells) values."""
        found, alone = TrainingRanges.of(self.continuous, cells), np.eye(len(cells), dtype=bool)
        low, high = np.where(alone, self.low, found.low), np.where(alone, self.high, found.high)
        return replace(self, slopes=found.slopes, low=low, high=high)

    @property
    def predictors(self) -> tuple[str, ...]:
        """The continuous ones, then the categorical ones."""
        return (*self.continuous, *self.classes)

    def only(self, names: Sequence[str]) -> TrainingRanges:
        """The ranges of some of the predictors."""
        rows = [row for row, name in enumerate(self.continuous) if name in names]
        pairs = np.ix_(rows, rows)
        return TrainingRanges(
            tuple(self.continuous[row] for row in rows),
            self.slopes[pairs],
            self.low[pairs],
            self.high[pairs],
            {name: codes for name, codes in self.classes.items() if name in names},
        )

    def classify(self, values: Mapping[str, Floats]) -> Ints:
        """For each cell 0 if it is familiar, 1 if novel by MESS only, 2 by PURV only, 3 by both."""
        mess = self.has_unseen_class(values)
        purv, step = np.zeros_like(mess), VALUES_AT_ONCE // max(len(self.continuous), 1)
        for start in range(0, len(mess), step):
            run = slice(start, start + step)
            measured = np.array([values[name][run] for name in self.continuous], np.float64)
            for y, response in enumerate(measured):
                residuals = measured * -self.slopes[y, :, None]
                residuals += response
                outside = (residuals < self.low[y, :, None]) | (residuals > self.high[y, :, None])
                mess[run] |= outside[y]
                outside[y] = False
                purv[run] |= outside.any(axis=0)
        return mess + np.uint8(2) * purv

    def has_unseen_class(self, values: Mapping[str, Floats]) -> Flags:
        """The cells of a class that the training area lacks."""
        unseen = np.zeros(len(next(iter(values.values()))), bool)
        for name, codes in self.classes.items():
            unseen |= ~np.isin(values[name].astype(np.float32), codes)
        return unseen
