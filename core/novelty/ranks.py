"""The lowest rank of a cell over many variables, exactly, with few searches.

A table bounds every variable's rank from its bin. Only the variables whose lower bound could be
the cell's minimum are then looked up among the training values.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..arrays import Floats, Ints, Numbers

STEPS = (4, 2, 1)
RESOLUTION = 2**20
"""Ranks are whole numbers of 1 / RESOLUTION of the training cells."""


def bins_for(variables: int) -> int:
    """How many bins each variable gets, so that the table fits the cache, or at least memory."""
    count = max(variables, 1)
    return min(8192, max(500_000 // count, 2048), 3_000_000 // count)


class Ranks:
    """Ranks among training values that are given in bins, from -bins / 2 to bins / 2.

    A rank is min(share <= value, share >= value).
    """

    def __init__(self, sorted_values: Iterable[Floats], variables: int) -> None:
        stride = bins_for(variables) + 2
        self._offsets = (np.arange(variables) + 0.5)[:, None] * stride
        self._variables = variables
        self._kind = np.int32 if variables * (RESOLUTION + 1) < 2**31 else np.int64
        keys, ranks, firsts, lows, highs, start = [], [], [], [], [], 0
        for variable, values in enumerate(sorted_values):
            shifted = values + self._offsets[variable]
            below = np.flatnonzero(np.diff(shifted, prepend=-np.inf, append=np.inf))
            # A last key past the variable's bins ends every search within the variable.
            keys.append(np.append(shifted[below[:-1]], (variable + 1) * stride - 0.25))
            up_to, above = np.append(below[1:], len(values)), len(values) - below
            between_and_at = np.stack([np.minimum(below, above), np.minimum(up_to, above)], axis=1)
            ranks.append(self._pack(between_and_at, len(values), variable))

            bins = keys[-1].astype(np.intp) - variable * stride
            first = np.bincount(bins + 1, minlength=stride + 1).cumsum()
            before = below[first.clip(max=len(below) - 1)]
            after = len(values) - before
            lows.append(self._pack(np.minimum(before[:-1], after[1:]), len(values), variable))
            highs.append(self._pack(np.minimum(before[1:], after[:-1]), len(values), variable))
            firsts.append(first[:-1] + start)
            start += len(below)
        self._keys = np.concatenate([*keys, np.full(STEPS[0] * 2, np.inf)])
        del keys
        self._ranks = np.concatenate(ranks).ravel()
        self._first = np.concatenate(firsts)
        self._low, self._high = np.concatenate(lows), np.concatenate(highs)

    def _pack(self, counts: Ints, total: int, variable: int) -> Ints:
        """Rank and variable in one number, so that a minimum finds both."""
        shares: Numbers = np.rint(np.maximum(counts, 1) * (RESOLUTION / total)).astype(self._kind)
        return shares * self._variables + variable

    def lowest(self, values: Floats) -> tuple[Floats, Ints]:
        """For (variables, cells) values in range: each cell's lowest rank, and its variable.

        The values are overwritten.
        """
        cells = values.shape[1]
        values += self._offsets
        bins = values.astype(np.intp)
        packed = self._low.take(bins, mode="wrap")
        likeliest = packed.min(axis=0) % self._variables
        ceiling = self._high.take(bins.take(likeliest * np.intp(cells) + np.arange(cells)))
        open_ = np.flatnonzero(packed <= ceiling)
        packed.put(open_, self._exact(values.take(open_), bins.take(open_)))
        rank, variable = np.divmod(packed.min(axis=0), self._variables)
        return rank / RESOLUTION, variable

    def _exact(self, keys: Floats, bins: Ints) -> Ints:
        position = self._first.take(bins)
        # A few halving steps settle nearly all, and a full search the crowded bins.
        for step in STEPS:
            position += (self._keys[step - 1 :].take(position) < keys) * step
        found = self._keys.take(position)
        crowded = np.flatnonzero(found < keys)
        position[crowded] = self._keys.searchsorted(keys[crowded])
        found[crowded] = self._keys[position[crowded]]
        return self._ranks.take(2 * position + (found == keys))
