"""Splitting sets of cells into folds, for validation."""

from __future__ import annotations

import numpy as np

from ..arrays import Ints
from .cells import Cells
from .geography import places_of

FOLDS = 4
BLOCKS_FROM = 20
"""Sets with fewer cells get random folds."""


def fold_order(sets: Cells, seed: int) -> Ints:
    """(sets, cells) positions whose consecutive quarters are the folds.

    Blocks halve a set from south to north, then each half from west to east.
    """
    count, cells = sets.ids.shape
    if cells < BLOCKS_FROM:
        return np.tile(np.random.default_rng([seed, cells]).permutation(cells), (count, 1))
    longitude, latitude = np.moveaxis(places_of(sets), -1, 0)
    eastward = (longitude - longitude[:, :1] + 180) % 360
    southern = sum(len(fold) for fold in np.array_split(np.arange(cells), FOLDS)[:2])
    northern = np.argsort(np.argsort(latitude, axis=1, kind="stable"), axis=1) >= southern
    return np.lexsort((eastward, northern), axis=1)
