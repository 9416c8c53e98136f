"""The novelty measures on arrays, against their plain formulas."""

import numpy as np
import pytest
import slow
from nichecheck.core import ExDet, Mess, Purv, training_from


@pytest.mark.parametrize("seed", range(12))
def test_random_stacks_score_as_the_plain_formulas_do(seed):
    rng = np.random.default_rng(seed)
    predictors, cells = rng.integers(2, 7), rng.integers(20, 900)
    values = rng.normal(size=(predictors, predictors)) @ rng.standard_t(
        3, (predictors, cells + 400)
    )
    values = np.round(values * 10.0 ** rng.integers(0, 3, (predictors, 1))) + 500
    training, names = values[:, :cells], list("abcdef")[:predictors]
    purv, mess = (kind(training_from(training), names) for kind in (Purv, Mess))
    slow.assert_same_scores(purv.score(values).score, slow.purv(training, values).min(axis=0))
    slow.assert_same_scores(mess.score(values).score, slow.mess(training, values).min(axis=0))
    assert purv.score(training).score.min() > 0


def test_one_training_area_serves_many_projections_through_one_protocol():
    rng = np.random.default_rng(0)
    now = rng.normal(size=(3, 500))
    training = training_from(now)
    for measure in (Purv(training, "abc"), Mess(training, "abc"), ExDet(training)):
        same, warmer, again = (
            measure.score(values) for values in (now, now + 20 * np.eye(3, 1), now)
        )
        assert (same.novel.sum(), warmer.novel.sum()) == (0, 500)
        assert warmer.flagged.sum() >= 500
        assert (same.score == again.score).all()


@pytest.mark.parametrize("culprit", range(3))
def test_exdet_blames_a_broken_relation_on_the_predictor_that_moved(culprit):
    first, second, other = np.random.default_rng(0).normal(size=(3, 2000))
    now = np.array([first, second, first - second, other, np.full(2000, 7)])
    cell = now.mean(axis=1, keepdims=True)
    cell[culprit] += 1
    found = ExDet(training_from(now)).score(cell)
    assert (found.novel[0], found.limiting[0], found.nt1[0]) == (True, culprit, 0)
    assert found.score[0] > 1


def test_a_training_cell_never_breaks_a_relation():
    first, second = np.random.default_rng(0).normal(size=(2, 200_000))
    now = np.array([first, second, first - second])
    now[2, 0] += 3e-4
    exdet = ExDet(training_from(now))
    assert exdet.rank == 2
    assert not exdet.score(now).novel.any()


def test_exdet_of_constants_alone_finds_only_departures():
    found = ExDet(training_from(np.ones((2, 5)))).score(np.array([[1.0, 1], [1, 2]]))
    assert found.score.tolist() == [0, -1]
