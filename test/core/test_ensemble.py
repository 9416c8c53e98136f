"""The ensemble, against its members fitted by hand."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from generated import draw, fit, random_area
from nichecheck.core import Cells, Method, Protocol, Study, fit_distribution
from nichecheck.core.models.libraries import LIBRARY_ENGINES

forests = pytest.importorskip("sklearn.ensemble")

ENSEMBLE = Method("ensemble")
CLASSES = {3: np.arange(4.0)}


@pytest.fixture
def case():
    """The area, a background of half of it with uneven effort, and a species of warm cells."""
    rng, area = random_area(0)
    background = replace(draw(rng, area, 450), weights=rng.integers(1, 5, 450))
    return area, background, draw(rng, area, 24, area.values[:, 0].astype(float) ** 4)


def raw_map(study, species, values):
    protocol = Protocol(form="raw", importance=False)
    return fit_distribution(study, species, protocol).predict(values)[0].astype(float)


def test_the_map_is_the_mean_of_maxent_and_two_of_scikit_learns_forests(case):
    """The random splits differ from ours, so the two agree as closely as 100 trees allow."""
    area, background, _ = case
    species = background.take(np.sort(np.argsort(background.values[:, 0])[-72::3]))
    total = background.weights.sum()
    odds = raw_map(Study(background), species, area.values) * total
    members = [odds / (1 + odds)]
    for limit in ({"min_weight_fraction_leaf": 0.01}, {"max_depth": 8}):
        forest = forests.ExtraTreesClassifier(300, random_state=0, **limit).fit(
            np.vstack([species.values, background.values]),
            np.arange(24 + 450) < 24,
            np.concatenate([np.ones(24), background.weights * (24 / total)]),
        )
        members.append(forest.predict_proba(area.values)[:, 1])
    study = Study(background, ENSEMBLE)
    (model,) = fit_distribution(study, species, Protocol(importance=False)).models
    ours = 1 / (1 + np.exp(-model.function.score(study.background.by_name(area.values))))
    gap = abs(ours - np.mean(members, axis=0)).mean()
    assert gap < 0.01
    for left_out in range(3):
        assert abs(ours - np.delete(members, left_out, axis=0).mean(axis=0)).mean() > 1.5 * gap


def test_the_model_that_is_tested_is_the_one_that_is_mapped(case):
    area, background, species = case
    study = Study(background, ENSEMBLE, CLASSES)
    for part in ENSEMBLE.splits(study.training_of(species)):
        fits = ENSEMBLE.fit(part.training).fits
        for values, tested in (
            (background.values, fits.whole_background()),
            (part.training.sets.values[0], fits.presences),
            (area.values, fits.score(area.values[None])),
        ):
            mapped = fits.function(0).score(study.background.by_name(values))
            assert mapped == pytest.approx(tested[0], abs=1e-4)


def test_a_withheld_block_plays_no_part_in_its_model(case):
    area, background, species = case
    part = ENSEMBLE.splits(Study(background, ENSEMBLE).training_of(species))[0]
    kept = part.training.weights[0] > 0
    assert 0 < kept.sum() < len(background)
    columns = part.training.background.columns
    without = Study(background.take(np.flatnonzero(kept)), ENSEMBLE)
    without.background.columns = columns
    scores = [
        fitted.fits.score(area.values[None])[0]
        for fitted in (ENSEMBLE.fit(part.training), fit(without, part.training.sets, precise=True))
    ]
    assert 1 / (1 + np.exp(scores[0])) == pytest.approx(1 / (1 + np.exp(scores[1])), abs=0.01)


def test_the_seed_matters_and_the_order_of_the_layers_does_not(case):
    area, background, species = case
    first = raw_map(Study(background, ENSEMBLE, CLASSES), species, area.values)

    def turned(cells: Cells) -> Cells:
        return replace(cells, values=cells.values[:, ::-1])

    study = Study(turned(background), ENSEMBLE, {0: CLASSES[3]})
    assert raw_map(study, turned(species), turned(area).values) == pytest.approx(first, rel=1e-4)
    reseeded = Study(background, replace(ENSEMBLE, seed=2), CLASSES)
    assert raw_map(reseeded, species, area.values) != pytest.approx(first, rel=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", LIBRARY_ENGINES)
def test_every_library_engine_fits_without_a_warning(case, engine):
    if engine == "elapid":
        pytest.importorskip("elapid")
        # elapid itself uses options that scikit-learn 1.10 deprecates.
        warnings.filterwarnings("ignore", category=FutureWarning)
    area, background, species = case
    suitability = raw_map(Study(background, Method(engine), CLASSES), species, area.values)
    warm = area.values[:, 0] > np.median(area.values[:, 0])
    assert suitability[warm].mean() > 2 * suitability[~warm].mean()


def test_the_logistic_multiplier_scales_the_ridge_penalty(case):
    """At the optimum, the gradient of the weighted log-likelihood equals multiplier x beta."""
    _, background, _ = case
    species = background.take(np.sort(np.argsort(background.values[:, 0])[-240::10]))
    study = Study(background, Method("logistic", regularization=4))
    function = fit(study, species.take(np.newaxis)).fits.function(0)
    values = study.background.by_name(np.vstack([species.values, background.values]))
    weights = np.concatenate([np.ones(24), background.weights * 24 / background.weights.sum()])
    residuals = (np.arange(24 + 450) < 24) - 1 / (1 + np.exp(-function.score(values)))
    gradient = (weights * residuals) @ function.design.matrix(values)
    assert gradient == pytest.approx(4 * function.estimator.coef_[0], abs=0.02)
