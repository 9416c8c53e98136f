"""A procedure together with the background that it is used on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .. import limits
from ..arrays import Floats
from ..errors import NicheCheckError
from ..sampling.buffers import Buffers
from ..sampling.cells import Cells
from ..sampling.folds import FOLDS, fold_count
from ..sampling.geography import places_of
from .background import Background
from .procedure import Method
from .training_sets import TrainingSets

OK = "ok"
CORRECTIONS = ("none", "collections", "effort")
FEWEST_OTHER_CELLS = 20
"""A corrected background needs so many cells beyond a species' own."""
UNSHARED_SETS = 4
"""A set with a background of its own is slow to prepare, so few make a task."""


class Study:
    """Studies that are given one prepared `Background` share it, whatever their methods.

    Plain cells are prepared here, with the `classes` and `names` of `Background`. `correction`
    names the pool of collection cells that the background was made from, if any. With `buffers`,
    each set has only the part of that background, or of the area, that lies near it.
    """

    def __init__(
        self,
        background: Background | Cells,
        method: Method | None = None,
        classes: Mapping[int, Floats] | None = None,
        names: Sequence[str] | None = None,
        *,
        correction: str = "none",
        buffers: Buffers | None = None,
    ) -> None:
        if correction not in CORRECTIONS:
            raise NicheCheckError(
                f"The bias correction is '{correction}'. Choose from {', '.join(CORRECTIONS)}."
            )
        if isinstance(background, Cells):
            background = Background(background, classes, names)
        self.background, self.method = background, method or Method()
        self.correction, self.buffers = correction, buffers

    @property
    def shares_background(self) -> bool:
        """Whether every set can be fitted on the one prepared background."""
        return self.buffers is None or len(self.buffers.pool.cells) == len(self.background)

    def batch_size(self, cells: int, *, validated: bool = False) -> int:
        """How many sets of this size are best taken at once, each with any folds of its own."""
        size = self.method.batch_size(self.background, cells)
        if validated or self.method.validates:
            size = max(size // fold_count(self.method.folds, cells), 1)
        return size if self.shares_background else min(size, UNSHARED_SETS)

    def training(self, sets: Cells, *, precise: bool = True) -> Iterator[TrainingSets]:
        """A (sets, cells) batch with its backgrounds, in as few parts as those allow."""
        whole = self.background
        if self.buffers is None:
            yield TrainingSets(whole, sets, whole.weights, precise=precise)
        elif self.shares_background:
            near = np.array([self.buffers.near(places) for places in places_of(sets)])
            yield TrainingSets(whole, sets, whole.weights * near, precise=precise)
        else:
            # A sample of the whole area holds too few cells of a buffer.
            for number, places in enumerate(places_of(sets)):
                local = whole.on(self.buffers.background(places))
                yield TrainingSets(
                    local, sets.take(np.array([number])), local.weights, None, precise
                )

    def training_of(self, cells: Cells) -> TrainingSets:
        """One species, as a batch of one."""
        return next(self.training(cells.take(np.newaxis)))

    def background_of(self, cells: Cells) -> Cells:
        """The background cells that count for one species."""
        return self.buffers.background(places_of(cells)) if self.buffers else self.background.cells

    def status(self, cells: Cells, fewest: int) -> str:
        """OK, or why a species gets no model."""
        if self.method.validates:
            fewest = max(fewest, FOLDS)
        if not len(cells):
            return "no usable record in the study area"
        if len(cells) > limits.SET_CELLS.most:
            return f"too many cells: the limit is {limits.SET_CELLS.most:,}"
        if len(cells) < fewest:
            return f"too few cells: {len(cells)}, and {fewest} are needed"
        if self.correction != "none" and (others := self._other_cells(cells)) < FEWEST_OTHER_CELLS:
            return (
                f"too few collection cells to correct for bias: {others} beyond the species' own, "
                f"and {FEWEST_OTHER_CELLS} are needed"
            )
        return OK

    def _other_cells(self, cells: Cells) -> int:
        others = self.background_of(cells)
        return len(others) - int(others.holds(cells.ids).sum())
