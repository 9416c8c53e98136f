"""What the tests and maps ask of a modelling method."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ..arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Background:
    """The cells that presences are contrasted with."""

    values: Floats
    """(cells, predictors)"""
    classes: Mapping[int, Floats] = field(default_factory=dict)
    """For the column of each categorical predictor, its codes in the whole study area."""


class Model(Protocol):
    """One fitted model."""

    @property
    def predictors(self) -> Ints:
        """The predictors that it depends on."""

    @property
    def penalty(self) -> float:
        """What regularisation takes off the gain."""

    def score(self, values: Floats) -> Floats:
        """Log of relative suitability, up to a constant, from (cells, its predictors) values."""


@dataclass(frozen=True)
class Fits:
    """Models of several presence sets, with their scores at the training cells."""

    background: Floats
    """(sets, background cells)"""
    presences: Floats
    """(sets, presence cells)"""
    added: Flags
    """(sets, presence cells) those that joined the background"""
    converged: Flags
    """(sets,)"""
    model: Callable[[int], Model]
    score: Callable[[Floats], Floats]
    """Each set's model at other cells of its own, from (sets, cells, predictors) values."""


class Engine(Protocol):
    """A modelling method, prepared for one background. It is shared between threads."""

    def batch_size(self, cells: int) -> int:
        """How many sets of this size are drawn from one seed. A task fits up to two batches."""

    def describe(self, cells: int) -> str:
        """The form of the model for a set of this size, such as its feature classes."""

    def fit(self, presences: Floats, outside: Flags) -> Fits:
        """Fit a model to each set.

        `presences` is (sets, cells, predictors). `outside` is (sets, cells) and marks the
        presence cells that join the background.
        """
