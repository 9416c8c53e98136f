"""Saved models: their text forms, and the ranges that decide novelty."""

import json
from dataclasses import replace

import numpy as np
import pytest
from nichecheck import core
from nichecheck.core.models.maxent.function import Feature, MaxentFunction
from nichecheck.core.models.model import Model, Scale
from nichecheck.core.novelty.purv import novelty_classes
from nichecheck.core.saved.document import from_json, to_json
from nichecheck.core.saved.lambdas import from_lambdas, to_lambdas
from nichecheck.core.saved.models import Predictor, SavedModels, SavedSpecies, training_ranges
from nichecheck.core.saved.ranges import TrainingRanges

NAMES = ("heat", "rain", "frost", "soil")


def environment(seed, cells=600, spread=1.0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(cells, 4)) * spread @ np.triu(np.ones((4, 4))) * [3, 200, 1, 1]
    values[:, 3] = rng.integers(1, 4 + (spread > 1), cells)
    return values + np.array([20, 1500, 0, 0])


def fitted(features="lqhpt", runs=2):
    values = environment(0)
    cells = core.Cells(np.arange(len(values)), values)
    study = core.Study(cells, core.Method(features=features), {3: np.arange(1.0, 4)}, NAMES)
    liking = values[:, 0] - abs(values[:, 1] - 1600) / 80 + 3 * (values[:, 3] == 2)
    presences = cells.take(np.sort(np.argsort(liking)[-90:]))
    distribution = core.fit_distribution(study, presences, core.Protocol(runs, 20))
    models = [replace(model, thresholds={"max_sss": 0.5}) for model in distribution.models]
    ranges = training_ranges(study.background)
    species = SavedSpecies("Aus bus", models, ranges, NAMES, 600, 90, 0.01, True, {"heat": 100.0})
    predictors = [*map(Predictor, NAMES[:3]), Predictor("soil", True, ((1, "sand"),))]
    return distribution, SavedModels(predictors, [species], {"SEED": 1}, "a test")


@pytest.mark.parametrize("features", ["l", "lq", "lqp", "h", "t", "lqhpt"])
def test_both_text_forms_predict_as_the_fitted_model_does(features):
    distribution, saved = fitted(features)
    elsewhere = environment(1, spread=2)
    by_name = dict(zip(NAMES, elsewhere.T))
    again = from_json(to_json(saved))
    assert to_json(again) == to_json(saved)
    expected = distribution.predict(elsewhere)[0]
    assert again.species[0].suitability(by_name) == pytest.approx(expected, abs=2e-7)
    for run in saved.species[0].runs:
        model, cells, _ = from_lambdas(to_lambdas(run, 600, dict(zip(NAMES, NAMES))))
        capped = np.minimum(run.predict(by_name, "raw"), 1)
        assert model.predict(by_name, "raw") == pytest.approx(capped, rel=1e-4, abs=1e-12)
        assert cells == 600


def test_linear_lines_come_first_since_the_jar_clamps_a_predictor_only_after_its_own():
    product = Feature("product", ("heat", "rain"), 1.0, 0, 20)
    linear = Feature("linear", ("rain",), 1.0, 0, 5)
    function = MaxentFunction((product, linear), {"heat": (0, 4), "rain": (0, 5)})
    text = to_lambdas(Model(function, Scale(1.0, 1.0)), 9, dict(zip(NAMES, NAMES)))
    assert [line.split(",")[0] for line in text.splitlines()[:3]] == ["heat", "rain", "heat*rain"]


@pytest.mark.parametrize("seed", range(5))
def test_the_ranges_give_the_verdicts_of_mess_and_purv(seed):
    training, projected = environment(seed)[:, :3].T, environment(seed + 9, 30_000, 1.6)[:, :3].T
    area, names = core.training_from(training), NAMES[:3]
    expected = novelty_classes(
        core.Purv(area, names).score(projected), core.Mess(area, names).score(projected)
    )
    ranges = TrainingRanges.of(names, training)
    assert set(expected) == {0, 1, 2, 3}
    assert np.array_equal(ranges.classify(dict(zip(names, projected))), expected)
    assert not ranges.classify(dict(zip(names, training.astype(np.float32)))).any()
    pair = TrainingRanges.of(names[::2], training[::2])
    assert ranges.only(names[::2]).low == pytest.approx(pair.low)


def places(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(min(len(value), 5)):
            yield from places(value[key], (*path, key))


def test_a_damaged_value_gives_a_clear_error_or_finite_predictions():
    text = to_json(fitted(runs=1)[1])
    by_name, refused = dict(zip(NAMES, environment(1, 20).T)), 0
    for *parents, key in list(places(json.loads(text)))[1:]:
        for wrong in (None, "x", "\ud800", [], {}, -1, 0, 1e300, float("nan"), 10**400, True):
            document = holder = json.loads(text)
            for parent in parents:
                holder = holder[parent]
            holder[key] = wrong
            try:
                (species,) = from_json(json.dumps(document)).species
            except core.NicheCheckError:
                refused += 1
                continue
            assert np.isfinite(species.suitability(by_name)).all(), (parents, key, wrong)
            assert species.training.classify(by_name).max() <= 3
    assert refused > 1000
