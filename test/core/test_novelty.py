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
