"""The few features that each fit works on, and which others join them.

The optimality (KKT) conditions, for a feature with gradient g and coefficient b, are

    g + sign(b) l1_penalty = 0   if b is not 0,        |g| <= l1_penalty   if b is 0.

Correlated predictors violate them together, and one can stand for the rest, so unlike features
are chosen. The choice changes the path to the optimum and not the optimum.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Flags, Floats, Ints, pick, take_rows
from .features import Features
from .hessian import SampledHessian

MOST_CANDIDATES = 72
NEGLIGIBLE = 0.005
"""A smaller violation, as a share of the penalty, gets a slot only if it is among the worst."""
SMALLEST_MULTIPLIER = 0.1
"""Below this, limits on violations grow no further."""
NEW_PER_PRESENCE, FEWEST_NEW, MOST_NEW = 0.6, 4, 16
"""More new features per iteration save iterations, but most leave again. Found by timing."""
VARIANCE_PER_PENALTY = 0.2
"""A penalty is about a deviation over sqrt(n), so this times n l1_penalty^2 is a low variance."""


@dataclass
class Slots:
    """Some features of each set. Every array is (sets, slots)."""

    features: Ints
    coefficients: Floats
    gradient: Floats
    """0 in a slot that only pads."""
    means: Floats
    unit_penalty: Floats
    """At a multiplier of 1."""
    least_penalty: Floats

    def l1_penalty(self, multiplier: Floats) -> Floats:
        """At each set's multiplier."""
        return np.maximum(self.unit_penalty * multiplier[:, None], self.least_penalty)

    def penalty(self, multiplier: Floats) -> Floats:
        """(sets,) sums of l1_penalty |b|."""
        return (np.abs(self.coefficients) * self.l1_penalty(multiplier)).sum(axis=1)

    def kkt_violations(self, multiplier: Floats) -> Floats:
        """How far each optimality condition is from holding, as a share of the penalty."""
        ratio, signs = self.gradient / self.l1_penalty(multiplier), np.sign(self.coefficients)
        return np.maximum(np.abs(ratio + signs) - (signs == 0), 0)

    def take(self, rows: Ints | Flags) -> Slots:
        """Those of some sets."""
        return Slots(*(array[rows] for array in vars(self).values()))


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
    """At a multiplier of 1."""
    features: Ints
    """(sets, slots) features in the working set"""
    coefficients: Floats

    @staticmethod
    def start(presences: Floats, added: Floats, means: Floats, penalties: Floats) -> WorkingSets:
        """Sets with no features yet, from (features, sets) means and penalties."""
        index, empty = np.arange(len(presences)), np.zeros((len(presences), 0))
        return WorkingSets(index, presences, added, means.T, penalties.T, empty.astype(int), empty)

    @property
    def most_new(self) -> int:
        """How many features may join in an iteration. Few presences support few features."""
        return min(max(int(NEW_PER_PRESENCE * self.presences.shape[2]), FEWEST_NEW), MOST_NEW)

    def take(self, rows: Ints) -> WorkingSets:
        """These sets alone."""
        return WorkingSets(*(take_rows(array, rows) for array in vars(self).values()))

    def with_candidates(self, gradient: Floats, features: Features) -> Slots:
        """The features in use, and the unused ones at which |g| / penalty peaks.

        The worst violator is among them, whatever the multiplier.
        """
        rows, ratio = np.arange(len(gradient)), gradient.T / self.all_penalties.T
        np.abs(ratio, out=ratio)
        set_index, slot = np.nonzero(self.coefficients)
        ratio[self.features[set_index, slot], set_index] = 0
        candidates = features.candidates(ratio).T
        chosen = np.hstack([self.features, candidates])
        is_filled = np.hstack([self.coefficients, pick(ratio.T, rows, candidates)]) != 0
        means = pick(self.all_means, rows, chosen)
        return Slots(
            chosen,
            np.hstack([self.coefficients, np.zeros(candidates.shape)]),
            pick(gradient, rows, chosen) * is_filled,
            means,
            np.where(is_filled, pick(self.all_penalties, rows, chosen), 1).astype(float),
            features.least_penalty(chosen, means, self.presences.shape[2]),
        )


def violation_limit(usual: float, multiplier: Floats) -> Floats:
    """A multiplier below 1 shrinks the penalties, so the same gradient is a larger share of them.

    >>> violation_limit(0.5, np.array([2, 0.5, 0.001])).tolist()
    [0.5, 1.0, 5.0]
    """
    return usual / multiplier.clip(SMALLEST_MULTIPLIER, 1)


def choose_working_set(
    slots: Slots, multiplier: Floats, sets: WorkingSets, features: Features, hessian: SampledHessian
) -> tuple[Slots, Floats]:
    """Drop features at 0 and add violators. Also gives the sign that each must keep, or 0."""
    violations, is_used = slots.kkt_violations(multiplier), slots.coefficients != 0
    excess, width = violations * ~is_used, is_used.shape[1]
    negligible = violation_limit(NEGLIGIBLE, multiplier)
    joining = excess > np.minimum(violations.max(axis=1) / 2, negligible)[:, None]
    violators = np.count_nonzero(joining, axis=1)
    crowded = np.flatnonzero(violators > sets.most_new)
    if len(crowded):
        ranked = np.argsort(-excess[crowded], axis=1, kind="stable")
        at = ranked[:, : min(violators.max(), MOST_CANDIDATES)] + crowded[:, None] * width
        l1_penalty = slots.l1_penalty(multiplier).take(at)
        picked = _matching_pursuit(
            hessian.sketch(features.basis.take(slots.features.take(at))),
            -np.sign(slots.gradient.take(at)) * (excess * joining).take(at) * l1_penalty,
            # The sketch can miss a feature's few cells, so its variance gets a floor.
            VARIANCE_PER_PENALTY * sets.presences.shape[2] * l1_penalty**2,
            sets.most_new,
        )
        joining[crowded] = False
        joining.put(at, picked)

    signs = np.sign(slots.coefficients) - np.sign(slots.gradient) * joining
    idle = signs == 0
    kept = np.argsort(idle, axis=1, kind="stable")[:, : width - idle.sum(axis=1).min()]
    kept = kept + np.arange(len(kept))[:, None] * width
    slots = replace(slots, gradient=slots.gradient * ~idle)
    return Slots(*(array.take(kept) for array in vars(slots).values())), signs.take(kept)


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
