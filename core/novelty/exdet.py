"""ExDet (Mesgaran et al. 2014): novel ranges (NT1) and novel combinations (NT2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, sum_products
from .measure import Novelty
from .moments import FLOAT32_STEP
from .similarity import DEPARTURE
from .training import Training

NO_PREDICTOR = -1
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
    """Cells that break an exact linear relation of the training data, which NT2 cannot see."""


class ExDet:
    """With p a cell's predictors, and their training ranges, mean m and covariance S:

        NT1 = sum over predictors of min(p - min, max - p, 0) / (max - min)
        NT2 = D2(p) / the largest D2 of a training cell,  where D2(p) = (p - m)' inv(S) (p - m)

    NT1 below 0 or NT2 above 1 is novel. S is inverted in the rank that the training data have at
    float32 precision.
    """

    def __init__(self, training: Training) -> None:
        self._training = training
        self._moments = moments = training.moments
        variances, axes = np.linalg.eigh(np.nan_to_num(moments.correlation))
        # An axis along which the data vary no more than their rounding is an exact relation.
        noise = np.maximum(np.abs(axes).T @ (moments.rounding * ~moments.constant), 1e-7)
        real = variances > noise**2
        self.rank = int(real.sum())
        self._whiten = (axes[:, real] / np.sqrt(variances[real])).T
        self._relations = (axes[:, ~real] / (100 * noise[~real])).T * ~moments.constant
        self.related = np.flatnonzero(
            (np.abs(axes[:, ~real]) > 1e-3).any(axis=1) & ~moments.constant
        )
        """The predictors that take part in an exact linear relation."""
        distances = training.over_all_cells(lambda block: self._distances(block)[1].max(initial=0))
        self._farthest = max(distances) or 1.0

    def _distances(self, values: Floats) -> tuple[Floats, Floats]:
        whitened = _product(self._whiten, self._moments.standardise(values))
        return whitened, np.einsum("ac,ac->c", whitened, whitened)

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
        moments, constant = self._moments, self._moments.constant
        outside = np.minimum(values - moments.low[:, None], moments.high[:, None] - values)
        # A float32 copy of a training cell is still that cell.
        outside *= outside < -FLOAT32_STEP / 2 * moments.magnitude[:, None]
        outside /= np.where(constant, moments.spread, moments.high - moments.low)[:, None]
        outside[constant] = (outside[constant] < -4 * FLOAT32_STEP) * (DEPARTURE / 100)
        nt1 = outside.sum(axis=0)

        whitened, distance = self._distances(values)
        nt2 = distance / self._farthest
        nt2[(nt2 > 1) & (nt2 <= 1 + 10 * FLOAT32_STEP)] = 1

        influential = np.full(len(nt1), NO_PREDICTOR)
        influential[nt1 < 0] = outside[:, nt1 < 0].argmin(axis=0)
        # Leaving out predictor j lowers the distance by (Pz)_j^2 / P_jj, with P the precision.
        combination = (nt1 == 0) & (nt2 > 1)
        precision = np.where(constant, np.inf, np.einsum("ap,ap->p", self._whiten, self._whiten))
        falls = _product(self._whiten.T, whitened[:, combination]) ** 2 / precision[:, None]
        influential[combination] = falls.argmax(axis=0)
        broken = np.abs(_product(self._relations, moments.standardise(values))) > 1
        return nt1, nt2, influential, broken.any(axis=0)


def _product(matrix: Floats, values: Floats) -> Floats:
    return sum_products("ap,pc->ac", matrix, values)
