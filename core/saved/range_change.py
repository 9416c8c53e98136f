"""How a species' range changes from the baseline to a scenario, cell by cell and in km².

What is known of a species in a cell is one byte of flags. The area under each of the 32 possible
bytes adds up over blocks, and every figure is a sum of some of those areas.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints

SUITABLE, NOVEL, UNKNOWN, WAS_PRESENT, WAS_UNKNOWN = (np.uint8(2**bit) for bit in range(5))
"""NOVEL is by MESS or PURV. UNKNOWN is masked or without data. WAS means in the baseline."""
STATES = np.arange(32, dtype=np.uint8)
CHANGES = ("absent", "lost", "stable", "gained", "unknown")
ABSENT, LOST, STABLE, GAINED, UNDECIDED = range(len(CHANGES))


def is_present(states: Ints) -> Flags:
    """Where a species is suitable and not masked."""
    return states & (SUITABLE | UNKNOWN) == SUITABLE


def has(states: Ints, flags: np.uint8) -> Flags:
    """Where any of the flags is set."""
    return states & flags != 0


def change_classes(states: Ints) -> Ints:
    """Positions in CHANGES.

    >>> change_classes(np.array([0, WAS_PRESENT, SUITABLE, SUITABLE | UNKNOWN], np.uint8)).tolist()
    [0, 1, 3, 4]
    """
    now, before = (has(states, flag).view(np.uint8) for flag in (SUITABLE, WAS_PRESENT))
    classes = (np.uint8(GAINED) * now) ^ before
    return np.maximum(classes, has(states, UNKNOWN | WAS_UNKNOWN) * np.uint8(UNDECIDED))


def areas_by_state(states: Ints, km2: Floats) -> Floats:
    """The area under each of STATES, of the cells that are suitable or were present."""
    cells = np.flatnonzero(has(states, SUITABLE | WAS_PRESENT))
    return np.bincount(states.take(cells), km2.take(cells), len(STATES))


def as_unchanged(areas: Floats) -> Floats:
    """The baseline's (species, states) areas, as if it were compared with itself."""
    compared = np.zeros_like(areas)
    states = STATES[:WAS_PRESENT]
    compared[:, states | is_present(states) * WAS_PRESENT] = areas[:, states]
    return compared


@dataclass(frozen=True)
class RangeChange:
    """One species in one scenario. A figure that cannot be given is NaN.

        stable + loss + unknown = the baseline's range
        change                  = 100 (gain - loss) / the baseline's range
        with no dispersal       = -100 loss / the baseline's range

    >>> states = np.array([SUITABLE | WAS_PRESENT, WAS_PRESENT, SUITABLE | NOVEL], np.uint8)
    >>> found = RangeChange.of(areas_by_state(states, np.array([6.0, 2, 4])), compared=True)
    >>> found.range_km2, found.change_percent, found.no_dispersal_change_percent, found.novel_km2
    (10.0, 25.0, -25.0, 4.0)
    """

    range_km2: float = math.nan
    stable_km2: float = math.nan
    gain_km2: float = math.nan
    loss_km2: float = math.nan
    change_percent: float = math.nan
    no_dispersal_change_percent: float = math.nan
    novel_km2: float = math.nan
    """Of the range."""
    novel_gain_km2: float = math.nan
    unknown_km2: float = math.nan
    """Of the baseline's range, where the scenario is masked or has no data."""
    masked_km2: float = math.nan
    """Suitable, but left out of the range as novel."""

    @staticmethod
    def of(areas: Floats, *, compared: bool) -> RangeChange:
        """From `areas_by_state`. Only a scenario on the baseline's cells can be compared."""

        def km2(chosen: Flags) -> float:
            return float(areas[chosen].sum())

        present, novel, change = is_present(STATES), has(STATES, NOVEL), change_classes(STATES)
        alone = {
            "range_km2": km2(present),
            "novel_km2": km2(present & novel),
            "masked_km2": km2(has(STATES, SUITABLE) & ~present),
        }
        if not compared:
            return RangeChange(**alone)
        stable, gain, loss = (km2(change == kind) for kind in (STABLE, GAINED, LOST))
        unknown = km2(has(STATES, WAS_PRESENT) & has(STATES, UNKNOWN))
        before = stable + loss + unknown if stable + loss else math.nan
        return RangeChange(
            **alone,
            stable_km2=stable,
            gain_km2=gain,
            loss_km2=loss,
            change_percent=100 * ((gain - loss) / before),
            no_dispersal_change_percent=100 * ((0 - loss) / before),
            novel_gain_km2=km2((change == GAINED) & novel),
            unknown_km2=unknown,
        )
