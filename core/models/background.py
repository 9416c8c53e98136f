"""The cells that presences are contrasted with, prepared once for every fit on them."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from ..sampling.cells import NOT_FOUND, Cells, Environments
from .engine import Engine, Predictors
from .ensemble import Ensemble
from .libraries import LibraryEngine
from .maxent.engine import Maxent

_PREPARING = threading.Lock()


class Background:
    """`classes` gives, for the column of each categorical predictor, all its codes.

    The predictors are called x1, x2 and so on, unless they have `names`. `elsewhere` holds the
    values of the other cells that presences can come from, if they are known.
    """

    def __init__(
        self,
        cells: Cells,
        classes: Mapping[int, Floats] | None = None,
        names: Sequence[str] | None = None,
        elsewhere: Sequence[Floats] = (),
    ) -> None:
        self.cells = cells = cells.take(np.flatnonzero(cells.counted))
        limits.BACKGROUND.check(len(cells))
        if not len(cells):
            raise NicheCheckError("The background has no cell with a weight above 0.")
        count = cells.values.shape[1]
        self.names = tuple(names or (f"x{column + 1}" for column in range(count)))
        self.classes = {i: np.unique(np.float32(codes)) for i, codes in (classes or {}).items()}
        if len(set(self.names)) != count or len(self.names) != count:
            raise NicheCheckError(f"The {count} predictors need a name each, not {self.names}.")
        if not self.classes.keys() <= set(range(count)):
            raise NicheCheckError(f"The classes' columns must be from 0 to {count - 1}.")
        self.weights = cells.counted.astype(np.float32)[None]
        """(1, cells)"""
        self.columns = self._informative_columns(elsewhere)
        """The predictors in use: neither constant nor repeated, in an order set by their values."""
        self._environments = Environments(cells.values)
        self._engines: dict[str, Engine] = {}

    def __len__(self) -> int:
        return len(self.cells)

    def __getstate__(self) -> dict[str, Any]:
        # A worker prepares its own engines, which are far larger than the background.
        return {**vars(self), "_engines": {}}

    def on(self, cells: Cells) -> Background:
        """The same predictors on other cells."""
        other = Background(cells, self.classes, self.names)
        other.columns = self.columns
        return other

    def engine(self, name: str) -> Engine:
        """An engine on the predictors in `columns`, prepared on first use."""
        with _PREPARING:
            if name not in self._engines:
                predictors = Predictors(
                    [self.names[i] for i in self.columns],
                    self.cells.values[:, self.columns].astype(np.float32),
                    {j: self.classes[i] for j, i in enumerate(self.columns) if i in self.classes},
                )
                self._engines[name] = _prepare(name, predictors)
            return self._engines[name]

    def added_weights(self, sets: Cells, weights: Floats) -> Floats:
        """(sets, cells) weights with which presences join a background with these weights.

        As in the jar, a presence joins unless a background cell has the same values.
        """
        twins = self.cells.positions_of(sets.ids)
        elsewhere = twins == NOT_FOUND
        twins[elsewhere] = self._environments.positions_of(sets.values[elsewhere])
        twin_weights = np.take_along_axis(weights, twins, axis=1)
        return ((twins == NOT_FOUND) | (twin_weights == 0)).astype(np.float32)

    def by_name(self, values: Floats) -> dict[str, Floats]:
        """Each predictor's column of (cells, predictors) values."""
        return dict(zip(self.names, values.T))

    def check(self, cells: Cells, what: str) -> None:
        """Raise unless some cells have the background's predictors."""
        if cells.values.shape[-1] != len(self.names):
            raise NicheCheckError(
                f"{what} has {cells.values.shape[-1]} predictors, and the background has "
                f"{len(self.names)}. Give both the same columns."
            )

    def _informative_columns(self, elsewhere: Sequence[Floats]) -> Ints:
        """One that is constant only in the sample stays, since it may mark a rare habitat."""
        values = self.cells.values.astype(np.float32) + np.float32(0)
        contents = [
            (index in self.classes, hashlib.sha256(column.tobytes()).digest())
            for index, column in enumerate(values.T)
        ]
        kept: list[int] = []
        for index in sorted(range(len(contents)), key=contents.__getitem__):
            is_level = np.ptp(values[:, index]) == 0
            is_constant = is_level and all(
                (part[:, index] == values[0, index]).all() for part in elsewhere
            )
            is_repeated = any(
                all(np.array_equal(part[:, index], part[:, other]) for part in elsewhere)
                for other in kept
                if contents[other] == contents[index]
            )
            if (is_level and not elsewhere) or not (is_constant or is_repeated):
                kept.append(index)
        if not kept:
            raise NicheCheckError(
                "Every predictor is constant in the study area, so no model can be fitted. "
                "Add a predictor that varies, or widen the study area."
            )
        return np.array(kept)


def _prepare(engine: str, predictors: Predictors) -> Engine:
    if engine == "ensemble":
        return Ensemble(Maxent(predictors), LibraryEngine("extratrees", predictors), predictors)
    return Maxent(predictors) if engine == "maxent" else LibraryEngine(engine, predictors)
