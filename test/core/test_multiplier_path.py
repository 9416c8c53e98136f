"""The candidates that tuning fits one from another, against each one's plain optimum."""

import numpy as np
import pytest
import slow
from generated import draw, random_area, random_sets
from nichecheck.core import Cells, Method, Study, Tuning
from nichecheck.core.models.cross_validation import cross_validate

MULTIPLIERS = (5, 3, 2, 1, 0.5, 0.1)


def candidates(area, sets, letters, precise, classes=None):
    study = Study(area, Method(tuning=Tuning("auc", (letters,), MULTIPLIERS)), classes)
    (data,) = study.training(sets, precise=precise)
    return list(study.method.candidates(len(sets)).fit(data))


def plain_gain(area, species, letters, multiplier, categorical=()):
    values, cells = area.values.astype(float), species.ids
    features, penalties = slow.maxent_features(values, cells, letters, multiplier, categorical)
    optimum = slow.maxent_optimum(features, penalties, cells)
    scores = optimum @ features
    return scores[cells].mean() - np.log(np.exp(scores).mean()) - penalties @ np.abs(optimum)


@pytest.mark.parametrize(("precise", "gap"), [(True, 1e-4), (False, 3e-3)])
@pytest.mark.parametrize("letters", ["lq", "lqh"])
@pytest.mark.parametrize("seed", range(2))
def test_every_multiplier_has_the_gain_of_its_own_optimum(seed, letters, precise, gap):
    rng, area = random_area(seed)
    species = draw(rng, area, 30, np.exp(-((area.values[:, 0] - 18.0) ** 2) / 60))
    fitted = candidates(area, species.take(np.newaxis), letters, precise, {3: np.arange(4)})
    expected = [plain_gain(area, species, letters, value, [3]) for value in MULTIPLIERS]
    assert [one.gain()[0] for one in fitted] == pytest.approx(expected, abs=gap)


def test_a_class_that_holds_every_presence_keeps_its_least_penalty_at_every_multiplier():
    rng, area = random_area(3)
    species = draw(rng, area, 25, 1.0 * (area.values[:, 3] == 1))
    fitted = candidates(area, species.take(np.newaxis), "lq", True, {3: np.arange(4)})
    expected = [plain_gain(area, species, "lq", value, [3]) for value in MULTIPLIERS]
    assert [one.gain()[0] for one in fitted] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("count", [8, 40])
def test_a_set_takes_the_same_path_alone_and_beside_others(count):
    rng, area = random_area(4)
    sets = random_sets(rng, area, 12, count)

    def gains(some):
        return np.array([one.gain() for one in candidates(area, some, "lqh", False)])

    alone = np.hstack([gains(sets.take(np.array([number]))) for number in range(12)])
    assert gains(sets) == pytest.approx(alone, abs=2e-4)


@pytest.mark.parametrize("multipliers", [(1, 2, 3, 4, 5), (0.1, 0.25, 0.5, 1)])
def test_null_sets_rank_their_candidates_as_a_species_would(multipliers):
    rng = np.random.default_rng(5)
    values = rng.normal(size=(1500, 4)) @ rng.normal(size=(4, 4))
    area = Cells(np.arange(1500), values.astype(np.float32), rng.uniform(0, 9, (1500, 2)))
    study = Study(area, Method(tuning=Tuning("auc", ("lq", "lqh"), multipliers)))
    sets, method = random_sets(rng, area, 32, 36), study.method

    def validation_aucs(precise):
        (data,) = study.training(sets, precise=precise)
        validations = cross_validate(method.splits(data), method.candidates(36).fit, ())
        return np.array([one.mean("validation_auc") for one in validations])

    exact, quick = validation_aucs(True), validation_aucs(False)
    assert np.abs(quick - exact).mean() < 1e-3
    assert np.mean(exact.max(axis=0) - exact[quick.argmax(axis=0), np.arange(32)]) < 2e-4
