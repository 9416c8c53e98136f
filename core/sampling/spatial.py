"""The spatial null: random sets with a species' own clustering (after Beale et al. 2008).

The species' pattern is turned, mirrored at random and moved to a random cell. Snapping what then
misses the pool to the nearest cells would pile points on coasts, which Maxent fits too well. So
those points are reflected inland, and the pattern is stretched back to its size.
"""

from __future__ import annotations

import numpy as np

from .. import limits
from ..arrays import Floats, Ints
from .cells import Cells
from .geography import MEAN_RADIUS_KM, earth_centred, ground_km, places_of
from .pools import Pool

REFLECTIONS = 3
FEWEST_TRIES = 2
"""More would favour the interior, where any pattern fits, and call too many species significant."""
MOST_TRIES = 8
GOOD_MATCH = 0.08
COMPARED_CELLS = 40


class SpatialPool(Pool):
    """Draws sets whose pairwise ground distances match those of a species."""

    def __init__(self, cells: Cells, weights: Floats | None = None, size: int | None = None):
        from scipy.spatial import cKDTree

        limits.SPATIAL_POOL.check(size or len(cells))
        super().__init__(cells, weights, size)
        self._points = _directions(self.cells)
        self._tree = cKDTree(self._points, balanced_tree=False)
        some = self._points[:: len(cells) // 1000 + 1]
        # Half a cell's diagonal: a point farther than this from every centre has missed the pool.
        self._reach = 0.71 * np.median(self._tree.query(some, 3)[0][:, 2])

    def draw(self, rng: np.random.Generator, sets: int, like: Cells | int) -> Ints:
        if isinstance(like, int):
            raise TypeError("The spatial null needs a species' cells, not their number.")
        pattern = _directions(like)
        compared = rng.permutation(len(like))[:COMPARED_CELLS]
        wanted = np.sqrt(np.sort(_chords(pattern[compared])))
        best, mismatch = np.zeros((sets, len(like)), np.intp), np.full(sets, np.inf)
        for attempt in range(MOST_TRIES):
            rows = np.flatnonzero(mismatch > (GOOD_MATCH if attempt >= FEWEST_TRIES else -1))
            if not len(rows):
                break
            drawn = self._place(rng, len(rows), pattern, compared)
            found = np.sqrt(np.sort(_chords(self._points[drawn[:, compared]])))
            error = np.sqrt(np.mean((found - wanted) ** 2, axis=1)) / wanted.mean()
            better = error < mismatch[rows]
            best[rows[better]], mismatch[rows[better]] = drawn[better], error[better]
        return np.sort(best, axis=1)

    def _place(self, rng: np.random.Generator, sets: int, pattern: Floats, compared: Ints) -> Ints:
        centres = self._points[self._with_replacement(rng, sets)]
        pattern_frame = _frames(rng, _unit(pattern.mean(axis=0, keepdims=True)))[0]
        points = np.einsum("cx,ax,say->scy", pattern, pattern_frame, _frames(rng, centres))
        size = _chords(pattern[compared]).mean()
        for reflection in range(1, REFLECTIONS + 1):
            # A rough nearest cell will do, and is found much faster from far out at sea.
            distance, nearest = self._tree.query(points, eps=0.3)
            missed = distance > self._reach
            points[missed] = 2 * self._points[nearest[missed]] - points[missed]
            if reflection < REFLECTIONS:
                middle = points.mean(axis=1, keepdims=True)
                stretch = size / np.maximum(_chords(points[:, compared]).mean(axis=1), 1e-12)
                points = middle + (points - middle) * stretch[:, None, None]
            points = _unit(points)
        return self._snap(points)

    def _snap(self, points: Floats) -> Ints:
        """Give each of (sets, cells, 3) points the nearest cell that its set has not yet taken."""
        sets, cells, _ = points.shape
        flat, owner = points.reshape(-1, 3), np.repeat(np.arange(sets), cells)
        taken = np.zeros((sets, len(self._points)), bool)
        chosen = np.full(len(flat), -1)
        neighbours = 1
        while len(waiting := np.flatnonzero(chosen < 0)):
            near = self._tree.query(flat[waiting], min(neighbours, len(self._points)))[1]
            near = near.reshape(len(waiting), -1)
            while len(waiting):
                free = ~taken[owner[waiting, None], near]
                able = free.any(axis=1)
                waiting, near = waiting[able], near[able]
                first = near[np.arange(len(near)), free[able].argmax(axis=1)]
                _, winners = np.unique(
                    owner[waiting] * len(self._points) + first, return_index=True
                )
                chosen[waiting[winners]] = first[winners]
                taken[owner[waiting[winners]], first[winners]] = True
                waiting, near = np.delete(waiting, winners), np.delete(near, winners, axis=0)
            neighbours *= 6
        return chosen.reshape(sets, cells)


def pairwise_km(cells: Cells, most: int = 200) -> Floats:
    """The ground distances between the cells of each set, from at most so many of them."""
    some = np.random.default_rng(0).permutation(len(cells))[:most]
    return ground_km(MEAN_RADIUS_KM * _chords(_directions(cells)[..., some, :]))


def _directions(cells: Cells) -> Floats:
    return _unit(earth_centred(places_of(cells)))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.einsum("...x,...x->...", vectors, vectors))[..., None]


def _chords(points: Floats) -> Floats:
    first, second = np.triu_indices(points.shape[-2], 1)
    steps = points.take(first, axis=-2) - points.take(second, axis=-2)
    return np.sqrt(np.einsum("...x,...x->...", steps, steps))


def _frames(rng: np.random.Generator, up: Floats) -> Floats:
    """For each upward direction, three axes with a random bearing and a random handedness."""
    ahead = _unit(np.cross(up, rng.normal(size=up.shape)))
    aside = np.cross(up, ahead) * rng.choice([-1, 1], size=(len(up), 1))
    return np.stack([up, ahead, aside], axis=1)
