"""Correlated pairs and the selection of predictors, against plain formulas."""

import numpy as np
import pytest
from nichecheck.core.models.collinearity import correlated_pairs, select_predictors


def mixed(rng, count=8):
    return rng.normal(size=(200, 4)) @ rng.normal(size=(4, count)) + rng.normal(size=(200, count))


def test_a_weight_counts_as_so_many_cells():
    rng = np.random.default_rng(0)
    values, weights = mixed(rng), rng.integers(0, 4, 200)
    values[:, 4:] += [2, -3, 1, 0.5] * values[:, :4]
    r = np.corrcoef(values.repeat(weights, axis=0).T)
    pairs = correlated_pairs(np.column_stack([values, np.full(200, 0.1)]), weights, "abcdefghi")
    expected = {
        ("abcdefgh"[i], "abcdefgh"[j]): r[i, j] for i, j in np.argwhere(np.triu(r**2, 1) > 0.49)
    }
    assert expected
    assert {(pair.first, pair.second): pair.r for pair in pairs} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_kept_predictors_meet_the_limits_and_no_other_could_join(seed):
    rng = np.random.default_rng(seed)
    r, most_r, most_vif = np.corrcoef(mixed(rng).T), rng.uniform(0.4, 1), rng.uniform(1.2, 4)

    def meets_limits(kept):
        among = r[np.ix_(kept, kept)]
        vif = np.diag(np.linalg.inv(among))
        return np.abs(np.triu(among, 1)).max() <= most_r and vif.max() <= most_vif

    found = select_predictors(r, "abcdefgh", max_correlation=most_r, max_vif=most_vif, keep=[3])
    assert found.kept[3]
    assert meets_limits(found.kept)
    for dropped in np.flatnonzero(~found.kept):
        assert not meets_limits(found.kept | (np.arange(8) == dropped))
