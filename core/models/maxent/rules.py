"""Maxent's published rules: which feature classes a sample gets, and their penalties."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...errors import NicheCheckError

LETTERS = "lqhpt"
CLASS_NAMES = dict(zip(LETTERS, ("linear", "quadratic", "hinge", "product", "threshold")))
QUADRATIC_FROM = 10
HINGE_FROM = 15
SMALLEST_PENALTY = 0.001

# (sample sizes, constants): linear in between, level beyond the ends.
Schedule = tuple[tuple[int, ...], tuple[float, ...]]
LINEAR: Schedule = ((10, 30, 100), (1.0, 0.2, 0.05))
QUADRATIC: Schedule = ((0, 10, 17, 30, 100), (1.3, 0.8, 0.5, 0.25, 0.05))
PRODUCT: Schedule = ((0, 10, 17, 30, 100), (2.6, 1.6, 0.9, 0.55, 0.05))
HINGE: Schedule = ((0,), (0.5,))
THRESHOLD: Schedule = ((0, 100), (2.0, 1.0))
CLASS: Schedule = ((0, 10, 17), (0.65, 0.5, 0.25))


def feature_letters(features: str, cells: int) -> str:
    """The feature classes for a sample; `auto` is the rule of Raes & ter Steege.

    >>> [feature_letters("auto", cells) for cells in (9, 10, 15)]
    ['l', 'lq', 'lqh']
    >>> feature_letters("HL", 5)
    'lh'
    """
    wanted = features.strip().lower()
    if wanted == "auto":
        return "lqh" if cells >= HINGE_FROM else "lq" if cells >= QUADRATIC_FROM else "l"
    if not wanted or set(wanted) - set(LETTERS):
        raise NicheCheckError(
            f"The feature classes are '{features}'. Give 'auto', or letters out of '{LETTERS}' "
            "(linear, quadratic, hinge, product, threshold), such as 'lqh'."
        )
    return "".join(letter for letter in LETTERS if letter in wanted)


def polynomial_schedule(letters: str) -> Schedule:
    """Linear, quadratic and product features share the schedule of the highest one in use."""
    return PRODUCT if "p" in letters else QUADRATIC if "q" in letters else LINEAR


def penalty(schedule: Schedule, deviation: Floats, cells: int, *, least: float = 0.0) -> Floats:
    """max(c s / sqrt(n), 0.001), for features that run from 0 to 1 and a multiplier of 1.

    c is the schedule's constant, and s the deviation over the n presences, from `least` to 0.5.
    """
    spread = np.minimum(deviation, 0.5) if cells > 1 else np.full_like(deviation, 0.5)
    constant = float(np.interp(cells, *schedule)) / cells**0.5
    spread *= constant
    return np.maximum(spread, max(constant * least, SMALLEST_PENALTY), out=spread)


def whole_class_penalty(cells: int) -> float:
    """The least penalty of a class that holds every presence, whatever the multiplier."""
    return 0.5 / cells


def sample_deviation(mean: Floats, mean_square: Floats, cells: int) -> Floats:
    """The sample standard deviation from the first two moments."""
    variance = np.maximum(mean_square - mean * mean, 0)
    variance *= cells / max(cells - 1, 1)
    return np.sqrt(variance, out=variance)
