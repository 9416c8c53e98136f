"""Models' scores on their weighted backgrounds, and where other scores rank among them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Floats, Ints, count_below

BINS_PER_ROOT_CUT = 400
"""More bins leave fewer scores to search for, and make the table dearer. Found by timing."""
SCORES_AT_ONCE = 60_000
"""So many stay in the cache from one pass to the next."""


@dataclass(frozen=True)
class ScoredBackground:
    """The sets are the rows of every array."""

    scores: Floats
    weights: Floats
    """A row per set, or one for all."""
    presences: Floats
    """The scores of the training presences."""
    added: Floats
    """The weight with which each of those joined the background, else 0."""

    @property
    def parts(self) -> list[tuple[Floats, Floats]]:
        """The scores and weights of the background cells, and of any added presences."""
        added = [(self.presences, self.added)] if self.added.any() else []
        return [(self.scores, self.weights), *added]

    @property
    def total_weight(self) -> Floats:
        """(sets,)"""
        return self.weights.sum(axis=1, dtype=float) + self.added.sum(axis=1, dtype=float)

    def weight_up_to(self, cuts: Floats) -> Floats:
        """(sets, cuts) weight of the cells that score no higher than each cut."""
        sets, count = cuts.shape
        order = cuts.argsort(axis=1)
        table = _CutTable(np.take_along_axis(cuts, order, axis=1))
        between = np.zeros(sets * (count + 1))
        for scores, weights in self.parts:
            passed = table.count_below(scores) + np.arange(sets)[:, None] * (count + 1)
            flat_weights = np.broadcast_to(weights, passed.shape).ravel()
            between += np.bincount(passed.ravel(), flat_weights, len(between))
        up_to = between.reshape(sets, -1).cumsum(axis=1)
        return np.take_along_axis(up_to, order.argsort(axis=1), axis=1)

    def mean_share_up_to(self, cuts: Floats) -> Floats:
        """(sets,) mean of `weight_up_to` over the cuts, as a share of the total weight."""
        table, above = _CutTable(np.sort(cuts)), np.zeros(len(cuts))
        for scores, weights in self.parts:
            above += np.einsum("sc,sc->s", table.count_below(scores), weights.astype(float))
        return 1 - above / (cuts.shape[1] * self.total_weight)


class _CutTable:
    """Counts the cuts below many scores, exactly, without sorting the scores.

    A bin never falls as the score rises. So the scores of a bin without a cut share one count, and
    only those in a cut's own bin need a search. Bin 0 is for the score 0, which a model of hinges
    gives to many cells and presences alike.
    """

    def __init__(self, cuts: Floats) -> None:
        self._cuts = cuts = np.nan_to_num(cuts).astype(np.float32)
        (sets, count), lowest = cuts.shape, cuts[:, :1].astype(float)
        self._bin_count = bins = int(BINS_PER_ROOT_CUT * count**0.5)
        first = np.arange(sets)[:, None] * bins
        scale = (bins - 4) / np.maximum(cuts[:, -1:] - lowest, 1e-30)
        self._scale, self._shift, self._first = (
            part.astype(np.float32) for part in (scale, 2.5 - lowest * scale, first)
        )
        # An infinite cut, from a failed fit, has a bin of NaN.
        cut_bins = (np.fmax(self._bins(cuts), 1) + self._first).astype(np.intp)
        lengths: Ints = np.diff(np.hstack([first, cut_bins, first + bins]), axis=1)
        # The table stays in the cache if its numbers are small.
        self._holds_a_cut = count + 1
        counts = np.arange(count + 1, dtype=np.min_scalar_type(self._holds_a_cut))
        self._counts = np.repeat(np.tile(counts, sets), lengths.ravel())
        self._counts[cut_bins] = self._holds_a_cut
        self._counts[first[:, 0]] = np.count_nonzero(cuts < 0, axis=1)

    def count_below(self, scores: Floats) -> Ints:
        """For (sets, cells) scores, in their own memory order."""
        order: Literal["C", "F"] = "F" if scores.flags.fnc else "C"
        counts = np.empty(scores.shape, self._counts.dtype, order)
        step = SCORES_AT_ONCE // len(scores) + 1
        for start in range(0, scores.shape[1], step):
            run = scores[:, start : start + step]
            bins = self._bins(run)
            bins *= run != 0
            bins += self._first
            with np.errstate(invalid="ignore"):
                found = self._counts.take(bins.ravel(order).astype(np.intp), mode="clip")
            counts[:, start : start + step] = found.reshape(run.shape, order=order)
        unsettled = np.flatnonzero(counts.ravel(order) == self._holds_a_cut)
        at = np.unravel_index(unsettled, scores.shape, order)
        counts[at] = count_below(self._cuts, scores[at], at[0])
        return counts

    def _bins(self, scores: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            bins = np.multiply(scores, self._scale, dtype=np.float32)
            bins += self._shift
        return bins.clip(1, self._bin_count - 1, out=bins)
