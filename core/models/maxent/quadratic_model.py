"""The objective's second-order model on each set's working set, and its minimum."""

from __future__ import annotations

import numpy as np

from ...arrays import Flags, Floats, Ints
from .quadratic_step import minimise_quadratic_model
from .working_set import Slots


class QuadraticModel:
    """The Hessian does not depend on the multiplier, so one model gives the steps to several."""

    def __init__(
        self, order: Ints, slots: Slots, signs: Floats, hessians: Floats, ridge: Floats
    ) -> None:
        """`order` has the set of each row of the other arrays. Overwrites the Hessians."""
        self._order, self._slots, self._signs, self._ridge = order, slots, signs, ridge
        # In units of their penalties, features of any size give numbers near 1.
        unit = slots.unit_penalty
        self._hessians = np.divide(hessians, unit[:, :, None] * unit[:, None, :], out=hessians)

    def minimum(self, multiplier: Floats, wanted: Flags) -> Floats:
        """The coefficients of the wanted sets, each at its multiplier."""
        rows = wanted[self._order]
        slots, signs, order = self._slots.take(rows), self._signs[rows], self._order[rows]
        gradient = slots.gradient + signs * slots.l1_penalty(multiplier[order])
        unit = slots.unit_penalty
        target = minimise_quadratic_model(
            self._hessians[rows],
            gradient / unit,
            slots.coefficients * unit,
            signs,
            self._ridge[rows, None],
        )
        return (target / unit)[np.argsort(order)]
