"""What the procedure asks of a fitting engine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..arrays import Flags, Floats, Ints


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
    regularization: float
    predictors: Flags | None
    """(sets, predictors) those that each set may use. None is all."""
    seed: int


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
    penalty: Floats
    """(sets,) what regularisation takes off the gain"""
    converged: Flags
    function: Callable[[int], ScoreFunction]
    """One set's model. Its scores may differ from those here by a constant."""
    score: Callable[[Floats], Floats]
    """Each set's model at other cells of its own, from (sets, cells, predictors) values."""
    whole_background: Callable[[], Floats]
    """`background`, with clamped scores for the cells of weight 0."""


class Engine(Protocol):
    """A way of fitting, prepared for one background. It is shared between threads."""

    def batch_size(self, cells: int, letters: str) -> int:
        """How many sets of this size are best fitted at once."""

    def fit(self, batch: Batch) -> Fits:
        """Fit a model to each set."""
