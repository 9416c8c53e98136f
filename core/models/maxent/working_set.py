"""The few features that each fit works on, and which others join them.

The optimality (KKT) conditions, for a feature with gradient g and coefficient b, are

    g + sign(b) l1_penalty = 0   if b is not 0,        |g| <= l1_penalty   if b is 0.

Correlated predictors violate them together, and one can stand for the rest, so unlike features
are chosen. The choice changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Flags, Floats, Ints, pick, take_rows
from .features import Features
from .hessian import SampledHessian

MOST_CANDIDATES = 72
NEGLIGIBLE = 0.005
"""A smaller violation, as a share of the penalty, gets a slot only if it is among the worst."""
NEW_PER_PRESENCE, FEWEST_NEW, MOST_NEW = 0.6, 4, 16
"""More new features per iteration save iterations, but most leave again. Found by timing."""
VARIANCE_PER_PENALTY = 0.2
"""A penalty is about a deviation over sqrt(n), so this times n l1_penalty^2 is a low variance."""


@dataclass
class WorkingSets:
    """The sets that are still being fitted, on the first axis of every array."""

    set_index: Ints
    presences: Floats
    added: Floats
    """The weights with which the first presences join the background."""
    all_means: Floats
    """(sets, all features) means over the presences"""
    all_penalties: Floats
    kkt_violation: Floats
    """The worst violation of an optimality condition, as a share of the feature's penalty."""
    features: Ints
    """(sets, slots) features in the working set. The arrays below have the same shape."""
    coefficients: Floats
    signs: Floats
    """The sign that each coefficient must keep, or 0 in a slot that only pads."""
    means: Floats
    l1_penalty: Floats
    penalised_gradient: Floats
    """gradient + sign x l1_penalty"""

    @staticmethod
    def start(presences: Floats, added: Floats, means: Floats, penalties: Floats) -> WorkingSets:
        """Sets with no features yet, from (features, sets) means and penalties."""
        count = len(presences)
        given = (np.arange(count), presences, added, means.T, penalties.T, np.zeros(count))
        empty = np.zeros((count, 0))
        return WorkingSets(*given, empty.astype(int), *[empty] * 5)

    @property
    def most_new(self) -> int:
        """How many features may join in an iteration. Few presences support few features."""
        return min(max(int(NEW_PER_PRESENCE * self.presences.shape[2]), FEWEST_NEW), MOST_NEW)

    def take(self, rows: Ints) -> WorkingSets:
        """These sets alone."""
        return WorkingSets(*(take_rows(array, rows) for array in vars(self).values()))


def update_working_sets(
    sets: WorkingSets, gradient: Floats, features: Features, hessian: SampledHessian
) -> None:
    """Drop features at 0, add violators, and renew the violations and penalised gradients."""
    rows, slots = np.arange(len(gradient)), sets.features.shape[1]
    candidates, excess = _candidates(sets, gradient, features)
    chosen = np.hstack([sets.features, candidates])
    chosen_gradient, l1_penalty = (
        pick(gradient, rows, chosen),
        pick(sets.all_penalties, rows, chosen),
    )
    signs = np.hstack([np.sign(sets.coefficients), np.sign(chosen_gradient[:, slots:] * -excess)])
    l1_penalty[signs == 0] = 1
    penalised_gradient = chosen_gradient + signs * l1_penalty
    sets.kkt_violation = np.abs(signs * penalised_gradient / l1_penalty).max(axis=1)

    joining = signs[:, slots:]
    joining *= excess > np.minimum(sets.kkt_violation / 2, NEGLIGIBLE)[:, None]
    violators = np.count_nonzero(joining, axis=1)
    crowded = rows[violators > sets.most_new]
    if len(crowded):
        ranked = np.argsort(-excess[crowded], axis=1, kind="stable")
        at = ranked[:, : min(violators.max(), MOST_CANDIDATES)]
        at = at + (slots + crowded[:, None] * chosen.shape[1])
        wanted = signs.take(at)
        picked = wanted * _matching_pursuit(
            hessian.sketch(features.basis.take(chosen.take(at))),
            -penalised_gradient.take(at) * (wanted != 0),
            # The sketch can miss a feature's few cells, so its variance gets a floor.
            VARIANCE_PER_PENALTY * sets.presences.shape[2] * l1_penalty.take(at) ** 2,
            sets.most_new,
        )
        joining[crowded] = 0
        signs.put(at, picked)

    idle = signs == 0
    kept = np.argsort(idle, axis=1, kind="stable")[:, : idle.shape[1] - idle.sum(axis=1).min()]
    kept = kept + rows[:, None] * idle.shape[1]
    coefficients = np.hstack([sets.coefficients, np.zeros(candidates.shape)])
    sets.features, sets.coefficients, sets.signs, sets.l1_penalty, sets.penalised_gradient = (
        part.take(kept) for part in (chosen, coefficients, signs, l1_penalty, penalised_gradient)
    )
    sets.means = pick(sets.all_means, rows, sets.features)


def _candidates(sets: WorkingSets, gradient: Floats, features: Features) -> tuple[Ints, Floats]:
    """(sets, groups) unused features with the highest |g| / l1_penalty, and its excess over 1."""
    ratio = gradient.T / sets.all_penalties.T
    np.abs(ratio, out=ratio)
    set_index, slot = np.nonzero(sets.coefficients)
    ratio[sets.features[set_index, slot], set_index] = 0
    candidates = features.candidates(ratio).T
    return candidates, np.maximum(pick(ratio.T, np.arange(len(candidates)), candidates) - 1, 0)


def _matching_pursuit(sketch: Floats, descent: Floats, least_variance: Floats, count: int) -> Flags:
    """Flag up to `count` features of each set (Mallat & Zhang 1993).

    `descent` is minus the penalised gradient. A step along the feature that correlates best with
    the residual lowers the correlation of those that resemble it.
    """
    scale = np.sign(descent) / np.sqrt(np.einsum("sfc,sfc->sf", sketch, sketch) + least_variance)
    sketch *= scale.astype(np.float32)[:, :, None]
    correlation = (descent * scale).astype(np.float32)
    starts = np.arange(0, descent.size, descent.shape[1])
    directions = sketch.reshape(descent.size, -1)
    for _ in range(count):
        best = starts + correlation.argmax(axis=1)
        # Unlike take, indexing keeps the interpreter lock for so few values.
        step = correlation.ravel()[best]
        if step.max() <= 0:
            break
        change = directions.take(best, axis=0) * np.maximum(step, 0)[:, None]
        correlation -= np.einsum("sfc,sc->sf", sketch, change)
        correlation.put(best[step > 0], -np.inf)
    return np.isinf(correlation)
