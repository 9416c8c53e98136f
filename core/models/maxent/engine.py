"""The built-in Maxent, as an `Engine`."""

from __future__ import annotations

import threading
from functools import cache

import numpy as np

from ...arrays import Floats
from ...limits import PRODUCT_VALUES
from ..engine import Batch, Fits, Predictors
from .features import Features
from .fitted import FittedBatch
from .ranges import Ranges
from .solver import Solver

BATCH_BUDGET = 6_000_000
"""Array elements in one batch. It bounds a thread's memory and the time to cancel."""
MOST_SETS = 256
VECTOR_LENGTH = 16
"""Batches are whole multiples of this many sets, so that they fill the vector registers."""
CLAMPED_AT_ONCE = 16
"""Sets are padded to the one with the most cells to clamp, so few go together."""


class Maxent:
    """Fits the model of maxent.jar. Each choice of feature classes is prepared once."""

    def __init__(self, background: Predictors) -> None:
        self._background = background
        self._by_predictor = np.ascontiguousarray(background.values.T)
        self._ranges = Ranges(self._by_predictor)
        self._solvers: dict[str, Solver] = {}
        self._lock = threading.Lock()

    def batch_size(self, cells: int, letters: str) -> int:
        features = self._solver(letters).features
        terms, background = features.columns.shape
        per_set = 2 * background + 4 * len(features.basis.knot) + 4 * terms * cells
        sets = int(np.clip(BATCH_BUDGET // (per_set + terms * background // 100), 1, MOST_SETS))
        return sets // VECTOR_LENGTH * VECTOR_LENGTH or sets

    def fit(self, batch: Batch) -> Fits:
        solver = self._solver(batch.letters)
        features = solver.features
        # With the cells that join the background first, the solver can ignore the rest.
        order = np.argsort(batch.added == 0, axis=1, kind="stable")
        rows = np.arange(len(order))[:, None]
        added = batch.added[rows, order][:, : np.count_nonzero(batch.added, axis=1).max()]
        columns = features.terms.columns(batch.presences[rows, order])
        term_ranges = features.ranges.over(batch.weights, columns)
        means, penalties = features.means_and_penalties(columns, term_ranges, batch.predictors)
        penalties = features.multiplied(
            penalties, np.array(batch.regularization), means, order.shape[1]
        )
        solution = solver.solve(columns, means, penalties, batch.weights, added)

        basis, coefficients = features.basis.take(solution.features), solution.coefficients
        at_presences = np.empty_like(columns[:, 0])
        at_presences[rows, order] = basis.score(columns, coefficients.astype(np.float32))
        at_background = features.scores(solution.features, coefficients)

        @cache
        def fitted() -> FittedBatch:
            ranges = self._ranges.over(batch.weights, batch.presences.swapaxes(1, 2))
            ranges[:, :, list(self._background.classes)] = [[[-np.inf]], [[np.inf]]]
            names = self._background.names
            return FittedBatch(names, features.terms, basis, coefficients, term_ranges, ranges)

        return Fits(
            background=at_background,
            presences=at_presences,
            magnitude=(np.abs(coefficients) * features.typical_sizes[basis.column]).sum(axis=1),
            parameters=np.count_nonzero(coefficients, axis=1),
            penalty=solution.penalty,
            converged=solution.converged,
            function=lambda number: fitted().function(number),
            score=lambda values: fitted().score(values),
            whole_background=lambda: self._clamp(fitted(), at_background),
        )

    def _solver(self, letters: str) -> Solver:
        with self._lock:
            if letters not in self._solvers:
                values, classes = self._background.values, self._background.classes
                if "p" in letters:
                    continuous = values.shape[1] - len(classes)
                    PRODUCT_VALUES.check(continuous * (continuous - 1) // 2 * len(values))
                self._solvers[letters] = Solver(Features(values, classes, letters))
            return self._solvers[letters]

    def _clamp(self, fitted: FittedBatch, scores: Floats) -> Floats:
        """The scores, with those of cells beyond a model's training ranges worked out again."""
        beyond = np.zeros(scores.shape, bool)
        for values, lowest, highest in zip(
            self._by_predictor, *fitted.predictor_ranges.swapaxes(1, 2)
        ):
            sets = np.flatnonzero((lowest > values.min()) | (highest < values.max()))
            beyond[sets] |= (values < lowest[sets, None]) | (values > highest[sets, None])
        scores, counts = scores.copy(order="K"), np.count_nonzero(beyond, axis=1)
        by_count = np.argsort(counts)[np.sum(counts == 0) :]
        for start in range(0, len(by_count), CLAMPED_AT_ONCE):
            sets = by_count[start : start + CLAMPED_AT_ONCE]
            # The padding scores cell 0 again, which does no harm.
            cells = np.zeros((len(sets), counts[sets].max()), np.intp)
            cells[np.arange(cells.shape[1]) < counts[sets, None]] = np.nonzero(beyond[sets])[1]
            scores[sets[:, None], cells] = fitted.score(self._background.values[cells], sets)
        return scores
