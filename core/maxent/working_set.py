"""The few features that each fit works on, and which others join them.

Correlated predictors violate their optimality conditions together, and one can stand for the rest,
so unlike features are chosen. The choice changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, take_rows
from .curvature import Curvature
from .features import Features

MOST_CANDIDATES = 72


@dataclass
class Sets:
    """The sets that are still being fitted, on the first axis of every array."""

    number: Ints
    presences: Floats
    added: Flags
    """Which of the first presences join the background."""
    targets: Floats
    penalties: Floats
    chosen: Ints
    """(sets, slots) features in the working set"""
    weights: Floats

    @property
    def newcomers(self) -> int:
        """How many features may join in a round. Few presences support few features."""
        return min(max(int(0.6 * self.presences.shape[2]), 4), 16)

    def keep(self, rows: Ints) -> Sets:
        """These sets alone."""
        return Sets(*(take_rows(array, rows) for array in vars(self).values()))

    def rates(self, in_use: Flags) -> Floats:
        """The penalty per unit of weight in these slots, and 0 in the others."""
        return np.where(in_use, self.penalties[np.arange(len(in_use))[:, None], self.chosen], 0)


def widen(
    sets: Sets, gradient: Floats, features: Features, curvature: Curvature
) -> tuple[Floats, Floats]:
    """Drop unused features from the working sets, and add violators.

    Returns each set's worst violation as a share of the penalty, and each slot's sign.
    """
    rows = np.arange(len(gradient))[:, None]
    signs = np.sign(sets.weights)
    in_use = np.nonzero(signs)
    pull = gradient / sets.penalties
    unbalanced = np.abs(pull[rows, sets.chosen] + signs) * (signs != 0)
    merit = np.abs(pull, out=pull)
    merit[in_use[0], sets.chosen[in_use]] = 0
    leaders = features.leaders(merit.T).T
    excess = np.maximum(merit[rows, leaders] - 1, 0)
    error = np.maximum(unbalanced.max(axis=1, initial=0), excess.max(axis=1))

    joining = -np.sign(gradient[rows, leaders]) * (excess > 0)
    violators = np.count_nonzero(joining, axis=1)
    crowded = rows[violators > sets.newcomers]
    if len(crowded):
        ranked = np.argsort(-excess[crowded[:, 0]], axis=1, kind="stable")
        at = crowded, ranked[:, : min(violators.max(), MOST_CANDIDATES)]
        rates = np.where(joining[at] != 0, sets.penalties[crowded, leaders[at]], 1)
        picked = joining[at] * _most_promising(
            curvature.sketch(features.shapes.take(leaders[at])),
            joining[at] * excess[at] * rates,
            # The sketch can miss a feature's few cells. Its penalty also tells how much it varies.
            0.2 * sets.presences.shape[2] * rates * rates,
            sets.newcomers,
        )
        joining[crowded[:, 0]] = 0
        joining[at] = picked

    signs = np.hstack([signs, joining])
    order = np.argsort(signs == 0, axis=1, kind="stable")[:, : np.count_nonzero(signs, 1).max()]
    sets.chosen = np.hstack([sets.chosen, leaders])[rows, order]
    sets.weights = np.hstack([sets.weights, np.zeros(leaders.shape)])[rows, order]
    return error, signs[rows, order]


def _most_promising(sketch: Floats, pull: Floats, least_variance: Floats, count: int) -> Flags:
    """Flag up to `count` features of each set, by matching pursuit (Mallat & Zhang 1993).

    `pull` is the part of each gradient that its penalty does not hold back. A step along the most
    promising feature takes the promise off those that resemble it.
    """
    scale = np.sign(pull) / np.sqrt(np.einsum("sfc,sfc->sf", sketch, sketch) + least_variance)
    sketch *= scale.astype(np.float32)[:, :, None]
    promise = (pull * scale).astype(np.float32)
    starts, directions = np.arange(0, pull.size, pull.shape[1]), sketch.reshape(pull.size, -1)
    for _ in range(count):
        best = starts + promise.argmax(axis=1)
        step = promise.take(best)
        if step.max() <= 0:
            break
        change = directions.take(best, axis=0) * np.maximum(step, 0)[:, None]
        promise -= np.einsum("sfc,sc->sf", sketch, change)
        promise.put(best[step > 0], -np.inf)
    return np.isinf(promise)
