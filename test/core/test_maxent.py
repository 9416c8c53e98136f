"""The engine against maxent.jar, and against the conditions that define its optimum."""

import numpy as np
import pytest
import slow
from generated import fit, measure, random_area
from nichecheck.core import Cells, Method, Pool, Protocol, Study, fit_distribution
from nichecheck.core.models.evaluation import training, withheld
from nichecheck.core.models.maxent.features import Features
from nichecheck.core.models.maxent.intervals import BLOCK, highest_peaks
from nichecheck.core.models.maxent.iterate import Iterate
from nichecheck.core.models.maxent.quadratic_step import minimise_quadratic_model
from nichecheck.core.sampling.folds import assign_folds


def assert_optimal(letters, count, multiplier, precise):
    """Check a niche's fit on plainly built features, and give its study, set and plain AUC."""
    rng, area = random_area(count)
    chance = np.exp(-((area.values[:, 0] - 18) ** 2) / 60.0) * (1 + 3 * (area.values[:, 3] == 1))
    chosen = np.sort(rng.choice(len(area), count, False, chance / chance.sum()))
    study = Study(area, Method("maxent", letters, multiplier), {3: np.arange(4)})
    fits = fit(study, area.take(chosen[None]), precise).fits

    features, penalties = slow.maxent_features(
        area.values.astype(float), chosen, letters, multiplier, [3]
    )
    scores = fits.background[0].astype(float)
    mass = np.exp(scores) / np.exp(scores).sum()
    assert fits.converged.all()
    assert (np.abs(features @ mass - features[:, chosen].mean(axis=1)) <= 1.02 * penalties).all()
    # With the constraints met, no duality gap proves the optimum: the objective is the entropy.
    objective = np.log(np.exp(scores).sum()) - scores[chosen].mean() + fits.penalty[0]
    assert objective == pytest.approx(-mass @ np.log(mass), abs=0.01 * fits.penalty[0] + 1e-4)
    return study, area.take(chosen[None]), slow.auc(scores, scores[chosen])


@pytest.mark.parametrize("letters", ["l", "lq", "h", "lqh", "t", "lqp", "lqhpt"])
@pytest.mark.parametrize(("count", "multiplier"), [(6, 1), (25, 0.5), (120, 2)])
def test_optimality_conditions_hold_on_plainly_built_features(letters, count, multiplier):
    study, sets, auc = assert_optimal(letters, count, multiplier, precise=False)
    assert measure(training, study, sets)[0][0, 0] == pytest.approx(auc, abs=2e-4)


@pytest.mark.parametrize("letters", ["h", "lqh", "lqhpt"])
@pytest.mark.parametrize(("count", "multiplier"), [(30, 0.1), (120, 0.05)])
def test_a_species_reaches_the_optimum_under_a_weak_penalty(letters, count, multiplier):
    assert_optimal(letters, count, multiplier, precise=True)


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


def test_presences_whose_values_the_background_has_are_not_added():
    _, area = random_area(1)
    inside = area.take(np.sort(np.argsort(area.values[:, 0], kind="stable")[-40:]))
    twins = Cells(inside.ids + len(area), inside.values)
    study = Study(area)
    own, other = (fit_distribution(study, cells, Protocol()) for cells in (inside, twins))
    for figure in ("auc", "gain", "entropy"):
        assert other.summary[figure] == pytest.approx(own.summary[figure], abs=1e-6)
    assert other.importance == pytest.approx(own.importance)


