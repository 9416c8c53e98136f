"""A training area of any size: exact moments, a bounded sample, and further passes on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from ..sampling.cells import check_finite
from ..sampling.samples import EQUAL, Reservoir
from .moments import Moments

SAMPLE_CELLS = 1_000_000
SAMPLE_VALUES = 14_000_000
FEWEST_CELLS = 3
Result = TypeVar("Result")


class Scan(Protocol):
    """One pass over an area."""

    def __call__(self, work: Callable[[Ints, Floats], Result], /) -> Iterable[Result]:
        """Apply `work` to each block's cell ids and (predictors, cells) values."""


@dataclass(frozen=True)
class Training:
    """What the novelty measures know of the training area."""

    moments: Moments
    """Of the continuous predictors, which come first."""
    sample: Floats
    """(continuous predictors, cells): every cell, unless the area is huge."""
    ids: Ints
    """Of the sample's cells, ascending."""
    classes: list[Floats]
    """The codes of each categorical predictor."""
    scan: Scan
    heartbeat: Callable[[], None]
    """Called often during long work. It may raise, to cancel."""

    @property
    def is_sampled(self) -> bool:
        """Whether the sample leaves cells out."""
        return self.sample.shape[1] < self.moments.count

    @property
    def ranges(self) -> Floats:
        """(predictors, 2) lowest and highest values or codes."""
        ends = [(codes[0], codes[-1]) for codes in self.classes]
        return np.array([*zip(self.moments.low, self.moments.high), *ends])

    def checked(self, values: Floats) -> Floats:
        """(predictors, cells) values as an array, if they suit the training area."""
        values, predictors = np.asarray(values), len(self.sample) + len(self.classes)
        if values.ndim != 2 or len(values) != predictors:
            raise NicheCheckError(
                f"The values have the shape {values.shape}. Give a row for each of the "
                f"{predictors} predictors, and a column for each cell."
            )
        check_finite(values, "The projection's cells")
        return values

    def over_all_cells(self, work: Callable[[Floats], Result]) -> Iterator[Result]:
        """Apply `work` to blocks of the continuous predictors, which together hold every cell."""
        if self.is_sampled:
            yield from self.scan(lambda _, values: work(values[: len(self.sample)]))
            return
        for block in np.array_split(self.sample, self.sample.size // 500_000 + 1, axis=1):
            self.heartbeat()
            yield work(block)


def check_names(names: Sequence[str], predictors: int) -> None:
    """Raise unless there is a name for each predictor."""
    if len(names) != predictors:
        raise NicheCheckError(f"There are {len(names)} names for {predictors} predictors.")


def read_training(
    scan: Scan, continuous: int, categorical: int = 0, heartbeat: Callable[[], None] = lambda: None
) -> Training:
    """Summarise an area in one pass."""

    def summarise(ids: Ints, values: Floats) -> tuple[Any, ...]:
        measured = values[:continuous]
        return ids, measured, Moments.of(measured), [np.unique(row) for row in values[continuous:]]

    moments = Moments.of(np.zeros((continuous, 0)))
    classes: list[Floats] = [np.zeros(0)] * categorical
    reservoir = Reservoir(
        min(SAMPLE_CELLS, SAMPLE_VALUES // max(continuous, 1)), seed=0, stream=EQUAL
    )
    for ids, measured, block_moments, block_classes in scan(summarise):
        moments += block_moments
        reservoir.add(ids, measured.T)
        classes = list(map(np.union1d, classes, block_classes))
        limits.CLASSES.check(sum(map(len, classes)))
    if moments.count < FEWEST_CELLS:
        raise NicheCheckError(
            f"The training area has {moments.count} cells with data in every predictor, and "
            f"{FEWEST_CELLS} are needed. Check that it lies on the layers, or widen it."
        )
    kept = reservoir.sample()[0]
    return Training(
        moments, np.ascontiguousarray(kept.values.T), kept.ids, classes, scan, heartbeat
    )


def training_from(values: Floats) -> Training:
    """The training area of a (predictors, cells) array."""
    values = np.asarray(values, np.float64)
    if values.ndim != 2:
        raise NicheCheckError("The training values need a row for each predictor.")
    check_finite(values, "The training cells")
    return read_training(lambda work: [work(np.arange(values.shape[1]), values)], len(values))
