"""Mahalanobis distances from a covariance that may be singular."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, sum_products
from .training import Training

ROUNDINGS_ALLOWED = 100
"""A cell keeps to an exact relation if it is within so many float32 roundings of it."""


class Whitening:
    """Axes on which the training cells are uncorrelated and have a variance of 1.

    Euclidean distances on them are Mahalanobis distances. An axis along which the cells vary no
    more than their float32 rounding is an exact relation, and is kept apart. Constant predictors
    play no part in either.
    """

    def __init__(self, training: Training) -> None:
        self._moments = moments = training.moments
        varying = ~moments.constant
        variances, vectors = np.linalg.eigh(moments.correlation[np.ix_(varying, varying)])
        axes = np.zeros((len(variances), len(varying)))
        axes[:, varying] = vectors.T
        noise = np.maximum((np.abs(axes) * moments.rounding).sum(axis=1), 1e-7)
        real = variances > noise**2
        self.rank = int(real.sum())
        self.axes = axes[real] / np.sqrt(variances[real])[:, None]
        """(rank, predictors), for standardised predictors."""
        self.related = np.flatnonzero((np.abs(axes[~real]) > 1e-3).any(axis=0))
        """The predictors that take part in an exact relation."""
        self.relations = axes[~real] / (ROUNDINGS_ALLOWED * noise[~real, None])
        """(relations, predictors), scaled so that a departure longer than 1 breaks them."""
        if len(self.relations):
            # One odd cell among millions hardly adds to the variance, yet it is not novel.
            largest = training.over_all_cells(
                lambda block: squared_lengths(self.departures(block)).max(initial=0)
            )
            self.relations /= max(1, 2 * max(largest) ** 0.5)

    def whiten(self, values: Floats) -> Floats:
        """The (rank, cells) coordinates of (continuous predictors, cells) values."""
        return product(self.axes, self._moments.standardise(values))

    def departures(self, values: Floats) -> Floats:
        """How far cells lie from each exact relation, in multiples of what is allowed."""
        return product(self.relations, self._moments.standardise(values))


def product(matrix: Floats, values: Floats) -> Floats:
    """matrix @ values, without BLAS."""
    return sum_products("ap,pc->ac", matrix, values)


def squared_lengths(coordinates: Floats) -> Floats:
    """Of each column."""
    return sum_products("ac,ac->c", coordinates, coordinates)
