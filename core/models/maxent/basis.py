"""Features as basis functions of one column each, and their coefficients."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Flags, Floats, Ints, Numbers, sum_products


@dataclass(frozen=True)
class Basis:
    """Features of the form clip(column - knot, floor, ceiling). A step rises by 1 instead.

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
    ) -> Basis:
        """A flat list of features from parts that broadcast together."""
        flat = [part.ravel() for part in np.broadcast_arrays(column, knot, floor, ceiling)]
        knots, floors, ceilings = (part.astype(np.float32) for part in flat[1:])
        return Basis(flat[0], knots, floors, ceilings, np.full(len(knots), step))

    @staticmethod
    def join(parts: list[Basis]) -> Basis:
        """All the features, in order."""
        return Basis(*map(np.concatenate, zip(*(part.parts for part in parts))))

    @property
    def parts(self) -> tuple[Numbers, ...]:
        """The fields, in order."""
        return self.column, self.knot, self.floor, self.ceiling, self.step

    def take(self, which: Ints | slice | tuple[Ints, Ints]) -> Basis:
        """The features at these positions, in an array of any shape."""
        return Basis(*(array[which] for array in self.parts))

    def centred(self, means: Floats) -> Basis:
        """The same features, each less its mean."""
        bounds = self.floor - means, self.ceiling - means
        return Basis(self.column, self.knot + means * ~self.step, *bounds, self.step)

    def clamped(self, lowest: Floats, highest: Floats) -> Basis:
        """The same features, held to the values that they take within their columns' ranges."""
        floor = np.where(self.step, self.floor, np.maximum(self.floor, lowest - self.knot))
        ceiling = np.where(self.step, self.ceiling, np.minimum(self.ceiling, highest - self.knot))
        return Basis(self.column, self.knot, floor, ceiling, self.step)

    def evaluate(self, columns: Floats) -> Floats:
        """Turn each feature's column, of shape (*self.shape, cells), into its values in place."""
        columns -= self.knot[..., None]
        np.maximum(columns, self.floor[..., None], out=columns)
        np.minimum(columns, self.ceiling[..., None], out=columns)
        if self.step.any():
            floor = self.floor[self.step][:, None]
            columns[self.step] = floor + (columns[self.step] > np.maximum(floor, 0))
        return columns

    def score(self, columns: Floats, coefficients: Floats) -> Floats:
        """(sets, cells) scores, from (sets, terms, cells) columns."""
        values = self.evaluate(columns[np.arange(len(columns))[:, None], self.column])
        return sum_products("sf,sfc->sc", coefficients, values)


@dataclass(frozen=True)
class Coefficients:
    """The entries of a sparse (sets, features) matrix of coefficients, ordered by set."""

    sets: int
    set_index: Ints
    feature: Ints
    value: Floats
