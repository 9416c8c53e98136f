"""Weights, folds, tuning, selection and buffers, against plain ways of doing the same."""

from dataclasses import replace

import numpy as np
import pytest
import slow
from generated import draw, fit, island_area, random_area, random_sets
from nichecheck import core
from nichecheck.core import Background, Cells, Method, Pool, Protocol, Study, Tuning
from nichecheck.core.models.evaluation import Measured
from nichecheck.core.nulltests.species import SpeciesResult, judge
from nichecheck.core.sampling.folds import assign_folds


def niche(rng, area, count):
    return draw(rng, area, count, np.exp(-((area.values[:, 0] - 18.0) ** 2) / 60))


def summary(study, cells):
    return core.fit_distribution(study, cells, Protocol(importance=False)).summary


@pytest.mark.parametrize("engine", ["maxent", "logistic"])
@pytest.mark.parametrize("seed", range(3))
def test_a_whole_weight_is_the_row_repeated(seed, engine):
    pytest.importorskip("sklearn" if engine == "logistic" else "numpy")
    rng, area = random_area(seed)
    species, weights = niche(rng, area, 25), rng.integers(0, 4, len(area))
    values = np.repeat(area.values, weights, axis=0)
    weighted, repeated = (
        summary(Study(background, Method(engine), {3: range(4)}), species)
        for background in (
            replace(area, weights=weights),
            Cells(np.arange(len(values)) + len(area), values),
        )
    )
    assert weighted == pytest.approx(repeated, abs=2e-3, nan_ok=True)


@pytest.mark.parametrize("letters", ["l", "lq", "lqh"])
@pytest.mark.parametrize("seed", range(3))
def test_the_count_of_coefficients_and_the_aicc_are_the_optimums(letters, seed):
    rng, area = random_area(seed)
    area = replace(area, values=area.values[:, :3])
    species = niche(rng, area, 30)
    features, penalties = slow.maxent_features(area.values.astype(float), species.ids, letters, 2)
    optimum = slow.maxent_optimum(features, penalties, species.ids)
    raw, k = np.exp(optimum @ features), np.count_nonzero(optimum)
    aicc = 2 * k - 2 * np.log(raw[species.ids] / raw.sum()).sum() + 2 * k * (k + 1) / (29 - k)
    fitted = fit(Study(area, Method("maxent", letters, 2)), species.take(np.newaxis), precise=True)
    assert (fitted.fits.parameters[0], fitted.aicc()[0]) == (k, pytest.approx(aicc, abs=0.02))


@pytest.mark.parametrize("classes", [None, {1: (0, 1)}])
def test_a_habitat_that_the_background_sample_missed_still_counts(classes):
    values = np.column_stack([np.random.default_rng(0).normal(size=2020), np.arange(2020) >= 2000])
    area = Cells(np.arange(2020), values.astype(np.float32))
    sample, species = area.take(np.arange(2000)), area.take(np.arange(2000, 2020))
    for elsewhere in ([], [area.values]):
        study = Study(Background(sample, classes, elsewhere=elsewhere))
        assert summary(study, species)["auc"] > 0.99


