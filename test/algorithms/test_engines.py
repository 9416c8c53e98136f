"""The optional libraries, for real: elapid and scikit-learn."""

import os
import subprocess
import sys

import numpy as np
import pytest
import slow
from support import (
    at_records,
    centres,
    climate,
    read,
    refusal,
    rows,
    run,
    write,
    write_records,
)

LIBRARIES = {
    "elapid": "elapid",
    "logistic": "sklearn",
    "randomforest": "sklearn",
    "boosting": "sklearn",
    "ensemble": "sklearn",
}


@pytest.fixture
def small(small):
    return small | {"SPECIES": "Aus bus"}


@pytest.mark.parametrize("engine", LIBRARIES)
def test_each_engine_finds_a_niche_and_maps_it_without_a_process(small, engine, monkeypatch):
    pytest.importorskip(LIBRARIES[engine])
    warm = np.argwhere(climate().sum(axis=0) > np.quantile(climate().sum(axis=0), 0.85))[::10]
    small |= {
        "OCCURRENCES": write_records("warm.csv", [("Aus bus", *xy) for xy in centres(warm)]),
        "ENGINE": engine,
        "CATEGORICAL": [write("soil.tif", np.uint8(climate(5)[0] > 4))],
        "BACKGROUND": 200,
    }
    monkeypatch.setattr(
        subprocess.Popen, "__init__", lambda *_, **__: pytest.fail("a process was started")
    )
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("a process was started"))
    (row,) = rows(run("nullmodeltest", **small, STATISTIC="withheld", REPLICATES=19)["OUTPUT"])
    assert (row["significant"], row["failed_fits"]) == (1, 0)
    suitability = read(run("maxentmap", **small, REPORT="r.html")["OUTPUT"])
    assert slow.auc(suitability[:, :20].ravel(), suitability[:, 30:].ravel()) > 0.8


def test_the_elapid_engine_is_elapids_own_model(small):
    elapid = pytest.importorskip("elapid")
    background = climate().reshape(3, -1).T.astype(float)
    presences = at_records(climate(), "Aus bus").T.astype(float)
    model = elapid.MaxentModel(
        feature_types=["linear", "quadratic"],
        beta_multiplier=1,
        transform="raw",
        use_sklearn=True,
        random_state=1,
    )
    model.fit(np.vstack([presences, background]), np.arange(1216) < 16)
    expected = slow.auc(model.predict(background).ravel(), model.predict(presences).ravel())
    small |= {"ENGINE": "elapid", "FEATURES": "lq", "CELL_WEIGHTS": "equal"}
    first, second = (run("maxentmap", **small)["AUC"] for _ in range(2))
    assert first == second == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("engine", ["randomforest", "ensemble"])
@pytest.mark.parametrize("statistic", ["auto", "training", "gain"])
def test_tree_engines_need_the_withheld_statistic(small, engine, statistic):
    pytest.importorskip("sklearn")
    assert "'withheld'" in refusal("nullmodeltest", **small, ENGINE=engine, STATISTIC=statistic)


@pytest.mark.parametrize(
    ("module", "choice"),
    [
        ("elapid", {"ENGINE": "elapid"}),
        ("sklearn", {"ENGINE": "logistic"}),
        ("sklearn", {"ENGINE": "ensemble"}),
        ("distributed", {"SCHEDULER": "tcp://127.0.0.1:1"}),
    ],
)
def test_a_missing_library_gives_one_message(small, monkeypatch, module, choice):
    monkeypatch.setitem(sys.modules, module, None)
    assert "pip install" in refusal("nullmodeltest", **small, **choice)
