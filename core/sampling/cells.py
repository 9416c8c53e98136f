"""Grid cells with their predictor values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError

NOT_FOUND = -1


@dataclass(frozen=True)
class Cells:
    """Some cells of a grid. The arrays may have further leading axes, for batches of sets."""

    ids: Ints
    """A number that names each cell, in ascending order."""
    values: Floats
    """(cells, predictors)"""
    places: Floats | None = None
    """(cells, 2) longitude and latitude in degrees, for the methods that use geography."""
    weights: Floats | None = None
    """How much each cell counts in a background, such as its ground area. None is 1 each."""

    def __post_init__(self) -> None:
        shape = self.ids.shape
        for name, array, expected in (
            ("values", self.values, (*shape, self.values.shape[-1])),
            ("places", self.places, (*shape, 2)),
            ("weights", self.weights, shape),
        ):
            if array is not None and array.shape != expected:
                raise NicheCheckError(
                    f"The cells' {name} have the shape {array.shape}, which does not fit ids of "
                    f"the shape {shape}. Give a row for each cell."
                )
        if not (self.ids[..., 1:] > self.ids[..., :-1]).all():
            raise NicheCheckError(
                "The cells' ids must ascend, with each cell once. Pass them through numpy.unique."
            )
        check_finite(self.values, "The cells")
        if self.weights is not None:
            check_weights(self.weights)

    def __len__(self) -> int:
        return int(self.ids.shape[-1])

    @property
    def counted(self) -> Floats:
        """The weights, or 1 for each cell if there are none."""
        return np.ones(self.ids.shape, np.float32) if self.weights is None else self.weights

    def take(self, which: Ints | int | tuple[Ints, ...] | None) -> Cells:
        """The cells at these positions, which must ascend."""
        places, weights = (
            None if part is None else part[which] for part in (self.places, self.weights)
        )
        return Cells(self.ids[which], self.values[which], places, weights)

    def positions_of(self, ids: Ints) -> Ints:
        """Where these ids are among the cells, or NOT_FOUND."""
        positions = self.ids.searchsorted(ids)
        return np.where(self.ids.take(positions, mode="clip") == ids, positions, NOT_FOUND)

    def holds(self, ids: Ints) -> Flags:
        """Which of these ids are among the cells."""
        return self.positions_of(ids) != NOT_FOUND


def check_finite(values: Floats, what: str) -> None:
    """Raise if a value is NaN or infinite."""
    if not np.isfinite(values).all():
        raise NicheCheckError(
            f"{what} have missing or infinite values. Leave out cells without data."
        )


def check_weights(weights: Floats) -> None:
    """Raise unless every weight is a number from 0 up."""
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise NicheCheckError("A weight is negative, missing or infinite. Give numbers from 0 up.")


class Environments:
    """The combinations of values that some cells have.

    >>> known = Environments(np.array([[1, 2], [3, 0]]))
    >>> known.positions_of(np.array([[1, 0], [3, -0.0]])).tolist()
    [-1, 1]
    """

    def __init__(self, values: Floats) -> None:
        self._rows, self._first = np.unique(_as_bytes(values), return_index=True)

    def positions_of(self, values: Floats) -> Ints:
        """For (cells, predictors) values, the first cell that has the same, or NOT_FOUND."""
        rows = _as_bytes(values)
        nearest = self._rows.searchsorted(rows).clip(max=len(self._rows) - 1)
        return np.where(self._rows[nearest] == rows, self._first[nearest], NOT_FOUND)


def _as_bytes(values: Floats) -> Ints:
    # Adding 0 turns -0 into 0.
    rows = np.add(values, 0, dtype=np.float32, order="C")
    return rows.view(f"S{4 * values.shape[1]}")[:, 0]
