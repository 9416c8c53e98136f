"""Means, covariances and ranges of values that arrive in blocks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats

FLOAT32_STEP = float(np.finfo(np.float32).eps)
CELLS_AT_ONCE = 1024


@dataclass(frozen=True)
class Moments:
    """A summary of (predictors, cells) values. Summaries of blocks add up."""

    count: int
    mean: Floats
    products: Floats
    """Sums of products of deviations from the mean."""
    low: Floats
    high: Floats

    @staticmethod
    def of(values: Floats, correlated: bool = True) -> Moments:
        """The summary of a block, which may be empty. The costly products may be left NaN."""
        predictors, count = values.shape
        mean = values.sum(axis=1) / max(count, 1)
        products = np.full((predictors, predictors), 0.0 if correlated or not count else np.nan)
        for start in range(0, count if correlated else 0, CELLS_AT_ONCE):
            centred = values[:, start : start + CELLS_AT_ONCE] - mean[:, None]
            products += np.einsum("ic,jc->ij", centred, centred)
        low, high = values.min(axis=1, initial=np.inf), values.max(axis=1, initial=-np.inf)
        return Moments(count, mean, products, low, high)

    def __add__(self, other: Moments) -> Moments:
        count = self.count + other.count
        share = other.count / max(count, 1)
        step = other.mean - self.mean
        return Moments(
            count,
            self.mean + step * share,
            self.products + other.products + np.outer(step, step) * self.count * share,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )

    @cached_property
    def magnitude(self) -> Floats:
        """The largest absolute value of each predictor."""
        return np.maximum(np.abs(self.low), np.abs(self.high))

    @cached_property
    def constant(self) -> Flags:
        """Which predictors vary by no more than float32 rounding."""
        return self.high - self.low <= FLOAT32_STEP * self.magnitude

    @cached_property
    def spread(self) -> Floats:
        """Sample standard deviations. A constant predictor gets its magnitude, or 1."""
        deviation = np.sqrt(np.diag(self.products) / max(self.count - 1, 1))
        return np.where(self.constant, np.where(self.magnitude > 0, self.magnitude, 1), deviation)

    @cached_property
    def rounding(self) -> Floats:
        """How far float32 storage can move each standardised predictor."""
        return FLOAT32_STEP * self.magnitude / self.spread

    @cached_property
    def correlation(self) -> Floats:
        """Pearson's r, NaN for constant predictors."""
        spread = np.where(self.constant, np.nan, self.spread)
        return (self.products / max(self.count - 1, 1) / np.outer(spread, spread)).clip(-1, 1)

    def standardise(self, values: Floats) -> Floats:
        """z-scores."""
        return (values - self.mean[:, None]) / self.spread[:, None]

    def outside(self, values: Floats) -> Floats:
        """min(p - low, high - p, 0) / (high - low), or -1 for a departure from a constant."""
        outside = np.minimum(values - self.low[:, None], self.high[:, None] - values)
        # A float32 copy of a cell is still that cell.
        outside *= outside < -FLOAT32_STEP / 2 * self.magnitude[:, None]
        outside /= np.where(self.constant, self.spread, self.high - self.low)[:, None]
        outside[self.constant] = np.where(outside[self.constant] < -4 * FLOAT32_STEP, -1, 0)
        return outside
