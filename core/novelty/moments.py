"""Means, covariances and ranges of values that arrive in blocks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats

FLOAT32_STEP = float(np.finfo(np.float32).eps)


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
    def of(values: Floats) -> Moments:
        """The summary of a block, which may be empty."""
        count = values.shape[1]
        mean = values.sum(axis=1) / max(count, 1)
        centred = values - mean[:, None]
        low, high = values.min(axis=1, initial=np.inf), values.max(axis=1, initial=-np.inf)
        return Moments(count, mean, np.einsum("ic,jc->ij", centred, centred), low, high)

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
