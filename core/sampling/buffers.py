"""Backgrounds that reach only a ground distance from a set's own cells."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError
from .cells import Cells
from .geography import chord_km, earth_centred, places_of
from .pools import Pool
from .samples import sampling_keys


class Buffers:
    """Each set's background is the cells of `pool` near it, sampled down to `size`."""

    def __init__(self, pool: Pool, km: float, size: int, seed: int) -> None:
        if not 0 < km < np.inf:
            raise NicheCheckError(f"The buffer is {km:g} km. It must be above 0.")
        self.pool, self.km, self._size, self._seed = pool, km, size, seed
        self._order = np.argsort(sampling_keys(pool.cells.ids, pool.weights, seed))
        self._points = earth_centred(places_of(pool.cells)[self._order])

    def near(self, places: Floats) -> Flags:
        """Which cells of the pool lie within the distance of any of (cells, 2) places."""
        near = np.zeros(len(self._order), bool)
        near[self._first_near(places, len(near))] = True
        return near

    def background(self, places: Floats) -> Cells:
        """The sample of those cells."""
        found = np.sort(self._first_near(places, self._size + 1))
        return self.pool.take(found).background(self._size, self._seed)

    def _first_near(self, places: Floats, enough: int) -> Ints:
        """The search goes in the order in which cells enter a sample, so it can stop early."""
        from scipy.spatial import cKDTree

        tree, reach = cKDTree(earth_centred(places)), chord_km(self.km) * (1 + 1e-9)
        found: list[Ints] = []
        for start in range(0, len(self._order), enough):
            run = slice(start, start + enough)
            distances = tree.query(self._points[run], distance_upper_bound=reach)[0]
            found.append(self._order[run][distances <= reach])
            if sum(map(len, found)) >= enough:
                break
        return np.concatenate(found)