@pytest.mark.parametrize("seed", range(4))
def test_sums_scores_and_penalties_equal_those_of_the_whole_feature_matrix(seed):
    rng = np.random.default_rng(seed)
    # Many values, few values and only two. Some presences lie beyond the background's range.
    values = np.stack([rng.lognormal(size=700), rng.poisson(9, 700), rng.integers(2, size=700)], 1)
    # As in real layers, the highest values may differ only by rounding.
    values[:3, 1] = (values[:, 1].max() + 1) * (1 + 3e-7 * np.arange(3) * (seed % 2))
    cells = values[rng.integers(700, size=(3, 20))] * rng.uniform(0.7, 1.6, (3, 20, 3)) - 0.1
    cells[:, 0, 1] = 40
    features = Features(values.astype(np.float32), {}, "lqhpt")
    basis, added = features.basis, features.terms.columns(cells.astype(np.float32))
    matrix = basis.evaluate(features.columns[basis.column]).astype(float)
    at_added = np.array([basis.evaluate(own[basis.column]) for own in added], float)

    mass, added_mass = rng.random((3, 700), np.float32), rng.random((3, 20), np.float32)
    plain = matrix @ mass.T + np.einsum("sfc,sc->fs", at_added, added_mass)
    means, penalties = features.means_and_penalties(
        added, features.ranges.over(np.ones((1, 700)), added)
    )
    used = np.isfinite(penalties)
    sums = features.weighted_sums(mass, features.locate(added), added_mass)
    assert sums[used] == pytest.approx(plain[used], rel=1e-5, abs=1e-4)
    assert means[used] == pytest.approx(at_added.mean(axis=2).T[used], rel=1e-5, abs=1e-6)

    hinges = used & ((basis.floor == 0) ^ (basis.ceiling == 0))[:, None] & ~basis.step[:, None]
    span = np.maximum(np.abs(at_added).max(axis=2), np.abs(matrix).max(axis=1)).T
    deviation = np.clip(at_added.std(axis=2, ddof=1).T, span / 20**0.5, span / 2)
    assert hinges.sum() > 2000
    assert penalties[hinges] == pytest.approx(0.5 * deviation[hinges] / 20**0.5, rel=1e-3)

    chosen = np.array([rng.choice(np.flatnonzero(own), 200, False) for own in used.T])
    weights = rng.normal(size=chosen.shape)
    scores = np.einsum("sf,sfc->sc", weights, matrix[chosen])
    assert features.scores(chosen, weights) == pytest.approx(scores, abs=1e-4)


def test_the_quadratic_step_equals_non_negative_least_squares():
    from scipy.optimize import nnls

    rng = np.random.default_rng(0)
    rows = rng.normal(size=(80, 60, 30)) + 3 * rng.normal(size=(80, 60, 1))
    rows *= rng.lognormal(0, 2, (80, 1, 30))
    wanted, signs = rng.normal(size=(80, 60)), rng.choice([-1.0, 1.0], (80, 30))
    signs[np.arange(30) >= rng.integers(31, size=(80, 1))] = 0
    slope = -np.einsum("scf,sc->sf", rows, wanted)
    goal = minimise_quadratic_model(
        rows.swapaxes(1, 2) @ rows, slope, np.zeros((80, 30)), signs, ridge=0
    )
    plain = [sign * nnls(own * sign, to)[0] for own, to, sign in zip(rows, wanted, signs)]
    assert goal == pytest.approx(np.array(plain), abs=1e-7)


@pytest.mark.parametrize("classes", [None, {0: (0, 1)}])
@pytest.mark.parametrize("count", [6, 25, 100])
def test_a_species_confined_to_one_value_of_a_predictor_is_found(classes, count):
    rng = np.random.default_rng(0)
    values = np.column_stack([np.arange(3000) % 2, rng.normal(size=(3000, 3))])
    area = Cells(np.arange(3000), values.astype(np.float32))
    sets = area.take(np.sort([2 * rng.choice(1500, count, False) for _ in range(20)]))
    aucs, converged = measure(training, Study(area, classes=classes), sets)
    assert converged.all()
    # Ruling out half of the area is alone worth 0.75.
    assert aucs.min() > 0.749


@pytest.mark.parametrize("seed", range(40))
def test_fits_converge_on_awkward_predictors(seed):
    rng = np.random.default_rng(seed)
    smooth = rng.normal(size=(800, 5)) @ rng.normal(size=(5, 5))
    forms = (np.round, np.exp, np.sign, lambda x: x + 300, lambda x: x.clip(0.5))
    values = np.transpose([forms[rng.integers(5)](column) for column in smooth.T])
    area = Cells(np.arange(800), values.astype(np.float32))
    pool = Pool(area, np.exp(rng.choice([0, 3]) * smooth[:, 0].clip(-2, 2)))
    sets = area.take(pool.draw(rng, 6, int(rng.choice([3, 9, 16, 60]))))
    method = Method(features=rng.choice(["auto", "h", "lqp", "lqhpt"]))
    assert fit(Study(area.take(np.arange(500)), method), sets).fits.converged.all()


def test_a_value_that_most_of_a_large_background_shares_is_summed_precisely():
    values = np.float32(np.arange(100_000) % 10 == 0)[:, None]
    features = Features(values, {}, "lh")
    mass, nobody = np.full((1, 100_000), 0.7, np.float32), np.zeros((1, 1, 0), np.float32)
    sums = features.weighted_sums(mass, features.locate(nobody), nobody[0])
    assert sums[0, 0] / mass.sum() == pytest.approx(features.columns[0].mean(), abs=2e-6)


