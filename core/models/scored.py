"""Models' scores on their weighted backgrounds, and where other scores rank among them."""

from __future__ import annotations

from dataclasses import dataclass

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
        self._first = first = np.arange(sets, dtype=np.int32)[:, None] * np.int32(bins)
        scale = (bins - 4) / np.maximum(cuts[:, -1:] - lowest, 1e-30)
        self._scale, self._shift = np.array([scale, 2.5 - lowest * scale], np.float32)
        # An infinite cut, from a failed fit, has no bin.
        cut_bins = self._bins(cuts, slice(None)).clip(1, bins - 1) + first
        lengths: Ints = np.diff(np.hstack([first, cut_bins, first + bins]), axis=1)
        # The table stays in the cache if its numbers are small.
        self._holds_a_cut = count + 1
        counts = np.arange(count + 1, dtype=np.min_scalar_type(self._holds_a_cut))
        self._counts = np.repeat(np.tile(counts, sets), lengths.ravel())
        self._counts[cut_bins] = self._holds_a_cut
        self._counts[first[:, 0]] = np.count_nonzero(cuts < 0, axis=1)

    def count_below(self, scores: Floats) -> Ints:
        """For (sets, cells) scores."""
        counts = np.empty(scores.shape, self._counts.dtype)
        step = SCORES_AT_ONCE // scores.shape[1] + 1
        for start in range(0, len(scores), step):
            rows = slice(start, start + step)
            bins = self._bins(scores[rows], rows)
            bins *= scores[rows] != 0
            bins += self._first[rows]
            self._counts.take(bins, out=counts[rows], mode="clip")
        unsettled = np.flatnonzero(counts == self._holds_a_cut)
        set_index = unsettled // scores.shape[1]
        counts.put(unsettled, count_below(self._cuts, scores.take(unsettled), set_index))
        return counts

    def _bins(self, scores: Floats, rows: slice) -> Ints:
        with np.errstate(over="ignore", invalid="ignore"):
            bins = np.multiply(scores, self._scale[rows], dtype=np.float32)
            bins += self._shift[rows]
            return bins.clip(1, self._bin_count - 1, out=bins).astype(np.int32)
