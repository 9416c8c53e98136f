"""The built-in Maxent, as an `Engine`."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...arrays import Flags, Floats
from ...limits import PRODUCT_VALUES
from ...parallel.tasks import keep_freed_memory
from ..engine import Background, Fits
from .features import Features
from .model import MaxentModel
from .rules import feature_letters
from .solver import Solutions, Solver

BATCH_BUDGET = 6_000_000
"""Array elements in one batch. It bounds a thread's memory and the time to cancel.

The batch size also sets which null sets a seed draws, so changing it changes users' results.
"""


class Maxent:
    """Fits the model of maxent.jar. Each choice of feature classes is prepared once."""

    def __init__(self, background: Background, features: str, multiplier: float) -> None:
        self._background = background
        self._features = features
        self._multiplier = multiplier
        self._solvers: dict[str, Solver] = {}
        self._lock = threading.Lock()
        values = background.values
        self._lowest, self._highest = values.min(axis=0), values.max(axis=0)
        self._lowest[list(background.classes)] = -np.inf
        self._highest[list(background.classes)] = np.inf
        if "p" in self.describe(1):
            continuous = values.shape[1] - len(background.classes)
            PRODUCT_VALUES.check(continuous * (continuous - 1) // 2 * len(values))
        keep_freed_memory()

    def describe(self, cells: int) -> str:
        return feature_letters(self._features, cells)

    def batch_size(self, cells: int) -> int:
        features = self._solver(cells).features
        terms, background = features.columns.shape
        per_set = 2 * background + 4 * len(features.shapes.knot) + 4 * terms * cells
        sets = int(np.clip(BATCH_BUDGET // (per_set + terms * background // 100), 1, 256))
        # Whole vector registers.
        return sets // 16 * 16 or sets

    def fit(self, presences: Floats, outside: Flags) -> Fits:
        solver = self._solver(presences.shape[1])
        features = solver.features
        # With the cells that join the background first, the solver can ignore the rest.
        order = np.argsort(~outside, axis=1, kind="stable")
        rows = np.arange(len(order))[:, None]
        columns = features.terms.columns(presences[rows, order])
        solutions = solver.solve(columns, outside[rows, order][:, : outside.sum(axis=1).max()])
        shapes = features.shapes.take(solutions.chosen)
        at_presences = np.empty_like(columns[:, 0])
        at_presences[rows, order] = shapes.score(columns, solutions.weights.astype(np.float32))
        models = cache(partial(self._models, features, solutions, presences, columns))
        return Fits(
            features.scores(solutions.chosen, solutions.weights),
            at_presences,
            outside,
            solutions.converged,
            lambda number: models().of_set(number),
            lambda values: models().score(values),
        )

    def _solver(self, cells: int) -> Solver:
        letters = self.describe(cells)
        with self._lock:
            if letters not in self._solvers:
                features = Features(self._background, letters)
                self._solvers[letters] = Solver(features, self._multiplier)
            return self._solvers[letters]

    def _models(
        self, features: Features, solutions: Solutions, values: Floats, columns: Floats
    ) -> MaxentModel:
        shapes = features.shapes.take(solutions.chosen)
        sets = np.arange(len(values))[:, None]
        lowest, highest = features.ranges(columns)[:, shapes.column, sets]
        floor = np.maximum(shapes.floor, lowest - shapes.knot)
        ceiling = np.minimum(shapes.ceiling, highest - shapes.knot)
        return MaxentModel(
            np.arange(values.shape[2]),
            np.minimum(self._lowest, values.min(axis=1)),
            np.maximum(self._highest, values.max(axis=1)),
            features.terms,
            replace(shapes, floor=floor, ceiling=ceiling),
            solutions.weights.astype(np.float32),
            solutions.penalty,
        )