def test_a_weak_penalty_converges():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(1500, 1)) + 0.2 * rng.normal(size=(1500, 6))).astype(np.float32)
    area = Cells(np.arange(1500), values)
    sets = area.take(np.sort([rng.choice(1500, 40, False) for _ in range(3)]))
    assert fit(Study(area, Method(regularization=0.03)), sets).fits.converged.all()


@pytest.mark.parametrize("seed", range(20))
def test_the_candidates_hold_the_worst_violator_and_no_feature_twice(seed):
    rng = np.random.default_rng(seed)
    blocks, groups, sets, count = rng.integers(1, 7, 4)
    # Few levels give ties, and whole blocks of zeros as padded knots do.
    table = rng.integers(0, 40, (blocks, BLOCK, groups, sets)) * 1.0
    table = (table * (rng.random((blocks, 1, groups, sets)) < 0.6)).reshape(-1, sets)
    for ratios, rows in zip(table.T, highest_peaks(table, groups, count).T):
        assert len(set(rows)) == len(rows) == min(count, blocks) * groups
        for group in range(groups):
            assert ratios[rows[rows % groups == group]].max() == ratios[group::groups].max()


def test_a_density_that_has_rounded_away_is_not_a_lower_loss():
    scores, none = np.array([[0, -1], [-500, -600]], np.float32), np.zeros((2, 0), np.float32)
    loss = Iterate.of(scores, none, np.zeros(2, np.float32), np.zeros((1, 2)), none).loss
    assert loss[0] == pytest.approx(np.log(1 + np.exp(-1)))
    assert not loss[1] <= loss[0]


@pytest.mark.parametrize("count", [6, 12, 40])
def test_a_set_gets_the_same_auc_alone_and_in_a_batch(count):
    rng, area = random_area(2)
    study = Study(area.take(np.arange(0, len(area), 2)))
    sets = area.take(np.sort([rng.choice(len(area), count, False) for _ in range(40)]))
    together = measure(training, study, sets)[0]
    alone = [measure(training, study, sets.take(np.array([i])))[0][0] for i in range(40)]
    assert np.abs(together - alone).max() < 2e-4


@pytest.mark.parametrize(("letters", "count"), [("l", 5), ("lq", 14), ("lqhpt", 19)])
def test_the_withheld_statistic_equals_fitting_each_fold_alone(letters, count):
    rng, area = random_area(count)
    study = Study(area.take(np.arange(0, len(area), 2)), Method(features=letters), {3: range(4)})
    sets = area.take(np.sort([rng.choice(len(area), count, False) for _ in range(8)]))
    folds = assign_folds("auto", sets, area, 1).presences
    for number, ours in enumerate(measure(withheld, study, sets)[0]):
        aucs, omissions, backgrounds, presences = [], [], [], []
        for fold in folds[number] == np.arange(4)[:, None]:
            kept = sets.take((number, ~fold))
            fitted = fit(study, kept.take(np.newaxis))
            function = fitted.model(0)[0].function
            whole = study.background.cells.values
            cells = np.vstack([whole, kept.values[fitted.data.added[0] > 0]])
            background, trained, seen, unseen = (
                function.score(study.background.by_name(own)).astype(float)
                for own in (whole, cells, kept.values, sets.values[number, fold])
            )
            aucs.append(slow.auc(background, unseen))
            omissions.append(np.mean(unseen < np.sort(seen)[len(seen) // 10] - 1e-5))
            backgrounds.append(slow.cloglog(trained, background))
            presences.append(slow.cloglog(trained, unseen))
        boyce = slow.boyce(np.concatenate(backgrounds), np.concatenate(presences))
        assert ours == pytest.approx([np.mean(aucs), np.mean(omissions), boyce], abs=2e-3)


def test_prediction_repeats_the_training_scores_and_is_clamped():
    _, area = random_area(3)
    study = Study(area, Method(features="lqhpt"))
    fitted = fit(study, area.take(np.sort(np.argsort(area.values[:, 1])[-90::2])[None]))

    def score(values):
        return fitted.model(0)[0].function.score(study.background.by_name(values))

    assert np.ptp(score(area.values) - fitted.fits.background[0]) < 1e-4
    far = area.values * 3 - 30
    assert (score(far) == score(far.clip(area.values.min(axis=0), area.values.max(axis=0)))).all()
    assert np.ptp(score(far) - fitted.fits.score(far[None])[0]) < 1e-4
