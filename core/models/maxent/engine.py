"""The built-in Maxent, as an `Engine`."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from functools import partial

import numpy as np

from ...limits import PRODUCT_VALUES
from ..engine import Batch, Fits, Predictors
from .cell_sample import CellSampler
from .clamping import Clamping
from .features import Features
from .fitted import FittedBatch
from .ranges import Ranges
from .solver import Solver

BATCH_BUDGET = 6_000_000
"""Array elements in one batch. It bounds a thread's memory and the time to cancel."""
MOST_SETS = 256
VECTOR_LENGTH = 16
"""Batches are whole multiples of this many sets, so that they fill the vector registers."""


class Maxent:
    """Fits the model of maxent.jar. Each choice of feature classes is prepared once."""

    def __init__(self, background: Predictors) -> None:
        self._background = background
        self._ranges = Ranges(np.ascontiguousarray(background.values.T))
        self._solvers: dict[str, Solver] = {}
        self._sampler: CellSampler | None = None
        self._lock = threading.Lock()

    def batch_size(self, cells: int, letters: str) -> int:
        features = self._solver(letters).features
        terms, background = features.columns.shape
        per_set = 2 * background + 4 * len(features.basis.knot) + 4 * terms * cells
        sets = int(np.clip(BATCH_BUDGET // (per_set + terms * background // 100), 1, MOST_SETS))
        return sets // VECTOR_LENGTH * VECTOR_LENGTH or sets

    def fit(self, batch: Batch) -> Iterator[Fits]:
        solver = self._solver(batch.letters)
        features = solver.features
        # With the cells that join the background first, the solver can ignore the rest.
        order = np.argsort(batch.added == 0, axis=1, kind="stable")
        rows = np.arange(len(order))[:, None]
        added = batch.added[rows, order][:, : np.count_nonzero(batch.added, axis=1).max()]
        columns = features.terms.columns(batch.presences[rows, order])
        term_ranges = features.ranges.over(batch.weights, columns)
        means, penalties = features.means_and_penalties(columns, term_ranges, batch.predictors)
        clamping = Clamping(self._background, self._ranges, features.terms, batch)
        for solution in solver.solve(
            columns,
            means,
            penalties,
            batch.multipliers,
            batch.weights,
            added,
            precise=batch.precise,
        ):
            basis, coefficients = features.basis.take(solution.features), solution.coefficients
            fitted = FittedBatch(basis, coefficients, term_ranges, clamping)
            at_background = features.scores(solution.features, coefficients)
            at_presences = np.empty_like(columns[:, 0])
            at_presences[rows, order] = basis.score(columns, coefficients.astype(np.float32))
            yield Fits(
                background=at_background,
                presences=at_presences,
                magnitude=(np.abs(coefficients) * features.typical_sizes[basis.column]).sum(axis=1),
                parameters=np.count_nonzero(coefficients, axis=1),
                used=fitted.used(),
                penalty=solution.penalty,
                converged=solution.converged,
                function=fitted.function,
                score=fitted.score,
                whole_background=partial(fitted.clamp, at_background),
            )

    def _solver(self, letters: str) -> Solver:
        with self._lock:
            if letters not in self._solvers:
                values, classes = self._background.values, self._background.classes
                if "p" in letters:
                    continuous = values.shape[1] - len(classes)
                    PRODUCT_VALUES.check(continuous * (continuous - 1) // 2 * len(values))
                features = Features(values, classes, letters)
                if self._sampler is None:
                    self._sampler = CellSampler(features.columns, features.terms.is_plain)
                self._solvers[letters] = Solver(features, self._sampler)
            return self._solvers[letters]
