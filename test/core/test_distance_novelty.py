"""MOP, Shape, the area of applicability and their search, against plain formulas."""

import numpy as np
import pytest
import slow_distances as slow
from nichecheck.core import AreaOfApplicability, Mop, NicheCheckError, Shape, training_from
from nichecheck.core.novelty import distance, neighbours
from nichecheck.core.novelty.neighbours import Neighbours, limit_copies
from nichecheck.core.novelty.training import read_training
from scipy.spatial.distance import cdist

MEASURES = (Mop, Shape, AreaOfApplicability)


def random_stack(seed, cells=None):
    """Training and projection values: correlated, heavy-tailed and rounded, so with ties."""
    rng = np.random.default_rng(seed)
    predictors, cells = rng.integers(1, 8), cells or rng.integers(20, 1500)
    values = rng.normal(size=(predictors,) * 2) @ rng.standard_t(3, (predictors, cells + 900))
    values = np.round(values * 10.0 ** rng.integers(1, 4, (predictors, 1))) + 500
    return values[:, :cells], values[:, cells - 100 :]


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_what_comparing_every_pair_finds(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(neighbours, "GROUP_CELLS", int(rng.choice([4, 40, 192])))
    monkeypatch.setattr(neighbours, "POINTS_AT_ONCE", int(rng.choice([50, 4096])))
    points, cells = (values / 100 - 5 for values in random_stack(seed))
    cells[:, -1] = 10.0 ** rng.integers(0, 15)
    ordered = np.sort(cdist(cells.T, points.T))
    for count in (1, 2, 17, points.shape[1] // 2, points.shape[1]):
        found = Neighbours(points).mean_distance(cells, count)
        np.testing.assert_allclose(found, ordered[:, :count].mean(axis=1), rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("count", [1, 2, 30, 2000])
def test_dropping_copies_of_points_changes_no_distance(count):
    rng = np.random.default_rng(count)
    points, cells = rng.integers(0, 4, (2, 2000)) * 1.0, rng.normal(size=(2, 50))
    kept = limit_copies(points, count)
    assert kept.shape[1] == min(16 * count, 2000)
    expected = np.sort(cdist(cells.T, points.T))[:, :count].mean(axis=1)
    assert Neighbours(kept).mean_distance(cells, count) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_random_stacks_score_as_the_plain_formulas_do(seed):
    now, later = random_stack(seed)
    training, rng = training_from(now), np.random.default_rng(seed)
    for percent in (0.001, 1, 37.5, 100):
        found = Mop(training, percent).score(later)
        np.testing.assert_allclose(found.score, slow.mop(now, later, percent), rtol=1e-6, atol=1e-7)
    outside = (later < now.min(axis=1)[:, None]) | (later > now.max(axis=1)[:, None])
    assert (found.novel == outside.any(axis=0)).all()
    assert (found.flagged == outside.sum(axis=1)).all()

    found, expected = Shape(training, 30).score(later), slow.shape(now, later)
    np.testing.assert_allclose(found.score, expected, rtol=1e-6, atol=1e-5)
    assert (found.novel == (expected > 30)).all()

    weights, folds = rng.uniform(0, 50, len(now)), rng.integers(0, 4, now.shape[1])
    for options in ({}, {"weights": weights}, {"weights": weights, "folds": folds}):
        measure = AreaOfApplicability(training, **options)
        found, (expected, threshold) = measure.score(later), slow.aoa(now, later, **options)
        np.testing.assert_allclose(found.score, expected, rtol=1e-6, atol=1e-7)
        assert measure.threshold == pytest.approx(threshold, rel=1e-6, abs=1e-5 * (not threshold))
        clear = ~np.isclose(expected, threshold, rtol=1e-6, atol=0)
        assert (found.novel == (expected > threshold))[clear].all()


@pytest.mark.parametrize("kind", MEASURES)
def test_the_order_and_units_of_predictors_change_nothing(kind, monkeypatch):
    monkeypatch.setattr(distance, "FEWEST_THINNED", 300)
    monkeypatch.setattr(distance, "MOP_NEIGHBOURS", 3)
    now, later = random_stack(0)
    scales = np.geomspace(-0.001, -1000, len(now))[:, None]
    first = kind(training_from(now)).score(later)
    second = kind(training_from(now[::-1] * scales + 273)).score(later[::-1] * scales + 273)
    np.testing.assert_allclose(second.score, first.score, rtol=1e-6, atol=1e-7)
    assert (first.novel == second.novel).all()


@pytest.mark.parametrize("kind", MEASURES)
def test_a_float32_copy_of_training_cells_with_twins_is_not_novel(kind):
    now = np.tile(np.random.default_rng(0).normal(20, 1, (3, 300)), 2)
    assert not kind(training_from(now)).score(now.astype(np.float32)).novel.any()


def test_only_distances_see_a_gap_inside_the_training_cloud():
    angle = np.linspace(0, 2 * np.pi, 500)
    training, middle = training_from([np.sin(angle), np.cos(angle)]), np.zeros((2, 1))
    assert Shape(training, 90).score(middle).novel.all()
    assert AreaOfApplicability(training).score(middle).novel.all()
    assert Mop(training).score(middle).score == pytest.approx(2**0.5, rel=0.01)


def test_shape_takes_a_singular_covariance_in_its_rank_and_finds_broken_relations():
    now, later = np.random.default_rng(0).normal(20, 1, (2, 3, 400)).astype(np.float32)
    with_range, later_range = (np.vstack([both, both[0] - both[1]]) for both in (now, later))
    later_range[3, :7] += 0.05
    found = Shape(training_from(with_range), 300).score(later_range)
    assert found.score[7:] == pytest.approx(slow.shape(now, later)[7:], rel=1e-4)
    assert found.score[:7].tolist() == [600] * 7
    assert np.flatnonzero(found.novel).tolist() == [*range(7)]
    assert (found.off_relation == found.novel).all()


@pytest.mark.parametrize("kind", MEASURES)
@pytest.mark.parametrize("varying", [0, 2])
def test_constants_and_classes_add_no_distance_but_departures_are_novel(kind, varying):
    plain = np.random.default_rng(0).normal(size=(varying, 50))
    now = np.vstack([plain, np.full(50, 7), np.arange(50) % 3])
    measure = kind(read_training(lambda work: [work(np.arange(50), now)], varying + 1, 1))
    later = now.copy()
    later[-2, 4], later[-1, 9], later[-1, 10] = 8, 5, 2
    found = measure.score(later)
    assert np.flatnonzero(found.novel).tolist() == [4, 9]
    assert found.limiting[found.novel].tolist() == [varying, varying + 1]
    assert found.score[~found.novel] == pytest.approx(0, abs=1e-6)
    assert found.score[found.novel] == pytest.approx(2 * (measure.threshold or 0), abs=1e-6)


@pytest.mark.parametrize("kind", MEASURES)
def test_no_cells_and_absurd_cells_are_scored(kind):
    now, later = random_stack(0)
    measure, usual = kind(training_from(now)), later.copy()
    assert measure.score(later[:, :0]).score.shape == (0,)
    later[:, 0] = -3e38
    found = measure.score(later)
    assert found.novel[0]
    assert 1e10 < found.score[0] < np.inf
    assert found.score[1:] == pytest.approx(measure.score(usual).score[1:], rel=1e-6, abs=1e-5)


def test_thinning_a_large_training_area_moves_mop_little():
    now, later = np.split(np.random.default_rng(0).normal(size=(3, 60_200)), [60_000], axis=1)
    measure = Mop(training_from(now))
    assert (measure.compared, measure.nearest) == (25_000, 250)
    assert np.abs(measure.score(later).score / slow.mop(now, later, 1) - 1).mean() < 0.02


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        (Mop, {"percent": 0}, "above 0 and at most 100"),
        (Shape, {"threshold": np.nan}, "above 0"),
        (AreaOfApplicability, {"weights": [0, 0]}, "at least one above"),
        (AreaOfApplicability, {"weights": [1, -1]}, "none below 0"),
        (AreaOfApplicability, {"weights": [1]}, "each of the 2"),
        (AreaOfApplicability, {"folds": [1, 1, 1]}, "two folds or more"),
    ],
)
def test_bad_settings_are_refused(kind, options, words):
    with pytest.raises(NicheCheckError, match=words):
        kind(training_from([[1, 2, 3], [4, 6, 5]]), **options)
