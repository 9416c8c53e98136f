"""The ensemble's forests of extremely randomised trees (Geurts et al. 2006)."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from ..arrays import Floats, Ints

TREES = 100
FORESTS = ({"min_weight_fraction_leaf": 0.01}, {"max_depth": 8})
"""A smooth forest and a detailed one. Neither limit counts rows, so a weight of 2 is two rows."""


class ExtraTrees:
    """All the FORESTS as one classifier, with the two methods of scikit-learn's that are needed.

    Its own forests spend most of their time on cloning and checking when the cells are few, and
    a null test fits thousands.
    """

    def __init__(self, seed: int) -> None:
        tree = import_module("sklearn.tree").ExtraTreeRegressor
        rng = np.random.RandomState(seed)
        # With classes of 0 and 1, squared error chooses the same splits as Gini impurity.
        self._trees: list[Any] = [
            tree(max_features="sqrt", random_state=rng, **limit)
            for limit in FORESTS
            for _ in range(TREES)
        ]

    def fit(self, matrix: Floats, present: Ints, sample_weight: Floats) -> None:
        """Grow every tree on all the (cells, columns) values."""
        values, classes = np.asfortranarray(matrix, np.float32), present.astype(float)
        for tree in self._trees:
            tree.fit(values, classes, sample_weight, check_input=False)

    def predict_proba(self, matrix: Floats) -> Floats:
        """(cells, 2) shares of the background and of the presences in a cell's leaves."""
        values = np.ascontiguousarray(matrix, np.float32)
        votes = sum(tree.predict(values, check_input=False) for tree in self._trees)
        share = votes / len(self._trees)
        return np.column_stack([1 - share, share])
