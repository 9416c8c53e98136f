"""Dealing the cells of each set into folds, for validation (after Kass et al. 2021)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from ..errors import NicheCheckError
from .cells import Cells
from .geography import places_of

FOLD_KINDS = ("auto", "blocks", "checkerboard", "random", "jackknife")
FOLDS = 4
BLOCKS_FROM = 20
"""Under `auto`, sets with fewer cells get random folds."""
SQUARES_ACROSS = 8
"""So many small squares of the checkerboard span a set's longer side."""
FEWEST_TRAINING_CELLS = 2
NO_FOLD = -1


@dataclass(frozen=True)
class Folds:
    """The fold of each cell, counted from 0."""

    presences: Ints
    """(sets, cells)"""
    background: Ints | None = None
    """(sets, background cells), if a fold's background is withheld with its presences"""


def fold_kind(kind: str, cells: int) -> str:
    """The kind of folds that a set of this size gets.

    >>> fold_kind("auto", 19), fold_kind("auto", 20)
    ('random', 'blocks')
    """
    if kind not in FOLD_KINDS:
        raise NicheCheckError(f"The folds are '{kind}'. Choose from {', '.join(FOLD_KINDS)}.")
    if kind == "jackknife":
        limits.JACKKNIFE_CELLS.check(cells)
    return kind if kind != "auto" else "blocks" if cells >= BLOCKS_FROM else "random"


def fold_count(kind: str, cells: int) -> int:
    """How many folds a set of this size has at most."""
    return cells if fold_kind(kind, cells) == "jackknife" else min(FOLDS, cells)


def assign_folds(kind: str, sets: Cells, background: Cells, seed: int) -> Folds:
    """Split a (sets, cells) batch. A set's folds depend on its own cells and the seed alone."""
    count, cells = sets.ids.shape
    kind = fold_kind(kind, cells)
    if kind == "jackknife":
        return Folds(np.tile(np.arange(cells), (count, 1)))
    shuffled = np.random.default_rng([seed, cells]).permutation(cells)
    random = np.tile(shuffled % FOLDS, (count, 1))
    if kind == "random" or cells < FOLDS:
        return Folds(random)
    places = _unbroken(places_of(sets), places_of(background))
    if kind == "blocks":
        return _blocks(*places)
    presences, others = _checkerboard(*places)
    # A set that lies nearly all in one fold could train no model.
    largest = (presences[:, :, None] == np.arange(FOLDS)).sum(axis=1).max(axis=1)
    lopsided = largest > cells - FEWEST_TRAINING_CELLS
    presences[lopsided], others[lopsided] = random[lopsided], NO_FOLD
    return Folds(presences, others)


def _unbroken(presences: Floats, background: Floats) -> tuple[Floats, Floats]:
    """Longitudes and latitudes on the first axis, with no jump at the antimeridian."""
    both = [np.moveaxis(places, -1, 0).copy() for places in (presences, background)]
    if np.ptp(both[1][0] % 360) < np.ptp(both[1][0]) - 1:
        for places in both:
            places[0] %= 360
    return both[0], both[1]


def _blocks(presences: Floats, background: Floats) -> Folds:
    """Halve a set from south to north, then each half from west to east: SW, SE, NW, NE.

    The south and the west get the odd cell. The background is cut midway between the two cells
    on either side.
    """
    longitude, latitude = presences
    rows = np.arange(len(latitude))[:, None]

    def halve(positions: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
        order = positions[rows, values[rows, positions].argsort(axis=1, kind="stable")]
        first, second = np.array_split(order, 2, axis=1)
        return first, second, (values[rows, first[:, -1:]] + values[rows, second[:, :1]]) / 2

    south, north, parallel = halve(np.indices(latitude.shape)[1], latitude)
    *southern, southern_meridian = halve(south, longitude)
    *northern, northern_meridian = halve(north, longitude)
    folds = np.empty(latitude.shape, np.intp)
    for fold, positions in enumerate(southern + northern):
        folds[rows, positions] = fold
    is_north = background[1] > parallel
    is_east = (background[0] > northern_meridian) & is_north
    is_east |= (background[0] > southern_meridian) & ~is_north
    return Folds(folds, is_north * np.int8(2) + is_east)


def _checkerboard(presences: Floats, background: Floats) -> tuple[Ints, Ints]:
    """Two nested boards, one with squares twice as wide, laid from each set's south-west corner."""
    corner = presences.min(axis=2, keepdims=True)
    squeeze = np.cos(np.radians(presences[1].mean(axis=1, keepdims=True)))
    ground = np.stack([squeeze, np.ones_like(squeeze)])
    side = (np.ptp(presences, axis=2, keepdims=True) * ground).max(axis=0) / SQUARES_ACROSS

    def folds(places: Floats) -> Ints:
        # Half a square back, so that the outermost cells do not lie on an edge.
        east, north = np.floor((places - corner) * (ground / side) + 0.5).astype(np.int32)
        return (((east + north) & 1) + 2 * (((east >> 1) + (north >> 1)) & 1)).astype(np.int8)

    return folds(presences), folds(background[:, None])
