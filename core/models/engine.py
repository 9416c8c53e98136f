"""What the procedure asks of a fitting engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Flags, Floats, Ints

NUMERICAL_FAILURES = (ArithmeticError, np.linalg.LinAlgError)
"""What a fit may raise on hard data. Anything else is a fault, which must not become a result."""


@dataclass(frozen=True)
class Predictors:
    """The predictors at the background cells."""

    names: Sequence[str]
    values: Floats
    """(cells, predictors)"""
    classes: Mapping[int, Floats]
    """For the column of each categorical predictor, its codes in the whole study area."""


@dataclass(frozen=True)
class Batch:
    """Presence sets of one size, and all that their fits do not share with other fits."""

    presences: Floats
    """(sets, cells, predictors)"""
    weights: Floats
    """(sets, background cells), or one row for all. A weight of 2 is the cell given twice."""
    added: Floats
    """(sets, cells) the weight with which each presence joins the background, else 0"""
    letters: str
    """The feature classes."""
    multipliers: Floats
    """(steps, sets or 1) regularization multipliers. Each row is fitted in turn."""
    predictors: Flags | None
    """(sets, predictors) those that each set may use. None is all."""
    seed: int
    precise: bool
    """Whether to go on to the very optimum, for its count of coefficients and its exact ties."""


class ScoreFunction(Protocol):
    """The log of relative suitability, up to a constant."""

    @property
    def predictors(self) -> tuple[str, ...]:
        """Those that it depends on."""

    def score(self, values: Mapping[str, Floats]) -> Floats:
        """From each predictor's values at some cells, clamped to their training ranges."""


@dataclass(frozen=True)
class Fits:
    """The models of a batch, with their scores at the training cells."""

    background: Floats
    """(sets, background cells), without meaning where a cell's weight is 0"""
    presences: Floats
    """(sets, presence cells)"""
    magnitude: Floats
    """(sets,) the typical size of the terms that a score sums, which bounds its rounding"""
    parameters: Ints
    """(sets,) coefficients that are not 0"""
    used: Flags
    """(sets, predictors) those that each model depends on"""
    penalty: Floats
    """(sets,) what regularisation takes off the gain"""
    converged: Flags
    function: Callable[[int], ScoreFunction]
    """One set's model. Its scores may differ from those here by a constant."""
    score: Callable[[Floats], Floats]
    """Each set's model at other cells of its own, from (sets, cells, predictors) values."""
    whole_background: Callable[[], Floats]
    """`background`, in which it gives the cells of weight 0 their clamped scores."""

    @staticmethod
    def join(parts: Sequence[tuple[Ints, Fits]]) -> Fits:
        """The fits of a batch, from those of its parts and the rows that each part had in it."""
        if len(parts) == 1:
            return parts[0][1]
        order = np.argsort(np.concatenate([rows for rows, _ in parts]))
        owners = [(fits, number) for rows, fits in parts for number in range(len(rows))]

        def gathered(of: Callable[[Ints, Fits], Floats]) -> Floats:
            return np.concatenate([of(rows, fits) for rows, fits in parts])[order]

        def function(number: int) -> ScoreFunction:
            fits, number_in_part = owners[order[number]]
            return fits.function(number_in_part)

        arrays = {
            name: np.concatenate([getattr(fits, name) for _, fits in parts])[order]
            for name, value in vars(parts[0][1]).items()
            if not callable(value)
        }
        return Fits(
            **arrays,
            function=function,
            score=lambda values: gathered(lambda rows, fits: fits.score(values[rows])),
            whole_background=lambda: gathered(lambda _, fits: fits.whole_background()),
        )


class Engine(Protocol):
    """A way of fitting, prepared for one background. It is shared between threads."""

    def batch_size(self, cells: int, letters: str) -> int:
        """How many sets of this size are best fitted at once."""

    def fit(self, batch: Batch) -> Iterator[Fits]:
        """Fit a model to each set, at each row of multipliers."""
