"""What every novelty measure gives, so that one loop over blocks serves them all."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, TypeVar

from ..arrays import Flags, Floats, Ints

NO_PREDICTOR = -1
LARGEST_SCORE = 3e38
"""Maps hold float32."""


@dataclass(frozen=True)
class Novelty:
    """The novelty of a block of cells."""

    score: Floats
    novel: Flags
    limiting: Ints
    """The variable that sets each cell's score."""
    flagged: Ints
    """How many cells each variable makes novel, with the variables on the last axis."""


Result = TypeVar("Result", bound=Novelty, covariant=True)


class Measure(Protocol[Result]):
    """It is prepared once for a training area, and then scores any projection on any thread."""

    def score(self, values: Floats) -> Result:
        """Score (predictors, cells) values."""