@pytest.mark.parametrize("count", [20, 23, 46])
def test_blocks_halve_a_set_by_latitude_and_then_by_longitude(count):
    rng = np.random.default_rng(count)
    area = Cells(np.arange(500), np.zeros((500, 1)), rng.uniform(0, 10, (500, 2)))
    sets = random_sets(rng, area, 5, count)
    folds = assign_folds("blocks", sets, area, 1)
    for ids, places, ours, background in zip(sets.ids, sets.places, *vars(folds).values()):
        halves = np.split(np.argsort(places[:, 1]), [-(-count // 2)])
        for north, half in enumerate(halves):
            west, east = np.split(half[np.argsort(places[half, 0])], [-(-len(half) // 2)])
            assert (set(ours[west]), set(ours[east])) == ({2 * north}, {2 * north + 1})
        assert (background[ids] == ours).all()


@pytest.mark.parametrize("kind", ["blocks", "checkerboard", "random", "jackknife"])
def test_every_measure_of_a_fold_is_that_of_a_model_fitted_without_it(kind):
    rng, area = random_area(5)
    species, method = niche(rng, area, 22), Method(features="lq", folds=kind)
    result = core.compare_candidates(Study(area, method), "a", species)
    folds = assign_folds(kind, species.take(np.newaxis), area, 1)
    assert (folds.background is None) == (kind in ("random", "jackknife"))
    for number, fold in enumerate(np.unique(result.folds)):
        kept = area if folds.background is None else area.take(folds.background[0] != fold)
        training, test = species.take(result.folds != fold), species.take(result.folds == fold)
        model = core.fit_distribution(Study(kept, method), training, Protocol(form="raw"))
        whole, seen, unseen = (model.predict(part.values)[0] for part in (area, training, test))
        expected = {
            "validation_auc": slow.auc(whole, unseen),
            "auc_difference": abs(slow.auc(whole, seen) - slow.auc(whole, unseen)),
            "omission_p10": np.mean(unseen < np.sort(seen)[len(seen) // 10]),
            "omission_min": np.mean(unseen < seen.min()),
        }
        ours = {name: result.chosen.by_fold[name][number] for name in expected}
        assert ours == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("rule", ["auc", "omission", "aicc"])
def test_tuning_chooses_by_its_rule_what_separate_fits_would(rule):
    rng, area = random_area(6)
    species, background = niche(rng, area, 32), Background(area)
    tuning = Tuning(rule, ("lq", "h"), (0.5, 2, 4))
    study = Study(background, Method(tuning=tuning))
    result = core.compare_candidates(study, "a", species)
    for candidate in result.candidates:
        settings = candidate.settings
        method = Method("maxent", settings.features, settings.regularization)
        alone = core.compare_candidates(Study(background, method), "a", species).chosen
        for name in ("auc", "validation_auc", "omission_p10"):
            assert candidate.measures[name] == pytest.approx(alone.measures[name], abs=1e-3)
    key = {
        "auc": lambda one: -one.measures["validation_auc"],
        "omission": lambda one: (one.measures["omission_p10"], -one.measures["validation_auc"]),
        "aicc": lambda one: one.measures["aicc"],
    }[rule]
    assert result.chosen is min(result.candidates, key=key)
    mapped = core.fit_distribution(study, species, Protocol())
    (tested,) = core.null_model_test(study, {"a": species}, {"area": Pool(area)}, replicates=19)
    assert mapped.settings == tested.model == result.chosen.settings
    assert mapped.summary["auc"] == tested.observed["auc"]


def test_a_tie_goes_to_the_simplest_candidate():
    rng, area = random_area(7)
    study = Study(area, Method(tuning=Tuning(multipliers=(200, 100))))
    chosen = core.compare_candidates(study, "a", niche(rng, area, 20)).chosen.settings
    assert (chosen.features, chosen.regularization) == ("l", 200)


@pytest.mark.parametrize("seed", range(3))
def test_selection_keeps_the_true_predictors_in_any_order_of_layers(seed):
    rng = np.random.default_rng(seed)
    area = Cells(np.arange(1500), rng.normal(size=(1500, 7)).astype(np.float32))
    species = draw(rng, area, 60, np.exp(1.5 * area.values[:, 2] - area.values[:, 5]).astype(float))
    found = []
    for order in (np.arange(7), rng.permutation(7)):
        turned, own = (replace(cells, values=cells.values[:, order]) for cells in (area, species))
        study = Study(turned, Method(keep_predictors=2), names=[f"v{i}" for i in order])
        found.append(core.fit_distribution(study, own, Protocol()))
    assert found[0].predictors == found[1].predictors == {"v2", "v5"}
    plain = (replace(cells, values=cells.values[:, [2, 5]]) for cells in (area, species))
    expected = summary(Study(next(plain)), next(plain))["auc"]
    assert found[0].summary["auc"] == found[1].summary["auc"] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("size", [10_000, 800])
def test_a_buffer_is_the_background_cut_to_a_ground_distance(size):
    rng, area = random_area(8)
    species, pool = area.take(np.sort(rng.choice(300, 12, False))), Pool(area)
    near = slow.haversine_km(area.places[:, None], species.places).min(axis=1) <= 30
    study = Study(pool.background(size, 1), buffers=core.Buffers(pool, 30, size, 1))
    assert study.shares_background == (size > len(area))
    assert summary(study, species) == pytest.approx(
        summary(Study(area.take(near)), species), abs=2e-3, nan_ok=True
    )


@pytest.mark.parametrize(
    "method",
    [Method(keep_predictors=1), Method(tuning=Tuning("auc", ("l", "h"), (0.3, 3)))],
    ids=["selection", "tuning"],
)
def test_choices_are_repeated_on_the_null_sets(method):
    rng = np.random.default_rng(9)
    area = Cells(np.arange(400), rng.normal(size=(400, 6)), rng.uniform(0, 9, (400, 2)))
    study = Study(area, method)
    (point,) = core.null_points(study, {"area": Pool(area)}, [16], replicates=399)
    aucs = fit(study, random_sets(rng, area, 400, 16), precise=True).auc()
    assert 0.015 < np.mean(aucs > point.critical) < 0.1
    assert aucs.mean() == pytest.approx(point.sets.deciding.mean(), abs=0.015)


def test_the_corrected_gain_finds_niches_and_not_collecting():
    rng, area = np.random.default_rng(10), island_area()
    visited = draw(rng, area, 500, np.exp(area.values[:, 0] / 2.0).astype(float))
    effort = 1 + rng.poisson(np.exp((visited.values[:, 3] - 45.0) / 8))
    pools = core.collection_pools(visited, effort)
    study = Study(pools["effort"].background(10_000, 1), correction="effort")
    wet = np.exp(visited.values[:, 2] / visited.values[:, 2].std(dtype=float))

    def rate(weights, count):
        species = {number: draw(rng, visited, 20, weights) for number in range(count)}
        results = core.null_model_test(study, species, {"effort": pools["effort"]})
        return np.mean([result.significant for result in results])

    assert 0.01 <= rate(1.0 * effort, 200) <= 0.1
    assert rate(effort * wet, 30) > 0.8


def test_a_model_no_better_than_a_coin_is_never_significant():
    nulls = {"area": Measured(np.linspace(0.2, 0.4, 99)[:, None], np.ones(99, bool))}
    pools = {"area": Pool(random_area(0)[1])}
    poor, good = (
        judge(SpeciesResult("a", 20, "ok", observed={"auc": auc}), nulls, pools, 0.05)
        for auc in (0.45, 0.51)
    )
    assert (poor.significant, poor.p_value, poor.nulls["area"].critical) == (False, 0.5, 0.5)
    assert good.significant
