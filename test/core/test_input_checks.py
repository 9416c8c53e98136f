"""The public core refuses input that would give a wrong answer."""

import numpy as np
import pytest
from generated import random_area
from nichecheck import core

_, AREA = random_area(0)
SPECIES = AREA.take(np.arange(0, 900, 60))
HOLED = np.where(np.arange(4) == 0, np.nan, AREA.values)
TRAINING = core.training_from(AREA.values.T)


def fitted():
    return core.fit_distribution(core.Study(AREA), SPECIES, core.Protocol())


FAULTS = {
    "unsorted ids": (lambda: AREA.take(np.array([5, 2, 9])), "must ascend"),
    "a cell twice": (lambda: AREA.take(np.array([2, 2, 9])), "each cell once"),
    "too few rows": (lambda: core.Cells(AREA.ids, AREA.values[:9]), "a row for each cell"),
    "NaN in cells": (lambda: core.Cells(AREA.ids, HOLED), "missing"),
    "no weight": (lambda: core.Pool(AREA, np.zeros(900)), "above 0"),
    "negative weight": (lambda: core.Pool(AREA, np.arange(900) - 1), "negative"),
    "too few weights": (lambda: core.Pool(AREA, np.ones(9)), "9 weights"),
    "weightless background": (
        lambda: core.Study(core.Cells(AREA.ids, AREA.values, weights=np.zeros(900))),
        "above 0",
    ),
    "repeated names": (lambda: core.Background(AREA, names=list("abca")), "a name each"),
    "output form": (lambda: core.Protocol(form="cumulative"), "cloglog, logistic, raw"),
    "no runs": (lambda: core.Protocol(runs=0), "at least one run"),
    "other predictors": (
        lambda: core.null_model_test(
            core.Study(AREA),
            {"a": core.Cells(SPECIES.ids, SPECIES.values[:, :3])},
            {"area": core.Pool(AREA)},
        ),
        "3 predictors",
    ),
    "unknown null": (
        lambda: core.null_points(core.Study(AREA), {"all": core.Pool(AREA)}, [5]),
        "Choose from",
    ),
    "NaN to predict": (lambda: fitted().predict(AREA.values * np.nan), "missing"),
    "turned values to predict": (lambda: fitted().predict(AREA.values.T), "a row for each cell"),
    "NaN in training": (lambda: core.training_from(HOLED.T), "missing"),
    "NaN to score": (lambda: core.Mess(TRAINING, "abcd").score(HOLED.T), "missing"),
    "turned values to score": (lambda: core.ExDet(TRAINING).score(AREA.values), "a row for each"),
    "direction": (lambda: core.Purv(TRAINING, "abcd", direction="up"), "both, listed"),
    "too few names": (lambda: core.Purv(TRAINING, "abc"), "3 names"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_is_refused_with_its_cause(fault):
    call, cause = FAULTS[fault]
    with pytest.raises(core.NicheCheckError, match=cause):
        call()


def test_cells_of_weight_0_are_not_in_a_pool():
    pool = core.Pool(AREA, AREA.ids % 100 == 0)
    drawn = pool.cells.ids[pool.draw(np.random.default_rng(0), 50, 4)]
    assert pool.size == 9
    assert set(drawn.ravel()) == set(range(0, 900, 100))
