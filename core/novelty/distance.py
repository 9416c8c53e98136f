"""MOP, Shape and the area of applicability: novelty as the distance to the training cells."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError
from .mahalanobis import Whitening, squared_lengths
from .measure import NO_PREDICTOR, Novelty
from .neighbours import Neighbours, limit_copies, mean_pairwise_distance
from .training import Training

METHODS = ("mop", "shape", "aoa")
MOP_NEIGHBOURS = 250
"""A training area that would give MOP more is thinned, though not below FEWEST_THINNED."""
FEWEST_THINNED = 10_000
THRESHOLD_CELLS = 20_000
"""The most training cells whose dissimilarity sets the area of applicability's threshold."""
GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Distances(Novelty):
    """The score is a distance, so high is unfamiliar.

    `limiting` is the predictor farthest outside its training range, or NO_PREDICTOR, and `flagged`
    counts each predictor's cells outside it.
    """

    off_relation: Flags
    """Cells that break an exact linear relation of the training data. Only Shape looks."""


class DistanceMeasure:
    """What the three share. Predictors are standardised by their training mean and deviation.

    Classes and constants have no deviation, so they add no distance. A cell with an unseen class,
    or off a constant, is novel, and scores at least twice the threshold if there is one.
    """

    name: str
    threshold: float | None = None
    """Above it a cell is novel. With none, a cell is novel where it leaves a range."""
    nearest = 1
    """How many training cells a distance is the mean over."""
    _unit = 1.0

    def __init__(self, training: Training, weights: Floats, cells: int) -> None:
        self._training = training
        self.weights = np.where(training.moments.constant, 0, weights)
        self.compared = cells
        """How many training cells are searched."""
        # A training cell's nearest other one is its second nearest.
        self._search = self._among(spread_out(training.sample.shape[1], cells), self.nearest + 1)

    def score(self, values: Floats) -> Distances:
        """Score (predictors, cells) values."""
        training = self._training
        values = training.checked(values)
        measured, count = values[: len(training.sample)], len(training.sample)
        score = self._search.mean_distance(self._coordinates(measured), self.nearest) / self._unit
        unseen = [~np.isin(row, codes) for row, codes in zip(values[count:], training.classes)]
        outside = np.vstack([training.moments.outside(measured), *(-1.0 * row for row in unseen)])
        left = outside < 0
        limiting = np.where(left.any(axis=0), outside.argmin(axis=0), NO_PREDICTOR)
        off_relation = self._off_relation(measured)
        if self.threshold is None:
            novel = limiting != NO_PREDICTOR
        else:
            rangeless = np.append(training.moments.constant, np.ones(len(unseen), bool))
            departs = left[rangeless].any(axis=0) | off_relation
            score[departs] = np.maximum(score[departs], 2 * self.threshold)
            novel = departs | (score > np.float32(self.threshold))
        return Distances(score, novel, limiting, left.sum(axis=1), off_relation)

    def _coordinates(self, values: Floats) -> Floats:
        return self._training.moments.standardise(values) * self.weights[:, None]

    def _off_relation(self, values: Floats) -> Flags:
        return np.zeros(values.shape[1], bool)

    def _of_training(self, cells: Ints) -> Floats:
        return self._coordinates(self._training.sample.take(cells, axis=1))

    def _among(self, cells: Ints, nearest: int) -> Neighbours:
        return Neighbours(limit_copies(self._of_training(cells), nearest), self._training.heartbeat)


class Mop(DistanceMeasure):
    """Mobility-oriented parity (Owens et al. 2013). With N training cells:

        MOP = the mean Euclidean distance to the nearest round(N x percent / 100) of them

    A cell is novel where a predictor is outside its training range.

    >>> from .training import training_from
    >>> found = Mop(training_from([[1.0, 2.0, 3.0]]), 67).score(np.array([[2.0, 5.0]]))
    >>> found.score.tolist(), found.novel.tolist()
    ([0.5, 2.5], [False, True])
    """

    name = "MOP"

    def __init__(self, training: Training, percent: float = 1) -> None:
        if not 0 < percent <= 100:
            raise NicheCheckError(
                f"The percentage is {percent:g}. It must be above 0 and at most 100."
            )
        share = max(percent / 100, 1 / training.moments.count)
        cells = min(training.sample.shape[1], max(FEWEST_THINNED, round(MOP_NEIGHBOURS / share)))
        self.nearest = max(round(cells * percent / 100), 1)
        super().__init__(training, np.ones(len(training.sample)), cells)


