"""Each set's way down its multipliers: when a fit is done, and what it ended with.

A set moves on as soon as its own fit is done, so the gradient that ends a fit starts the next.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Flags, Floats, Ints

TOLERANCE = 0.01
"""A fit is done when every optimality condition holds to this share of the feature's penalty."""
SMALLEST_MULTIPLIER = 0.1
"""Down to this, a multiplier below 1 leaves the tolerance that share of the usual penalty."""
SMALLEST_TOLERANCE_SHARE = 0.05
"""A weak model starts near its optimum, and gets a tolerance in proportion, down to this share."""
MOST_ITERATIONS = 100
PRECISE_SHARE, MOST_PRECISE_ITERATIONS = 0.01, 12
"""A precise fit goes on to this share of its tolerance, or until float32 rounding stops it."""
LAST_STEP_GAIN = 10
"""Near the optimum, a Newton step divides the violation by about this much."""


class Path:
    """Methods take `index`, the sets that are still being fitted."""

    def __init__(self, multipliers: Floats, flat_ratio: Floats, *, precise: bool) -> None:
        """`flat_ratio` is each set's highest |gradient| / penalty, with no coefficients and a
        multiplier of 1. `multipliers` is (steps, sets or 1).
        """
        shape = len(multipliers), len(flat_ratio)
        self.multipliers, self._precise = np.broadcast_to(multipliers, shape), precise
        # However weak a model is, its ranks set the AUC, so it must be as precise.
        shares = np.clip(flat_ratio / multipliers - 1, SMALLEST_TOLERANCE_SHARE, 1)
        self._tolerances = TOLERANCE / multipliers.clip(SMALLEST_MULTIPLIER, 1) * shares
        self._step, self.iterations, self._iterations_converged = np.zeros((3, shape[1]), int)
        self.features, self.coefficients = np.zeros((*shape, 0), int), np.zeros((*shape, 0))
        """(steps, sets, slots)"""
        self.converged = np.zeros(shape, bool)

    def goes_on(self, index: Ints) -> Flags:
        """Which sets have a fit left."""
        return self._step[index] < len(self.multipliers)

    def multiplier(self, index: Ints, ahead: Flags | int = 0) -> Floats:
        """That of each set's present fit, or of its next. The last stands in for any beyond it."""
        return self.multipliers[self._steps(index, ahead), index]

    def is_done(self, index: Ints, violation: Floats, is_flat: Flags) -> Flags:
        """Which sets' present fits end where they stand."""
        steps = self._steps(index)
        tolerance = self._tolerances[steps, index] * ~is_flat
        converged = self.converged[steps, index] | (violation <= tolerance)
        self.converged[steps, index] = converged
        done = (converged & (not self._precise)) | (self.iterations[index] >= MOST_ITERATIONS)
        done |= self._iterations_converged[index] >= MOST_PRECISE_ITERATIONS
        return (done | ~(violation > tolerance * PRECISE_SHARE)) & self.goes_on(index)

    def needs_one_step(self, index: Ints, violation: Floats) -> Flags:
        """Which fits may end with a Newton step that is not checked.

        That spares a third of the passes over the background. It is only for the candidates that a
        null set compares, since the winner is fitted again.
        """
        steps = self._steps(index)
        is_near = violation <= LAST_STEP_GAIN * self._tolerances[steps, index]
        is_near &= len(self.multipliers) > 1 and not self._precise
        self.converged[steps, index] |= is_near
        return is_near

    def count_iteration(self, index: Ints) -> None:
        """Note that these sets have taken a step."""
        converged = self.converged[self._steps(index), index]
        self.iterations[index] += ~converged
        self._iterations_converged[index] += converged

    def end_fit(self, index: Ints, features: Ints, coefficients: Floats) -> None:
        """Keep these sets' coefficients, and move them on."""
        slots, steps = features.shape[1], self._step[index]
        if slots > self.features.shape[2]:
            room = ((0, 0), (0, 0), (0, slots - self.features.shape[2]))
            self.features = np.pad(self.features, room)
            self.coefficients = np.pad(self.coefficients, room)
        self.features[steps, index, :slots] = features
        self.coefficients[steps, index, :slots] = coefficients
        self._step[index] += 1
        # The next fit starts near its optimum, as a first one is after a step.
        self.iterations[index], self._iterations_converged[index] = 1, 0

    def _steps(self, index: Ints, ahead: Flags | int = 0) -> Ints:
        return np.minimum(self._step[index] + ahead, len(self.multipliers) - 1)
