"""Each set's way down its multipliers: when a fit is done, and what it ended with.

A set moves on as soon as its own fit is done, so the gradient that ends a fit starts the next.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Flags, Floats, Ints
from .working_set import Slots, violation_limit

TOLERANCE = 0.01
"""A fit is done when every optimality condition holds to this share of the feature's penalty."""
SMALLEST_TOLERANCE_SHARE = 0.05
"""A weak model starts near its optimum, and gets a tolerance in proportion, down to this share."""
MOST_ITERATIONS = 100
PRECISE_SHARE, MOST_PRECISE_ITERATIONS = 0.01, 12
"""A precise fit goes on to this share of its tolerance, or until float32 rounding stops it."""
LAST_STEP_FROM = 0.1
"""From this violation, one Newton step about reaches TOLERANCE. A weak model's is in proportion."""


@dataclass(frozen=True)
class Solution:
    """The optimum of each set at one multiplier."""

    features: Ints
    """(sets, slots)"""
    coefficients: Floats
    penalty: Floats
    converged: Flags


class Path:
    """Methods take `index`, the sets that are still being fitted, and `slots` of those sets."""

    def __init__(self, multipliers: Floats, flat: Slots, *, precise: bool) -> None:
        """`multipliers` is (steps, sets or 1), and `flat` has the gradient with no coefficients."""
        shape = len(multipliers), len(flat.gradient)
        self._multipliers, self._precise = np.broadcast_to(multipliers, shape), precise
        # However weak a model is, its ranks set the AUC, so it must be as precise.
        flat_violation = (np.abs(flat.gradient) / flat.unit_penalty).max(axis=1) / multipliers - 1
        self._shares = flat_violation.clip(SMALLEST_TOLERANCE_SHARE, 1)
        self._tolerances = violation_limit(TOLERANCE, multipliers) * self._shares
        self._step, self.iterations, self._iterations_converged = np.zeros((3, shape[1]), int)
        self._features, self._coefficients = np.zeros((*shape, 0), int), np.zeros((*shape, 0))
        self._penalty, self._converged = np.zeros(shape), np.zeros(shape, bool)

    def solutions(self) -> list[Solution]:
        """One for each row of multipliers."""
        return [*map(Solution, self._features, self._coefficients, self._penalty, self._converged)]

    def goes_on(self, index: Ints) -> Flags:
        """Which sets have a fit left."""
        return self._step[index] < len(self._multipliers)

    def multiplier(self, index: Ints, ahead: Flags | int = 0) -> Floats:
        """That of each set's present fit, or of its next. The last stands in for any beyond it."""
        return self._multipliers[self._at(index, ahead)]

    def end_fits_that_are_done(self, index: Ints, slots: Slots) -> None:
        """A flat model can be done at several multipliers at once."""
        while (done := self._is_done(index, slots)).any():
            self.end_fit(index[done], slots.take(done))

    def needs_one_step(self, index: Ints, slots: Slots) -> Flags:
        """Which fits may end with a Newton step that is not checked. They count as converged.

        That spares a third of the passes over the background. It is only for the candidates that a
        null set compares, since the winner is fitted again.
        """
        if self._precise or len(self._multipliers) == 1:
            return np.zeros(len(index), bool)
        is_near = self._violation(index, slots) <= LAST_STEP_FROM * self._shares[self._at(index)]
        self._converged[self._at(index)] |= is_near
        return is_near

    def count_iteration(self, index: Ints) -> None:
        """Note that these sets take a step."""
        converged = self._converged[self._at(index)]
        self.iterations[index] += ~converged
        self._iterations_converged[index] += converged

    def end_fit(self, index: Ints, slots: Slots) -> None:
        """Keep these sets' coefficients, and move them on."""
        at = self._at(index)
        width = int(np.flatnonzero(slots.coefficients.any(axis=0)).max(initial=0)) + 1
        if width > self._features.shape[2]:
            room = ((0, 0), (0, 0), (0, width - self._features.shape[2]))
            self._features = np.pad(self._features, room)
            self._coefficients = np.pad(self._coefficients, room)
        self._features[(*at, slice(width))] = slots.features[:, :width]
        self._coefficients[(*at, slice(width))] = slots.coefficients[:, :width]
        self._penalty[at] = slots.penalty(self._multipliers[at])
        self._step[index] += 1
        # The next fit starts near its optimum, as a first one is after a step.
        self.iterations[index], self._iterations_converged[index] = 1, 0

    def _is_done(self, index: Ints, slots: Slots) -> Flags:
        at, violation = self._at(index), self._violation(index, slots)
        # Any coefficient at all changes a flat model's AUC, so it gets no tolerance.
        tolerance = self._tolerances[at] * slots.coefficients.any(axis=1)
        self._converged[at] |= violation <= tolerance
        most = MOST_PRECISE_ITERATIONS if self._precise else 0
        done = self._converged[at] & (self._iterations_converged[index] >= most)
        done |= ~(violation > tolerance * PRECISE_SHARE)
        done |= self.iterations[index] >= MOST_ITERATIONS
        return done & self.goes_on(index)

    def _violation(self, index: Ints, slots: Slots) -> Floats:
        return slots.kkt_violations(self.multiplier(index)).max(axis=1)

    def _at(self, index: Ints, ahead: Flags | int = 0) -> tuple[Ints, Ints]:
        return np.minimum(self._step[index] + ahead, len(self._multipliers) - 1), index
