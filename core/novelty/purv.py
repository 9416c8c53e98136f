"""PURV (Engler & Rödder 2012): MESS of the residuals of every predictor on every other."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from .measure import Novelty
from .similarity import Similarity, Variables
from .training import Training, check_names

DIRECTIONS = ("both", "listed")
CLASSES = ("familiar", "MESS only", "PURV only", "both")


def ordered_pairs(predictors: int, direction: str) -> Ints:
    """(pairs, 2) response and explanatory predictor. `listed` has each later one on each earlier.

    >>> ordered_pairs(3, "listed").tolist()
    [[1, 0], [2, 0], [2, 1]]
    """
    if predictors < 2:
        raise NicheCheckError(
            "PURV compares predictors in pairs, so it needs at least two. "
            "Add a layer, or use the MESS novelty map."
        )
    if direction not in DIRECTIONS:
        raise NicheCheckError(
            f"The direction is '{direction}'. Choose from {', '.join(DIRECTIONS)}."
        )
    earlier = np.tri(predictors, k=-1, dtype=bool)
    return np.argwhere(earlier if direction == "listed" else earlier | earlier.T)


class Purv(Similarity):
    """PURV = the minimum over ordered pairs (y, x) of the MESS of the residual

        e = z_y - r_xy z_x

    against the same residual at the training cells. z is a predictor standardised by its training
    mean and deviation, so the least-squares slope is the correlation r_xy and the intercept is 0.
    `names` are those of the continuous predictors.
    """

    def __init__(
        self,
        training: Training,
        names: Sequence[str],
        envelope: float = 100,
        direction: str = "both",
    ) -> None:
        check_names(names, len(training.sample))
        self.pairs = ordered_pairs(len(names), direction)
        response, explanatory = self.pairs.T
        self.slopes = np.nan_to_num(training.moments.correlation[response, explanatory])
        # A constant predictor explains nothing. Its pairs ask only whether it has stayed constant.
        watched = np.where(training.moments.constant[explanatory], explanatory, response)
        labels = [f"{names[y]} ~ {names[x]}" for y, x in self.pairs]
        super().__init__(training, Variables(watched, explanatory, self.slopes), labels, envelope)

    def raw_lines(self) -> tuple[Floats, Floats]:
        """Each pair's slope and intercept in the layers' own units."""
        moments, (response, explanatory) = self._training.moments, self.pairs.T
        slope = self.slopes * moments.spread[response] / moments.spread[explanatory]
        return slope, moments.mean[response] - slope * moments.mean[explanatory]


def novelty_classes(purv: Novelty, mess: Novelty) -> Ints:
    """Positions in CLASSES."""
    return mess.novel + np.uint8(2) * purv.novel
