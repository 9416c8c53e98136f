"""The example island, against the answers of maxent.jar that `make jar-answers` wrote."""

import csv
from functools import cache

import pytest
from generated import island_cases
from harness import CHECKOUT
from nichecheck.core import Background, Method, Protocol, Study, fit_distribution

ANSWERS = list(csv.DictReader((CHECKOUT / "test/data/jar_island.csv").read_text().splitlines()))


@cache
def prepared():
    species, backgrounds = island_cases()
    return species, {name: Background(cells) for name, cells in backgrounds.items()}


@pytest.mark.parametrize("jar", ANSWERS, ids=lambda row: "-".join([*row.values()][:4]))
def test_a_fit_agrees_with_the_jar(jar):
    species, backgrounds = prepared()
    method = Method(features=jar["features"], regularization=float(jar["regularization"]))
    study, cells = Study(backgrounds[jar["background"]], method), species[jar["species"]]
    ours = fit_distribution(study, cells, Protocol(importance=False)).summary
    assert len(cells) == int(jar["cells"])
    # A weak model is nearly flat, so the least change reorders its cells.
    is_weak = float(jar["gain"]) < 0.2
    tolerances = {"gain": 0.001, "entropy": 0.01, "min_presence": 0.005, "p10_presence": 0.01}
    tolerances["auc"] = 0.01 if is_weak else 0.001
    tolerances["max_sss"] = tolerances["max_sss_area"] = 0.06 if is_weak else 0.01
    for name, tolerance in tolerances.items():
        assert ours[name] == pytest.approx(float(jar[name]), abs=tolerance), name
