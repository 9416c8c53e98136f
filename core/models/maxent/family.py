"""What the solver asks of a class of features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...arrays import Flags, Floats, Ints, sum_products


@dataclass(frozen=True)
class Shapes:
    """Features, each of the form clip(column - knot, floor, ceiling). A step rises by 1 instead.

    They are not scaled to 0..1. Their penalties are multiplied by their ranges instead, which
    gives the same model and lets every presence set share them.
    """

    column: Ints
    knot: Floats
    floor: Floats
    ceiling: Floats
    step: Flags

    @staticmethod
    def of(
        column: Ints,
        knot: Floats | float = 0.0,
        floor: Floats | float = -np.inf,
        ceiling: Floats | float = np.inf,
        *,
        step: bool = False,
    ) -> Shapes:
        """Flat shapes from parts that broadcast together."""
        flat = [part.ravel() for part in np.broadcast_arrays(column, knot, floor, ceiling)]
        knots, floors, ceilings = (part.astype(np.float32) for part in flat[1:])
        return Shapes(flat[0], knots, floors, ceilings, np.full(len(knots), step))

    @staticmethod
    def join(parts: list[Shapes]) -> Shapes:
        """All the features, in order."""
        return Shapes(*map(np.concatenate, zip(*(part.parts for part in parts))))

    @property
    def parts(self) -> tuple[Floats, ...]:
        """The fields, in order."""
        return self.column, self.knot, self.floor, self.ceiling, self.step

    def take(self, which: Ints | tuple[int, Ints]) -> Shapes:
        """The features at these positions, in an array of any shape."""
        return Shapes(*(array[which] for array in self.parts))

    def less(self, amounts: Floats) -> Shapes:
        """The same features, each lowered by its amount."""
        bounds = self.floor - amounts, self.ceiling - amounts
        return Shapes(self.column, self.knot + amounts * ~self.step, *bounds, self.step)

    def apply(self, columns: Floats) -> Floats:
        """Turn each feature's column, of shape (*self.shape, cells), into its values in place."""
        columns -= self.knot[..., None]
        np.maximum(columns, self.floor[..., None], out=columns)
        np.minimum(columns, self.ceiling[..., None], out=columns)
        if self.step.any():
            floor = self.floor[self.step][:, None]
            columns[self.step] = floor + (columns[self.step] > np.maximum(floor, 0))
        return columns

    def score(self, columns: Floats, weights: Floats) -> Floats:
        """The weighted sum of (..., features) shapes, from (..., terms, cells) columns."""
        sets = np.indices(self.column.shape, sparse=True)[:-1]
        return sum_products("...f,...fc->...c", weights, self.apply(columns[(*sets, self.column)]))


@dataclass(frozen=True)
class Weights:
    """The weights that are not zero, ordered by presence set."""

    sets: int
    owner: Ints
    feature: Ints
    value: Floats


class Family(Protocol):
    """Features that are summed in one way, for a whole batch of presence sets at a time.

    `cells` is always (sets, terms, cells) columns, and `ranges` their `Features.ranges`.
    """

    shapes: Shapes

    def targets(self, cells: Floats, ranges: Floats, multiplier: float) -> tuple[Floats, Floats]:
        """(features, sets) presence means, and penalties: infinite where a set gets no feature."""

    def scores(self, weights: Weights) -> Floats:
        """The weighted sum of features, as (sets, background cells)."""

    def locate(self, cells: Floats) -> Floats:
        """What `sums` needs to know about added cells, with the sets on the first axis."""

    def sums(self, mass: Floats, located: Floats, added_mass: Floats) -> Floats:
        """(features, sets) weighted sums over the background and the added cells.

        `mass` is (sets, background cells), or a single row that serves every set.
        """

    def leaders(self, merit: Floats) -> Ints:
        """(groups, sets) features: of each near-identical group, the one of most merit."""
