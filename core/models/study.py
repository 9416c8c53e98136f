"""A procedure together with the background that it is used on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..arrays import Floats
from ..sampling.cells import Cells
from .background import Background
from .procedure import Method


class Study:
    """Studies that are given one prepared `Background` share it, whatever their methods.

    Plain cells are prepared here, with the `classes` and `names` of `Background`.
    """

    def __init__(
        self,
        background: Background | Cells,
        method: Method | None = None,
        classes: Mapping[int, Floats] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        if isinstance(background, Cells):
            background = Background(background, classes, names)
        self.background = background
        self.method = method or Method()
