"""A fitted Maxent model's linear predictor, in the predictors' own names and units."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...errors import NicheCheckError
from ..engine import ScoreFunction

CELLS_AT_ONCE = 65_536
"""So many cells' values stay in the cache from one feature to the next."""
LARGEST_FLOAT = 3e38


@dataclass(frozen=True)
class Feature:
    """One feature, which runs from 0 to 1, and its coefficient.

    With v the predictor, or the product of two:

        linear, quadratic, product, hinge   clip((v - start) / (end - start), 0, 1)
        threshold                           1 where v >= start
        class                               1 where v = start

    A falling hinge starts at its knot and ends below it.
    """

    kind: str
    predictors: tuple[str, ...]
    """A square names its predictor twice."""
    coefficient: float
    start: float
    end: float

    @property
    def is_computable(self) -> bool:
        """Whether its span and its slope fit in float32. One that was read from a file may not."""
        span = abs(self.end - self.start)
        is_step = self.kind in ("threshold", "class")
        return is_step or (span < LARGEST_FLOAT and abs(self.coefficient) < span * LARGEST_FLOAT)

    def contribution(self, values: Mapping[str, Floats]) -> Floats:
        """The feature times its coefficient, from each predictor's float32 values."""
        value = values[self.predictors[0]]
        if self.kind in ("threshold", "class"):
            is_one = value >= self.start if self.kind == "threshold" else value == self.start
            return is_one * np.float32(self.coefficient)
        if len(self.predictors) > 1:
            product = np.multiply(value, values[self.predictors[1]], dtype=np.float64)
            rise = (product - self.start).astype(np.float32)
        else:
            rise = value - np.float32(self.start)
        span = self.end - self.start
        rise.clip(min(span, 0), max(span, 0), out=rise)
        rise *= self.coefficient / span
        return rise


@dataclass(frozen=True)
class MaxentFunction:
    """The sum of the features times their coefficients, with the predictors clamped.

    >>> wet = MaxentFunction((Feature("hinge", ("rain",), 2.0, 1000, 3000),), {"rain": (0, 3000)})
    >>> wet.score({"rain": np.array([500, 2000, 9000])}).tolist()
    [0.0, 1.0, 2.0]
    """

    features: tuple[Feature, ...]
    ranges: Mapping[str, tuple[float, float]]
    """The training range of each continuous predictor."""

    @property
    def predictors(self) -> tuple[str, ...]:
        """Those that the score depends on."""
        return tuple(sorted({name for feature in self.features for name in feature.predictors}))

    def score(self, values: Mapping[str, Floats]) -> Floats:
        """The linear predictor, from each predictor's values at some cells."""
        scores, names = np.zeros(len(next(iter(values.values()))), np.float32), self.predictors
        for start in range(0, len(scores), CELLS_AT_ONCE):
            run = slice(start, start + CELLS_AT_ONCE)
            clamped = {name: values[name][run].astype(np.float32) for name in names}
            for name in clamped.keys() & self.ranges.keys():
                clamped[name].clip(*self.ranges[name], out=clamped[name])
            for feature in self.features:
                scores[run] += feature.contribution(clamped)
        return scores


def maxent_function(function: ScoreFunction) -> MaxentFunction:
    """The function, if it is the built-in engine's. No other can be written down."""
    if not isinstance(function, MaxentFunction):
        raise NicheCheckError("Only models of the built-in Maxent can be saved.")
    return function
