"""The few features that each fit works on, and which others join them.

Correlated predictors violate their optimality conditions together, and one can stand for the rest,
so unlike features are chosen. The choice changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Flags, Floats, Ints, pick, take_rows
from .curvature import Curvature
from .features import Features

MOST_CANDIDATES = 72
NEGLIGIBLE = 0.005
"""A smaller violation, as a share of the penalty, gets a slot only if it is among the worst."""


@dataclass
class Sets:
    """The sets that are still being fitted, on the first axis of every array."""

    number: Ints
    presences: Floats
    added: Flags
    """Which of the first presences join the background."""
    targets: Floats
    penalties: Floats
    error: Floats
    """The worst violation of an optimality condition, as a share of the feature's penalty."""
    chosen: Ints
    """(sets, slots) features in the working set. The arrays below have the same shape."""
    weights: Floats
    signs: Floats
    """The sign that each weight must keep, or 0 in a slot that only pads."""
    slot_targets: Floats
    """Their means over the presences."""
    rates: Floats
    """The penalty per unit of weight."""
    slope: Floats
    """The objective's derivative, with the penalty's."""

    @staticmethod
    def start(presences: Floats, added: Flags, targets: Floats, penalties: Floats) -> Sets:
        """Sets with no features yet, from (features, sets) targets and penalties."""
        count = len(presences)
        given = (np.arange(count), presences, added, targets.T, penalties.T, np.zeros(count))
        empty = np.zeros((count, 0))
        return Sets(*given, empty.astype(int), *[empty] * 5)

    @property
    def newcomers(self) -> int:
        """How many features may join in a round. Few presences support few features."""
        return min(max(int(0.6 * self.presences.shape[2]), 4), 16)

    def keep(self, rows: Ints) -> Sets:
        """These sets alone."""
        return Sets(*(take_rows(array, rows) for array in vars(self).values()))


def widen(sets: Sets, gradient: Floats, features: Features, curvature: Curvature) -> None:
    """Drop unused features from the working sets, add violators, and renew errors and slopes."""
    rows, slots = np.arange(len(gradient)), sets.chosen.shape[1]
    leaders, excess = _leaders(sets, gradient, features)
    chosen = np.hstack([sets.chosen, leaders])
    slope, rates = pick(gradient, rows, chosen), pick(sets.penalties, rows, chosen)
    signs = np.hstack([np.sign(sets.weights), np.sign(slope[:, slots:] * -excess)])
    rates[signs == 0] = 1
    slope = slope + signs * rates
    sets.error = np.abs(signs * slope / rates).max(axis=1)

    joining = signs[:, slots:]
    joining *= excess > np.minimum(sets.error / 2, NEGLIGIBLE)[:, None]
    violators = np.count_nonzero(joining, axis=1)
    crowded = rows[violators > sets.newcomers]
    if len(crowded):
        ranked = np.argsort(-excess[crowded], axis=1, kind="stable")
        at = ranked[:, : min(violators.max(), MOST_CANDIDATES)]
        at = at + (slots + crowded[:, None] * chosen.shape[1])
        wanted = signs.take(at)
        picked = wanted * _most_promising(
            curvature.sketch(features.shapes.take(chosen.take(at))),
            -slope.take(at) * (wanted != 0),
            # The sketch can miss a feature's few cells. Its penalty also tells how much it varies.
            0.2 * sets.presences.shape[2] * rates.take(at) ** 2,
            sets.newcomers,
        )
        joining[crowded] = 0
        signs.put(at, picked)

    idle = signs == 0
    kept = np.argsort(idle, axis=1, kind="stable")[:, : idle.shape[1] - idle.sum(axis=1).min()]
    kept = kept + rows[:, None] * idle.shape[1]
    weights = np.hstack([sets.weights, np.zeros(leaders.shape)])
    sets.chosen, sets.weights, sets.signs, sets.rates, sets.slope = (
        part.take(kept) for part in (chosen, weights, signs, rates, slope)
    )
    sets.slot_targets = pick(sets.targets, rows, sets.chosen)


def _leaders(sets: Sets, gradient: Floats, features: Features) -> tuple[Ints, Floats]:
    """(sets, groups) unused features that pull hardest, and how far beyond their penalties."""
    merit = gradient.T / sets.penalties.T
    np.abs(merit, out=merit)
    owner, slot = np.nonzero(sets.weights)
    merit[sets.chosen[owner, slot], owner] = 0
    leaders = features.leaders(merit).T
    return leaders, np.maximum(pick(merit.T, np.arange(len(leaders)), leaders) - 1, 0)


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
        # Unlike take, indexing keeps the interpreter lock for so few values.
        step = promise.ravel()[best]
        if step.max() <= 0:
            break
        change = directions.take(best, axis=0) * np.maximum(step, 0)[:, None]
        promise -= np.einsum("sfc,sc->sf", sketch, change)
        promise.put(best[step > 0], -np.inf)
    return np.isinf(promise)
