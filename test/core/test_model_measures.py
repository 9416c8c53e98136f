"""The jackknife and the importances, against plain formulas."""

import numpy as np
import pytest
import slow
from generated import draw, random_area
from nichecheck import core
from nichecheck.core.models.refits import Refits
from nichecheck.core.models.responses import marginal_responses, with_alone
from scipy.special import logsumexp


def fitted(seed, cells):
    rng, area = random_area(seed, 400)
    species = draw(rng, area, cells, np.exp(area.values @ [0.2, -0.1, 0, 0.5]))
    study = core.Study(area, classes={3: np.arange(4.0)}, names=list("abcd"))
    return study, area, species, core.fit_distribution(study, species, core.Protocol())


def optimum(area, species, letters, columns):
    """The scores and the regularised gain of the exact model of some predictors."""
    classes = [columns.index(3)] if 3 in columns else []
    values = area.values[:, columns].astype(float)
    features, penalties = slow.maxent_features(values, species.ids, letters, 1, classes)
    coefficients = slow.maxent_optimum(features, penalties, species.ids)
    scores = coefficients @ features
    likelihood = scores[species.ids].mean() - logsumexp(scores)
    return scores, likelihood + np.log(len(area)) - abs(coefficients) @ penalties


@pytest.mark.parametrize(("seed", "cells"), [(0, 8), (1, 12), (2, 30)])
def test_the_jackknife_and_the_curves_alone_are_those_of_the_exact_optimum(seed, cells):
    study, area, species, distribution = fitted(seed, cells)
    refits, letters = Refits(study, species, distribution), distribution.settings.features
    jackknife = refits.jackknife()
    marginal = marginal_responses(study, species, distribution)
    for column, response in enumerate(with_alone(marginal, refits.alone(), "cloglog")):
        scores, only = optimum(area, species, letters, [column])
        _, without = optimum(area, species, letters, [i for i in range(4) if i != column])
        assert jackknife.gain_only[column] == pytest.approx(only, abs=1e-3)
        assert jackknife.gain_without[column] == pytest.approx(without, abs=1e-3)
        ours = np.interp(area.values[:, column], response.levels, response.alone[0])
        assert ours == pytest.approx(slow.cloglog(scores, scores), abs=0.02)


@pytest.mark.parametrize(("seed", "cells"), [(3, 6), (4, 12), (5, 30)])
def test_importance_is_near_the_mean_of_many_shuffles(seed, cells):
    _, area, species, distribution = fitted(seed, cells)
    rng, values = np.random.default_rng(0), np.vstack([species.values, area.values])

    def auc(shuffled=None):
        by_name = dict(zip("abcd", values.T))
        if shuffled:
            by_name[shuffled] = rng.permutation(by_name[shuffled])
        scores = distribution.models[0].function.score(by_name)
        return slow.auc(scores[cells:], scores[:cells])

    falls = np.array([auc() - np.mean([auc(name) for _ in range(300)]) for name in "abcd"]).clip(0)
    assert distribution.importance == pytest.approx(100 * falls / falls.sum(), abs=4)