class Shape(DistanceMeasure):
    """Shape (Velazco et al. 2024). With D the Mahalanobis distance in the training covariance:

        Shape = 100 x D to the nearest training cell / the training cells' mean D to their centroid

    A cell that breaks an exact linear relation of the training data is novel, as in ExDet.
    """

    name = "Shape"

    def __init__(self, training: Training, threshold: float = 100) -> None:
        if not 0 < threshold < np.inf:
            raise NicheCheckError(f"The threshold is {threshold:g}. It must be above 0.")
        self.whitening, self.threshold = Whitening(training), threshold
        super().__init__(training, np.ones(len(training.sample)), training.sample.shape[1])
        sums = training.over_all_cells(
            lambda block: np.sqrt(squared_lengths(self._coordinates(block))).sum()
        )
        self._unit = float(sum(sums)) / training.moments.count / 100 or 1.0

    def _coordinates(self, values: Floats) -> Floats:
        return self.whitening.whiten(values)

    def _off_relation(self, values: Floats) -> Flags:
        return squared_lengths(self.whitening.departures(values)) > 1


class AreaOfApplicability(DistanceMeasure):
    """The dissimilarity index (Meyer & Pebesma 2021), with each axis multiplied by its weight:

        DI = the distance to the nearest training cell / the mean distance between training cells
        threshold = min(Q3 + 1.5 IQR, maximum) of the training cells' own DI

    A training cell's own DI is measured to the nearest other one or, if `folds` gives a fold for
    each cell of `training.sample`, to the nearest in another fold.
    """

    name = "Dissimilarity index"

    def __init__(
        self, training: Training, weights: Floats | None = None, folds: Ints | None = None
    ) -> None:
        predictors, cells = training.sample.shape
        self.is_weighted, self.has_folds = weights is not None, folds is not None
        super().__init__(training, _checked_weights(weights, predictors), cells)
        some = self._of_training(spread_out(cells, FEWEST_THINNED))
        self._unit = mean_pairwise_distance(some, training.heartbeat) or 1.0
        training_index = (
            self._training_distances(spread_out(cells, THRESHOLD_CELLS), folds) / self._unit
        )
        first, third = np.percentile(training_index, [25, 75])
        whisker = min(third + 1.5 * (third - first), training_index.max())
        # Where most cells have a twin the rule gives 0, but a float32 copy is still that cell.
        rounding = np.linalg.norm(training.moments.rounding * self.weights) / self._unit
        self.threshold = float(max(whisker, rounding))

    def _training_distances(self, cells: Ints, folds: Ints | None) -> Floats:
        if folds is None:
            # Of a cell's two nearest, the first is itself.
            return 2 * self._search.mean_distance(self._of_training(cells), 2)
        folds = np.asarray(folds)
        if folds.shape != (self.compared,) or len(np.unique(folds)) < 2:
            raise NicheCheckError(
                f"Give each of the {self.compared:,} training cells a fold, in two folds or more."
            )
        distances = [
            self._among(np.flatnonzero(folds != fold), 1).mean_distance(
                self._of_training(cells[folds[cells] == fold])
            )
            for fold in np.unique(folds)
        ]
        return np.concatenate(distances)


def _checked_weights(weights: Floats | None, predictors: int) -> Floats:
    weights = np.ones(predictors) if weights is None else np.asarray(weights, float)
    usable = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
    if weights.shape != (predictors,) or (predictors and not usable):
        raise NicheCheckError(
            f"The weights are {weights.tolist()}. Give one for each of the {predictors} continuous "
            "predictors, with none below 0 and at least one above."
        )
    return weights / weights.max(initial=0)


def spatial_blocks(rows: Ints, columns: Ints) -> Ints:
    """Four equal folds of cells: halved from north to south, and each half from west to east.

    >>> spatial_blocks(np.array([0, 0, 0, 0, 1, 1, 1, 1]), np.array([0, 1, 2, 3] * 2)).tolist()
    [0, 0, 1, 1, 2, 2, 3, 3]
    """
    halves = np.array_split(np.argsort(rows, kind="stable"), 2)
    order = np.concatenate([half[np.argsort(columns[half], kind="stable")] for half in halves])
    return 4 * np.argsort(order) // len(order)


def spread_out(cells: int, most: int) -> Ints:
    """Ascending positions of at most `most` cells, spread evenly over them.

    Unlike every n-th cell, multiples of the golden ratio never fall into a raster's columns.

    >>> spread_out(10, 3).tolist()
    [0, 2, 5]
    """
    return np.sort(np.argsort(np.arange(cells) * GOLDEN_RATIO % 1, kind="stable")[:most])
