"""Which stored values stand for no data, with or without a tag that says so."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Flags, Floats

Ranges = Sequence[tuple[float, float]]
HUGE = 1e20
"""No measurement is this large. It covers the fill values of CMIP, netCDF and float32."""
WIDE_ENDS = tuple(
    float(end)
    for bits in (15, 31, 63)
    for end in (-(2**bits), 1 - 2**bits, 2**bits - 1, 2 ** (bits + 1) - 2, 2 ** (bits + 1) - 1)
)
"""The ends of the integer types, and their neighbours that netCDF fills with."""
NINES = tuple(
    float(f"{sign}{'9' * digits}.{decimals}")
    for sign, fewest in (("-", 2), ("", 4))
    for digits in range(fewest, 10)
    for decimals in ("", "9", "99")
)
POWERS_OF_TEN = tuple(sign * 10.0**power for sign in (-1, 1) for power in range(9, 20))


@dataclass(frozen=True)
class NoData:
    """The missing values of one band."""

    ranges: tuple[tuple[float, float], ...]
    """Closed ranges of stored values that are always missing."""
    suspects: tuple[float, ...]
    """Customary fill values, which are missing if they stand apart from the data."""

    @classmethod
    def of(
        cls, kind: Any, tag: float | None, use_tag: bool, marked: Ranges, classes: Collection[int]
    ) -> NoData:
        """For a band of a numpy type, with the ranges that the user marked and its named codes."""
        certain = [-9999.0, -32768.0] if kind == np.int16 else [-9999.0]
        if tag is not None and use_tag:
            certain.append(tag)
        suspects = [*WIDE_ENDS, *NINES, *POWERS_OF_TEN]
        # A layer may have been single precision before.
        suspects += np.array(suspects, np.float32).tolist() if kind == np.float64 else []
        if kind.kind != "f":
            ends = np.iinfo(kind)
            # One byte has so few values that its ends are data wherever a tag names another.
            if kind.itemsize > 1 or tag is None:
                suspects += [ends.min, -ends.max if ends.min else 0, ends.max]
        ranges = [(value, value) for value in set(certain) if abs(value) < HUGE] + list(marked)
        precision = kind if kind.kind == "f" else float
        with np.errstate(over="ignore"):
            return cls(
                tuple(map(tuple, np.array(ranges, precision).tolist())),
                tuple(sorted(set(np.array(suspects, precision).tolist()) - {0, tag, *classes})),
            )

    def certain(self, stored: Floats) -> Flags:
        """Which values are missing whatever the rest of the band holds."""
        missing = (
            ~(np.abs(stored) < HUGE) if stored.dtype.kind == "f" else np.zeros(stored.shape, bool)
        )
        for low, high in self.ranges:
            missing |= stored == low if low == high else (stored >= low) & (stored <= high)
        return missing

    def find(self, stored: Floats, is_fill: Callable[[float], bool]) -> Flags:
        """Which values are missing. `is_fill` is asked only about suspects that occur."""
        missing = self.certain(stored)
        present = stored[~missing] if missing.any() else stored
        if not present.size:
            return missing
        low, high = float(present.min()), float(present.max())
        for value in self.suspects:
            if low <= value <= high and (found := stored == value).any() and is_fill(value):
                missing |= found
        return missing

    def stands_apart(self, value: float, sample: Floats) -> bool:
        """Whether a suspect lies beyond a band's other values, across a clear gap.

        The gap must exceed three times the spacing of the ten nearest values, and an eighth of
        the suspect itself, or a 64th if it holds 1% of the cells.

        >>> byte = NoData.of(np.dtype(np.uint8), None, True, [], [])
        >>> [byte.stands_apart(255, np.arange(top)) for top in (101, 256)]
        [True, False]
        """
        known = sample[~self.certain(sample)].astype(float)
        nearest = np.unique(known[~np.isin(known, self.suspects)] * np.sign(value))[-10:]
        if len(nearest) < 2:
            # Masks are often saved as 0 and 255.
            return abs(value) > 255
        least = abs(value) / (64 if np.mean(sample == value) >= 0.01 else 8)
        return bool(abs(value) - nearest[-1] > max(3 * np.diff(nearest).mean(), least))
