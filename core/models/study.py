"""A background and a modelling method: all that observed and null fits have in common."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError
from ..parallel.blas import one_blas_thread
from ..sampling.cells import Cells, Environments
from .engine import Background, Engine, Fits, Model
from .libraries import TREE_ENGINES, LibraryEngine, require_engine
from .maxent import Maxent
from .maxent.rules import feature_letters

ENGINES = ("maxent", "elapid", "logistic", *TREE_ENGINES)
CELLS_AT_ONCE = 12_000
_PREPARING = threading.Lock()


@dataclass(frozen=True)
class Method:
    """How models are fitted."""

    engine: str = "maxent"
    features: str = "auto"
    regularization: float = 1.0
    seed: int = 1

    def __post_init__(self) -> None:
        feature_letters(self.features, 1)
        if self.engine not in ENGINES:
            raise NicheCheckError(f"ENGINE is '{self.engine}'. Choose from {', '.join(ENGINES)}.")
        if not 0 < self.regularization < np.inf:
            raise NicheCheckError(f"REGULARIZATION is {self.regularization}. It must be above 0.")
        if self.engine != "maxent":
            require_engine(self.engine)


class FullModel:
    """A `Model` that takes all of a study's predictors, and any number of cells."""

    def __init__(self, model: Model, columns: Ints) -> None:
        self._model = model
        self.predictors, self.penalty = columns[model.predictors], model.penalty

    def score(self, values: Floats) -> Floats:
        scores = np.empty(len(values), np.float32)
        for start in range(0, len(values), CELLS_AT_ONCE):
            run = slice(start, start + CELLS_AT_ONCE)
            own = values[run].T[self.predictors].astype(np.float32, copy=False)
            scores[run] = self._model.score(own.T)
        return scores


class Study:
    """Fits sets of cells against one background.

    `classes` gives, for the column of each categorical predictor, all its codes.
    """

    def __init__(
        self,
        background: Cells,
        method: Method | None = None,
        classes: Mapping[int, Floats] | None = None,
    ) -> None:
        limits.BACKGROUND.check(len(background))
        self.background = background
        self.method = method or Method()
        self.classes = {i: np.unique(np.float32(codes)) for i, codes in (classes or {}).items()}
        self.columns = _informative_columns(background.values.astype(np.float32), self.classes)
        """The predictors in use: neither constant nor repeated, in an order set by their values."""
        self._environments = Environments(background.values)
        self._engine: Engine | None = None

    def __getstate__(self) -> dict[str, Any]:
        # A worker prepares its own engine, which is far larger than the background.
        return {**vars(self), "_engine": None}

    @property
    def engine(self) -> Engine:
        """The engine, prepared on first use."""
        with _PREPARING:
            if self._engine is None:
                classes = {
                    j: self.classes[i] for j, i in enumerate(self.columns) if i in self.classes
                }
                background = Background(self._select(self.background.values), classes)
                name, features, multiplier, seed = vars(self.method).values()
                self._engine = (
                    Maxent(background, features, multiplier)
                    if name == "maxent"
                    else LibraryEngine(name, background, features, multiplier, seed)
                )
            return self._engine

    def adds(self, cells: Cells) -> Flags:
        """Which presence cells join the background: as in the jar, those with values it lacks."""
        added = ~self.background.holds(cells.ids)
        added[added] = ~self._environments.include(cells.values[added])
        return added

    def fit(self, sets: Cells) -> Fits:
        """Fit a (sets, cells) batch."""
        with one_blas_thread:
            fits = self.engine.fit(self._select(sets.values), self.adds(sets))
        return replace(
            fits,
            model=lambda number: FullModel(fits.model(number), self.columns),
            score=lambda values: fits.score(self._select(values)),
        )

    def _select(self, values: Floats) -> Floats:
        return values[..., self.columns].astype(np.float32, copy=False)


def _informative_columns(values: Floats, classes: Mapping[int, Floats]) -> Ints:
    if not np.isfinite(values).all():
        raise NicheCheckError("The background has missing values. Leave out cells without data.")
    by_content: dict[tuple[bool, bytes], int] = {}
    for index, column in enumerate(values.T):
        if np.ptp(column) > 0:
            content = hashlib.sha256((column + np.float32(0)).tobytes()).digest()
            by_content.setdefault((index in classes, content), index)
    if not by_content:
        raise NicheCheckError(
            "Every predictor is constant in the study area, so no model can be fitted. "
            "Add a predictor that varies, or widen STUDY_AREA."
        )
    return np.array([by_content[key] for key in sorted(by_content)])
