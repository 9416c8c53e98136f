"""Rank tests of an observed value against a null distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Floats
from ..errors import NicheCheckError

ROUNDING = 1e-9
TOLERATED_FAILURES = 0.01
"""The share of a null's fits that may fail. Each counts against the species."""


@dataclass(frozen=True)
class Comparison:
    """Where an observed value lies among null values."""

    p_value: float
    effect_size: float
    """In standard deviations from the null mean; NaN if the null values do not vary."""


def check_replicates(replicates: int, alpha: float) -> None:
    """Raise unless so many replicates can give a p-value of alpha."""
    limits.REPLICATES.check(replicates)
    if not 0 < alpha < 1:
        raise NicheCheckError(
            f"The significance level is {alpha:g}. It must lie between 0 and 1, such as 0.05."
        )
    if _places_in_tail(replicates, alpha) < 1:
        raise NicheCheckError(
            f"{replicates} replicates cannot give a p-value of {alpha:g} or less. "
            f"Use at least {math.ceil(1 / alpha - 1 - ROUNDING)} replicates, or a higher level."
        )


def compare(observed: float, nulls: Floats, *, lower_is_better: bool = False) -> Comparison:
    """The one-sided test. A failed null fit (NaN) counts against the observed value.

    >>> compare(0.8, np.array([0.6, 0.7, 0.8])).p_value
    0.5
    """
    beaten = nulls > observed + ROUNDING if lower_is_better else nulls < observed - ROUNDING
    fitted = nulls[np.isfinite(nulls)]
    spread = fitted.std(ddof=1) if len(fitted) > 1 else 0
    effect = (observed - fitted.mean()) / spread if spread > ROUNDING else np.nan
    return Comparison((1 + int(np.sum(~beaten))) / (len(nulls) + 1), float(effect))


def critical_value(nulls: Floats, alpha: float) -> float:
    """The value that must be exceeded for p <= alpha: the 950th of 999 at 0.05.

    >>> critical_value(np.arange(1, 1000) / 1000, 0.05)
    0.95
    """
    # Failed fits sort last, so they count as the highest.
    return float(np.sort(nulls)[-_places_in_tail(len(nulls), alpha)])


def too_many_failed(nulls: Floats) -> bool:
    """Whether failed fits would bend the p-value.

    >>> [too_many_failed(np.r_[[np.nan] * failed, np.ones(999 - failed)]) for failed in (10, 11)]
    [False, True]
    """
    return int(np.isnan(nulls).sum()) > math.ceil(TOLERATED_FAILURES * len(nulls))


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's false discovery rates.

    >>> q_values(np.array([0.04, 0.01, 0.5, 0.03])).round(3).tolist()
    [0.053, 0.04, 0.5, 0.053]
    """
    order = np.argsort(p_values)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1][np.argsort(order)]


def replicates_for_q(tests: int, alpha: float) -> int:
    """The replicates with which one species among so many can have q <= alpha by itself.

    >>> replicates_for_q(94, 0.05)
    1879
    """
    return math.ceil(tests / alpha - 1 - ROUNDING)


def _places_in_tail(replicates: int, alpha: float) -> int:
    return min(math.floor(alpha * (replicates + 1) + ROUNDING), replicates)
