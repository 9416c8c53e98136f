"""The modelling procedure: everything that turns a set of cells into a model."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Flags, Floats
from ..errors import NicheCheckError
from ..parallel.blas import one_blas_thread
from ..sampling.cells import Cells
from .background import Background
from .engine import Batch
from .fitted_sets import FittedSets
from .libraries import LIBRARY_ENGINES, require_engine
from .maxent.rules import feature_letters

ENGINES = ("maxent", *LIBRARY_ENGINES)
MAXENT_ENGINES = ("maxent", "elapid")
"""Those that have feature classes."""


@dataclass(frozen=True)
class Method:
    """The procedure, as a value. A species and its null sets all go through its `fit`."""

    engine: str = "maxent"
    features: str = "auto"
    regularization: float = 1.0
    seed: int = 1

    def __post_init__(self) -> None:
        feature_letters(self.features, 1)
        if self.engine not in ENGINES:
            raise NicheCheckError(
                f"The engine is '{self.engine}'. Choose from {', '.join(ENGINES)}."
            )
        if not 0 < self.regularization < np.inf:
            raise NicheCheckError(
                f"The regularization multiplier is {self.regularization}. It must be above 0."
            )
        if self.seed < 0:
            raise NicheCheckError(f"The seed is {self.seed}. It must be 0 or more.")
        if self.engine != "maxent":
            require_engine(self.engine)

    def describe(self, cells: int) -> str:
        """The form of the model for a set of this size: its feature classes, or the engine."""
        return (
            feature_letters(self.features, cells) if self.engine in MAXENT_ENGINES else self.engine
        )

    def batch_size(self, background: Background, cells: int) -> int:
        """How many sets of this size are best fitted at once."""
        return background.engine(self.engine).batch_size(
            cells, feature_letters(self.features, cells)
        )

    def fit(
        self,
        background: Background,
        sets: Cells,
        weights: Floats | None = None,
        predictors: Flags | None = None,
    ) -> FittedSets:
        """Fit a (sets, cells) batch.

        `weights` replace the background's own, with a row per set. `predictors` flags, for each
        set, those that it may use.
        """
        weights = background.weights if weights is None else weights.astype(np.float32, copy=False)
        columns = background.columns

        def in_use(values: Floats) -> Floats:
            return values[..., columns].astype(np.float32, copy=False)

        added = background.added_weights(sets, weights)
        batch = Batch(
            in_use(sets.values),
            weights,
            added,
            feature_letters(self.features, len(sets)),
            self.regularization,
            None if predictors is None else predictors[:, columns],
            self.seed,
        )
        with one_blas_thread:
            fits = background.engine(self.engine).fit(batch)
        on_all_columns = replace(fits, score=lambda values: fits.score(in_use(values)))
        return FittedSets(background, sets, weights, added, on_all_columns)
