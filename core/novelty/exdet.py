"""ExDet (Mesgaran et al. 2014): novel ranges (NT1) and novel combinations (NT2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints
from .mahalanobis import Whitening, product, squared_lengths
from .measure import LARGEST_SCORE, NO_PREDICTOR, Novelty
from .moments import FLOAT32_STEP
from .training import Training

CELLS_AT_ONCE = 4096


@dataclass(frozen=True)
class Extrapolation(Novelty):
    """The score is NT1 where a range is left, else NT2.

    `limiting` is the predictor that contributes most to a novel cell, else NO_PREDICTOR.
    `flagged` counts those cells by predictor, in a row for NT1 and a row for NT2.
    """

    nt1: Floats
    nt2: Floats
    off_relation: Flags
    """Cells that break an exact linear relation of the training data. Their NT2 is above 1."""


class ExDet:
    """With p a cell's predictors, and their training ranges, mean m and covariance S:

        NT1 = sum over predictors of min(p - min, max - p, 0) / (max - min)
        NT2 = D2(p) / the largest D2 of a training cell,  where D2(p) = (p - m)' inv(S) (p - m)

    NT1 below 0 or NT2 above 1 is novel. S is inverted in the rank that the training data have at
    float32 precision. A cell that breaks an exact relation is infinitely far in theory. Its NT2
    gains the square of its departure over the most that rounding allows, which puts it above 1.
    """

    def __init__(self, training: Training) -> None:
        self._training = training
        self.whitening = whitening = Whitening(training)
        self.rank = whitening.rank
        distances = training.over_all_cells(
            lambda block: squared_lengths(whitening.whiten(block)).max(initial=0)
        )
        self._farthest = max(distances) or 1.0

    def score(self, values: Floats) -> Extrapolation:
        """Score (predictors, cells) values."""
        values = self._training.checked(values)
        runs = np.array_split(values, values.shape[1] // CELLS_AT_ONCE + 1, axis=1)
        nt1, nt2, influential, off_relation = map(np.concatenate, zip(*map(self._score, runs)))
        novel = influential != NO_PREDICTOR
        kinds = nt1 < 0, novel & (nt1 == 0)
        flagged = np.array(
            [np.bincount(influential[kind], minlength=len(values)) for kind in kinds]
        )
        score = np.where(nt1 < 0, nt1, nt2)
        return Extrapolation(score, novel, influential, flagged, nt1, nt2, off_relation)

    def _score(self, values: Floats) -> tuple[Floats, Floats, Ints, Flags]:
        moments, whitening = self._training.moments, self.whitening
        outside = moments.outside(values)
        nt1 = outside.sum(axis=0)

        nt2 = squared_lengths(whitening.whiten(values)) / self._farthest
        nt2[(nt2 > 1) & (nt2 <= 1 + 10 * FLOAT32_STEP)] = 1
        departure = squared_lengths(whitening.departures(values))
        broken = departure > 1
        nt2[broken] += departure[broken]

        influential = np.full(len(nt1), NO_PREDICTOR)
        influential[nt1 < 0] = outside[:, nt1 < 0].argmin(axis=0)
        combination = (nt1 == 0) & (nt2 > 1)
        with_relations = np.vstack([whitening.axes, whitening.relations * self._farthest**0.5])
        for cells, axes in (
            (combination & ~broken, whitening.axes),
            (combination & broken, with_relations),
        ):
            influential[cells] = _most_influential(axes, moments.standardise(values[:, cells]))
        return nt1, np.minimum(nt2, LARGEST_SCORE), influential, broken


def _most_influential(axes: Floats, standard: Floats) -> Ints:
    """Leaving out predictor j lowers D2 by (Pz)_j^2 / P_jj, with P = axes' axes the precision."""
    precision = squared_lengths(axes)
    falls = product(axes.T, product(axes, standard)) ** 2
    return (falls / np.where(precision > 0, precision, np.inf)[:, None]).argmax(axis=0)
