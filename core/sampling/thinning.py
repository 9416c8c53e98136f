"""Spatial thinning: as many records as can be found of which no two of a species are close.

Records that are too close are joined in a graph, and the largest choice is its maximum
independent set. That is NP-hard, so a greedy sweep (Marathe et al. 1995) is improved by local
search (after Andrade et al. 2012).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..parallel.tasks import Progress
from .geography import EQUATOR_KM, chord_km, earth_centred
from .samples import hashed_uniforms

ROUNDS = 300
"""Of local search. It is fixed, so that no species' result depends on the other species."""
MOST_NEIGHBOURS = 100
MOST_PAIRS = 5_000_000
"""A species past this mean or this total is first reduced, which bounds time and memory."""
CUBES_PER_DISTANCE = (32, 16, 11, 8, 6, 4, 3, 2)
BATCH_SIZE = 300_000
"""Points and pairs. Small species share a graph, since a round has a fixed cost too."""


def distinct_places(places: Floats, species: Ints, preferences: Sequence[Floats] = ()) -> Flags:
    """One record for each species and place: the lowest by the first preference that differs.

    >>> places = np.array([[180.0, 5], [-180, 5], [-180, 5]])
    >>> distinct_places(places, np.array([0, 0, 1]), [np.array([9, 2, 9])]).tolist()
    [False, True, True]
    """
    keys = _sweep_keys(places, species)
    order = np.lexsort([*preferences[::-1], *keys])
    is_first = np.ones(len(order), bool)
    is_first[order[1:]] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    return is_first


def thin(
    places: Floats, species: Ints, km: float, *, seed: int = 1, progress: Progress = lambda _: None
) -> Flags:
    """Which of (n, 2) distinct longitudes and latitudes to keep, whatever their order.

    Those of a species are at least `km` apart, and every other one is nearer than that to one
    of them.

    >>> thin(np.array([[0.0, 0], [0.06, 0], [0.12, 0]]), np.zeros(3, int), 10).tolist()
    [True, False, True]
    """
    from scipy.spatial import cKDTree

    if not km:
        return np.ones(len(places), bool)
    # A fourth axis puts the species out of each other's reach.
    points = np.column_stack([earth_centred(places), species * 4 * EQUATOR_KM])
    radius, kept = chord_km(km), np.zeros(len(places), bool)
    pending = np.lexsort(_sweep_keys(places, species))
    done = 0.0
    while len(pending):
        tried = np.zeros(len(places), bool)
        for members, ranks, pairs, count in _batches(points, species, pending, radius):
            search = _Search(len(members), pairs)
            for number in range(ROUNDS if len(pairs) else 0):
                search.swap(ranks, seed, number)
                done += count / ROUNDS
                progress(min(done / len(places), 1))
            tried[members], kept[members] = True, search.kept
        # A point that was set aside in a crowd may still fit.
        pending = pending[~tried[pending]]
        if len(pending):
            nearest, _ = cKDTree(points[kept]).query(points[pending], distance_upper_bound=radius)
            pending = pending[np.isinf(nearest)]
    return kept


class _Search:
    """An independent set of a graph, to which no vertex can be added."""

    def __init__(self, size: int, pairs: Ints) -> None:
        from scipy.sparse import csr_matrix

        half = csr_matrix((np.ones(len(pairs), np.int8), tuple(pairs.T)), (size, size))
        self._graph = (half + half.T).sorted_indices()
        self._degree = np.diff(self._graph.indptr)
        self.kept = np.zeros(size, bool)
        self._tightness = np.zeros(size, np.int64)
        """How many kept neighbours each vertex has."""
        self._fill()

    def swap(self, ranks: Ints, seed: int, number: int) -> None:
        """Offer each kept vertex's place to a random neighbour that it alone blocks.

        A swap keeps the size of the set, and now and then frees a further vertex.
        """
        old = np.flatnonzero(self.kept)
        degree = self._degree[old]
        # One more than the degree, so that a vertex may stay and a pair does not just alternate.
        drawn = (hashed_uniforms(ranks[old], seed, number) * (degree + 1)).astype(np.int64)
        old, drawn = old[drawn < degree], drawn[drawn < degree]
        new = self._graph.indices[self._graph.indptr[old] + drawn]
        is_open = self._tightness[new] == 1
        old, new = old[is_open], new[is_open]
        offered = np.zeros(len(self.kept), np.int8)
        offered[new] = 1
        is_alone = self._graph[new] @ offered == 0
        old, new = old[is_alone], new[is_alone]
        self.kept[old], self.kept[new] = False, True
        self._tightness += self._neighbours_among(new) - self._neighbours_among(old)
        self._fill()

    def _fill(self) -> None:
        """Add the free vertices in order. From the south, that packs them closely."""
        starts, neighbours, tightness = self._graph.indptr, self._graph.indices, self._tightness
        for vertex in np.flatnonzero((tightness == 0) & ~self.kept).tolist():
            if not tightness[vertex]:
                self.kept[vertex] = True
                tightness[neighbours[starts[vertex] : starts[vertex + 1]]] += 1

    def _neighbours_among(self, vertices: Ints) -> Ints:
        return np.bincount(self._graph[vertices].indices, minlength=len(self.kept))


def _sweep_keys(places: Floats, species: Ints) -> list[Any]:
    longitude, latitude = places.T
    return [np.where(longitude >= 180, longitude - 360, longitude), latitude, species]


def _batches(
    points: Floats, species: Ints, order: Ints, radius: float
) -> Iterator[tuple[Ints, Ints, Ints, int]]:
    """Graphs of whole species: the points, their ranks within their species, the close pairs,
    and how many points that accounts for."""
    groups = np.split(order, np.flatnonzero(np.diff(species[order])) + 1)
    members, ranks, pairs, vertices, size, count = [], [], [], 0, 0, 0
    for group in groups:
        chosen, close = _close_pairs(points[group, :3], radius)
        members.append(group[chosen])
        ranks.append(np.arange(len(chosen)))
        pairs.append(close + vertices)
        vertices, count = vertices + len(chosen), count + len(group)
        size += len(chosen) + len(close)
        if size > BATCH_SIZE or group is groups[-1]:
            batch = np.concatenate(members), np.concatenate(ranks), np.concatenate(pairs), count
            members, ranks, pairs, vertices, size, count = [], [], [], 0, 0, 0
            yield batch


def _close_pairs(points: Floats, radius: float) -> tuple[Ints, Ints]:
    """Some of the points, and their close pairs: all if it can be, else one per small cube."""
    from scipy.spatial import cKDTree

    chosen, tree = np.arange(len(points)), cKDTree(points, balanced_tree=False)
    allowed = min(MOST_PAIRS, MOST_NEIGHBOURS * len(points) / 2)
    for cubes in CUBES_PER_DISTANCE if len(points) > MOST_NEIGHBOURS else ():
        sample = tree.data[:: 1 + int(len(chosen) ** 0.5)]
        neighbours = tree.query_ball_point(sample, radius, return_length=True).mean() - 1
        if neighbours * len(chosen) / 2 <= allowed:
            break
        corners = np.floor(points * (cubes / radius))
        order = np.lexsort(corners.T)
        chosen = np.sort(order[np.r_[True, np.diff(corners[order], axis=0).any(axis=1)]])
        tree = cKDTree(points[chosen], balanced_tree=False)
    return chosen, tree.query_pairs(radius, output_type="ndarray").astype(np.int32).reshape(-1, 2)
