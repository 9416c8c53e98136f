"""Thinning, against an exhaustive search and a plain distance matrix."""

from functools import cache

import numpy as np
import pytest
from nichecheck.core.sampling import thinning
from nichecheck.core.sampling.geography import earth_centred, ground_km


def close_pairs(places, km):
    points = earth_centred(places)
    apart = ground_km(np.linalg.norm(points[:, None] - points, axis=-1))
    return (apart < km) & ~np.eye(len(places), dtype=bool)


def optimum(close):
    neighbours = [frozenset(np.flatnonzero(row).tolist()) for row in close]

    @cache
    def most(left):
        if not left:
            return 0
        first = min(left)
        return max(most(left - {first}), 1 + most(left - {first} - neighbours[first]))

    return most(frozenset(range(len(close))))


def test_small_cases_reach_the_exact_optimum():
    sets = np.random.default_rng(0).random((40, 24, 2)) * 0.3
    kept = thinning.thin(sets.reshape(-1, 2), np.arange(40).repeat(24), 10).reshape(40, 24)
    assert kept.sum(axis=1).tolist() == [optimum(close_pairs(places, 10)) for places in sets]


@pytest.mark.parametrize("spread", [0.003, 0.05, 0.3])
def test_a_crowd_is_thinned_fully_and_in_any_order(spread):
    rng = np.random.default_rng(1)
    places, species = rng.standard_t(3, (1500, 2)) * spread, np.zeros(1500, int)
    kept, close = thinning.thin(places, species, 10), close_pairs(places, 10)
    assert (close[:, kept].any(axis=1) == ~kept).all()
    order = rng.permutation(1500)
    assert (thinning.thin(places[order], species, 10) == kept[order]).all()


def test_no_records():
    places, species = np.zeros((0, 2)), np.zeros(0, int)
    assert not len(thinning.distinct_places(places, species))
    assert not len(thinning.thin(places, species, 10))
