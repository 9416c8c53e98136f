"""Presence sets with their backgrounds, and the fitting of them at given settings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..parallel.blas import one_blas_thread
from ..sampling.cells import Cells
from .background import Background
from .engine import Batch, Fits


@dataclass(frozen=True)
class TrainingSets:
    """A (sets, cells) batch. Ground area, effort, buffers and withheld blocks are all weights."""

    background: Background
    sets: Cells
    weights: Floats
    """(sets, background cells), or one row for all"""
    predictors: Flags | None = None
    """(sets, predictors) those that each set may use. None is all."""
    precise: bool = True
    """See `Batch`."""

    def __len__(self) -> int:
        return len(self.sets.ids)

    @cached_property
    def added(self) -> Floats:
        """(sets, cells) weights with which the presences join the background."""
        return self.background.added_weights(self.sets, self.weights)

    def take(self, rows: Ints) -> TrainingSets:
        """Some of the sets."""
        return replace(
            self,
            sets=self.sets.take(rows),
            weights=self.weights[rows] if len(self.weights) > 1 else self.weights,
            predictors=None if self.predictors is None else self.predictors[rows],
        )

    def path(self, engine: str, letters: str, multipliers: Floats, seed: int) -> Iterator[Fits]:
        """The fits at each row of (steps, sets or 1) multipliers, which should fall."""
        columns = self.background.columns

        def in_use(values: Floats) -> Floats:
            return values[..., columns].astype(np.float32, copy=False)

        def on_all_columns(fits: Fits) -> Fits:
            used = np.zeros((len(self), len(self.background.names)), bool)
            used[:, columns] = fits.used
            return replace(fits, used=used, score=lambda values: fits.score(in_use(values)))

        batch = Batch(
            in_use(self.sets.values),
            self.weights,
            self.added,
            letters,
            multipliers,
            None if self.predictors is None else self.predictors[:, columns],
            seed,
            self.precise,
        )
        with one_blas_thread:
            yield from map(on_all_columns, self.background.engine(engine).fit(batch))
