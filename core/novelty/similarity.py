"""Multivariate environmental similarity (Elith et al. 2010) of any linear variables.

MESS applies it to the predictors, and PURV to the residuals of their regressions.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError
from .measure import LARGEST_SCORE, Novelty
from .ranks import Ranks, bins_for
from .training import Training

DEPARTURE = -100.0
"""The score for leaving a variable that has no range, or for an unseen class."""
ROUNDING = 1e-8
"""The share of a range within which float64 rounding could put a training cell outside it."""
RANKED_CELLS = 16_384
"""More training values than this are thinned, evenly by rank."""
RANKED_VALUES = 6_000_000
VALUES_AT_ONCE = 100_000
VARIABLE_BITS = 0xFFFF


@dataclass(frozen=True)
class Variables:
    """Variables z[response] - slope * z[explanatory] of the standardised predictors z."""

    response: Ints
    explanatory: Ints
    slope: Floats

    def matrix(self, which: Ints, predictors: int, centre: Floats, scale: Floats) -> Any:
        """What gives (variable - centre) * scale from z with a row of ones below it.

        A sparse product does the same sums for a cell in any block, so equal cells stay equal.
        """
        from scipy.sparse import csr_matrix

        columns = [self.response[which], self.explanatory[which], np.full(len(which), predictors)]
        entries = np.stack([np.ones(len(which)), -self.slope[which], -centre], 1) * scale[:, None]
        layout = (entries.ravel(), np.stack(columns, 1).ravel(), np.arange(len(which) + 1) * 3)
        matrix = csr_matrix(layout, shape=(len(which), predictors + 1))
        matrix.eliminate_zeros()
        return matrix


def depart(found: Novelty, variable: int, cells: Flags) -> None:
    """Mark the cells that break a variable which can only hold or break."""
    found.flagged[variable] += np.count_nonzero(cells)
    found.novel[cells] = True
    lower = cells & (found.score > DEPARTURE)
    found.score[lower], found.limiting[lower] = DEPARTURE, variable


class Similarity:
    """Scores cells against the training values of some variables. Below 0 is novel.

    With f the percentage of a variable's training values that lie below a cell's value p:

        f = 0           100 (p - min) / (max - min)
        0 < f <= 50     2 f
        50 < f < 100    2 (100 - f)
        f = 100         100 (max - p) / (max - min)

    A training value equal to p counts on both sides, and scores are capped at 100. A cell's score
    is the lowest of its variables'.

    Below 100, `envelope` keeps only that central percentage of each variable's values. Of equally
    limiting variables, the one whose name sorts first is reported.
    """

    def __init__(
        self, training: Training, variables: Variables, names: Sequence[str], envelope: float = 100
    ) -> None:
        if not 0 < envelope <= 100:
            raise NicheCheckError(
                f"The envelope is {envelope:g}. It must be above 0 and at most 100."
            )
        self.names = list(names)
        self._training = training
        predictors, count = len(training.sample), len(variables.slope)
        self._plain = variables.matrix(
            np.arange(count), predictors, np.zeros(count), np.ones(count)
        )
        sample = self._standardise(training.sample)
        self.low, self.high = self._ranges() if envelope == 100 else self._trim(sample, envelope)

        rounding = training.moments.rounding
        noise = 4 * (
            rounding[variables.response] + abs(variables.slope) * rounding[variables.explanatory]
        )
        by_name = np.array(sorted(range(count), key=self.names.__getitem__), int)
        is_flat = (self.high - self.low <= noise)[by_name]
        self.flat, self._ranged = by_name[is_flat], by_name[~is_flat]
        self._allowed = ((self.high - self.low) / 2 + noise)[self.flat, None]

        centre = (self.low + self.high) / 2
        self._half = bins_for(len(self._ranged)) / 2
        scale = 2 * self._half / (self.high - self.low)[self._ranged]
        self._in_bins = variables.matrix(self._ranged, predictors, centre[self._ranged], scale)
        self._offsets = variables.matrix(
            self.flat, predictors, centre[self.flat], np.ones(len(self.flat))
        )
        # A float32 copy of a training cell is still that cell.
        self._edges = self._half + (noise[self._ranged] / 8 * scale).clip(
            self._half * ROUNDING, 0.5
        )
        ranked = min(RANKED_CELLS, RANKED_VALUES // max(len(self._ranged), 1))
        self._thinning = -(-sample.shape[1] // ranked)
        if len(self._ranged):
            self._ranks = Ranks(self._sorted_values(sample), len(self._ranged))

    def variables(self, values: Floats, which: slice = slice(None)) -> Floats:
        """The (variables, cells) values, in standard deviations of the response."""
        return self._plain[which] @ self._standardise(values)

    def score(self, values: Floats) -> Novelty:
        """Score (predictors, cells) values."""
        values = self._training.checked(values)
        cells = values.shape[1]
        scores = Novelty(
            np.full(cells, 100, np.float32),
            np.zeros(cells, bool),
            np.zeros(cells, np.int32),
            np.zeros(len(self.names), np.int64),
        )
        for run in _runs(cells, len(self.names)):
            standard = self._standardise(values[:, run])
            part = Novelty(
                scores.score[run], scores.novel[run], scores.limiting[run], scores.flagged
            )
            if len(self._ranged):
                self._score_ranged(self._in_bins @ standard, part)
            if len(self.flat):
                departures = np.abs(self._offsets @ standard) > self._allowed
                for row in np.flatnonzero(departures.any(axis=1)):
                    depart(part, self.flat[row], departures[row])
        return scores

    def _score_ranged(self, in_bins: Floats, scores: Novelty) -> None:
        """`in_bins` are the variables, shifted and scaled so that each range is -half to half.

        Outside, |in_bins| - half is then the distance to the range, and 2 half its width, which
        gives the first and last cases. The middle two are 200 x the rank of `Ranks`.
        """
        # Positive floats sort as their bits do. With the variable's number in the lowest bits,
        # one maximum finds both the farthest variable and its distance.
        bits = in_bins.view(np.int64) & (2**63 - 1 - VARIABLE_BITS)
        bits |= (VARIABLE_BITS - np.arange(len(bits)))[:, None]
        farthest = bits.max(axis=0)
        limiting = VARIABLE_BITS - (farthest & VARIABLE_BITS)
        distance = farthest.view(np.float64)
        score = (self._half - distance) * (100 / (2 * self._half))

        # A cell outside any range needs no ranks.
        inside = np.flatnonzero(distance <= self._edges[limiting])
        if len(inside) < len(score):
            outside = (bits.view(np.float64) > self._edges[:, None]).view(np.uint8)
            scores.flagged[self._ranged] += outside.sum(axis=1, dtype=np.uint16)
            in_bins = in_bins.take(inside, axis=1)
        rank, limiting[inside] = self._ranks.lowest(in_bins)
        score[inside] = np.minimum(200 * rank, 100)
        scores.score[:] = np.maximum(score, -LARGEST_SCORE)
        scores.limiting[:] = self._ranged[limiting]
        scores.novel[:] = scores.score < 0

    def _standardise(self, values: Floats) -> Floats:
        moments = self._training.moments
        standard = np.empty((len(moments.mean) + 1, values.shape[1]))
        standard[-1] = 1
        np.subtract(values[: len(moments.mean)], moments.mean[:, None], out=standard[:-1])
        standard[:-1] *= 1 / moments.spread[:, None]
        return standard

    def _ranges(self) -> tuple[Floats, Floats]:
        def extremes(values: Floats) -> Floats:
            found = np.full((2, self._plain.shape[0]), np.inf)
            for run in _runs(values.shape[1], self._plain.shape[0]):
                variables = self._plain @ self._standardise(values[:, run])
                np.minimum(found, [variables.min(axis=1), -variables.max(axis=1)], out=found)
            return found

        low, negated_high = np.min(list(self._training.over_all_cells(extremes)), axis=0)
        return low, -negated_high

    def _trim(self, sample: Floats, envelope: float) -> tuple[Floats, Floats]:
        """The outermost values within the central quantiles, interpolated as R's default does."""
        last = sample.shape[1] - 1
        first = min(int(np.ceil(last * (100 - envelope) / 200 - ROUNDING)), last // 2)
        ends = [values[[first, last - first]] for values in self._sorted_rows(self._plain, sample)]
        low, high = np.reshape(ends, (-1, 2)).T
        return low, high

    def _sorted_values(self, sample: Floats) -> Iterator[Floats]:
        for values in self._sorted_rows(self._in_bins, sample):
            edge = self._half * (1 + ROUNDING)
            kept = values[values.searchsorted(-edge) : values.searchsorted(edge)]
            yield kept[min(self._thinning, len(kept)) // 2 :: self._thinning]

    def _sorted_rows(self, matrix: Any, sample: Floats) -> Iterator[Floats]:
        for row in range(matrix.shape[0]):
            self._training.heartbeat()
            yield np.sort((matrix[row] @ sample)[0])


def _runs(cells: int, variables: int) -> list[slice]:
    """Runs of cells whose variables fit in the cache."""
    step = int(np.clip(VALUES_AT_ONCE // max(variables, 1), 64, 32_768))
    return [slice(start, start + step) for start in range(0, cells, step)]
