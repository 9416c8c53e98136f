"""The engine against maxent.jar, and against the conditions that define its optimum."""

import numpy as np
import pytest
import slow
from nichecheck.core import Cells, Method, Protocol, Study, fit_distribution
from nichecheck.core.statistics import training


def random_area(seed, cells=900):
    """Three skewed predictors of few values, so that every knot of the jar is ours, and a class."""
    rng = np.random.default_rng(seed)
    first = rng.gamma(4, 3, cells)
    values = [
        first,
        first + rng.normal(0, 6, cells),
        rng.uniform(5, 40, cells),
        rng.integers(0, 4, cells),
    ]
    return rng, Cells(np.arange(cells), np.round(values).T.astype(np.float32))


@pytest.mark.parametrize("letters", ["l", "lq", "h", "lqh", "t", "lqp", "lqhpt"])
@pytest.mark.parametrize(("count", "multiplier"), [(6, 1), (25, 0.5), (120, 2)])
def test_optimality_conditions_hold_on_plainly_built_features(letters, count, multiplier):
    rng, area = random_area(count)
    chance = np.exp(-((area.values[:, 0] - 18) ** 2) / 60.0) * (1 + 3 * (area.values[:, 3] == 1))
    chosen = np.sort(rng.choice(len(area), count, False, chance / chance.sum()))
    study = Study(area, Method("maxent", letters, multiplier), {3: np.arange(4)})
    fits = study.fit(area.take(chosen[None]))

    features, penalties = slow.maxent_features(
        area.values.astype(float), chosen, letters, multiplier, [3]
    )
    scores = fits.background[0].astype(float)
    mass = np.exp(scores) / np.exp(scores).sum()
    assert fits.converged.all()
    assert (np.abs(features @ mass - features[:, chosen].mean(axis=1)) <= 1.02 * penalties).all()
    # With the constraints met, no duality gap proves the optimum: the objective is the entropy.
    objective = np.log(np.exp(scores).sum()) - scores[chosen].mean() + fits.model(0).penalty
    assert objective == pytest.approx(-mass @ np.log(mass), abs=0.01 * fits.model(0).penalty + 1e-4)
    assert training(study, area.take(chosen[None]))[0][0, 0] == pytest.approx(
        slow.auc(scores, scores[chosen]), abs=2e-4
    )


@pytest.mark.parametrize("letters", ["l", "lq", "lqp"])
def test_presences_outside_the_background_are_added_to_it(letters):
    _, area = random_area(1)
    presences = np.argsort(area.values[:, 0], kind="stable")[-60::3]
    presences.sort()
    without = area.take(np.setdiff1d(np.arange(len(area)), presences[:12]))
    summaries = [
        fit_distribution(
            Study(own, Method(features=letters)), area.take(presences), Protocol()
        ).summary
        for own in (area, without)
    ]
    for figure in ("auc", "gain", "entropy"):
        assert summaries[0][figure] == pytest.approx(summaries[1][figure], abs=3e-3)


@pytest.mark.parametrize("count", [6, 12, 40])
def test_a_set_gets_the_same_auc_alone_and_in_a_batch(count):
    rng, area = random_area(2)
    study = Study(area.take(np.arange(0, len(area), 2)))
    sets = area.take(np.sort([rng.choice(len(area), count, False) for _ in range(40)]))
    together = training(study, sets)[0]
    alone = [training(study, sets.take(np.array([i])))[0][0] for i in range(40)]
    assert np.abs(together - alone).max() < 2e-4


def test_prediction_repeats_the_training_scores_and_is_clamped():
    _, area = random_area(3)
    fits = Study(area, Method(features="lqhpt")).fit(
        area.take(np.sort(np.argsort(area.values[:, 1])[-90::2])[None])
    )
    model = fits.model(0)
    assert model.score(area.values) == pytest.approx(fits.background[0], abs=1e-4)
    far = area.values * 3 - 30
    assert (
        model.score(far) == model.score(far.clip(area.values.min(axis=0), area.values.max(axis=0)))
    ).all()
