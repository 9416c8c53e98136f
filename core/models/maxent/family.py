"""What the solver asks of a class of features."""

from __future__ import annotations

from typing import Protocol

from ...arrays import Floats, Ints, Numbers
from .basis import Basis, Coefficients


class Family(Protocol):
    """Features that are summed in one way, for a whole batch of presence sets at a time.

    `cells` is always (sets, terms, cells) columns, and `ranges` the (2, terms, sets) lowest and
    highest value of each column in each set's training data.
    """

    basis: Basis

    def means_and_penalties(self, cells: Floats, ranges: Floats) -> tuple[Floats, Floats]:
        """(features, sets) presence means, and penalties at a multiplier of 1.

        A penalty is infinite where a set does not get the feature.
        """

    def scores(self, coefficients: Coefficients) -> Floats:
        """The linear predictor, as (sets, background cells)."""

    def locate(self, cells: Floats) -> Numbers:
        """What `weighted_sums` needs to know about added cells, with the sets on the first axis."""

    def weighted_sums(self, density: Floats, located: Numbers, added_density: Floats) -> Floats:
        """(features, sets) sums of feature times density, over the background and added cells.

        `density` is (sets, background cells), or a single row that serves every set.
        """

    def candidates(self, gradient_ratio: Floats) -> Ints:
        """(candidates, sets) features: those whose ratio no near-identical one exceeds."""
