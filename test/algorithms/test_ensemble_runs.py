"""ENGINE=ensemble through the algorithms, with the options that change its background."""

import numpy as np
import pytest
import slow
from support import centres, climate, read, refusal, rows, run, write, write_layers, write_records

pytest.importorskip("sklearn")


@pytest.fixture
def small(small):
    return small | {"SPECIES": "Aus bus", "ENGINE": "ensemble", "BACKGROUND": 300}


def collected():
    """Ten species in 200 cells."""
    cells = np.transpose(np.divmod(np.random.default_rng(3).choice(1200, 200, False), 40))
    return [(f"Dus {'abcdefghij'[i % 10]}us", *xy) for i, xy in enumerate(centres(cells))]


def east_above_west(suitability):
    return slow.auc(suitability[:, :20].ravel(), suitability[:, 30:].ravel())


def test_a_corrected_map_is_the_same_for_any_order_of_rows_and_layers(small):
    small |= {"CATEGORICAL": [write("soil.tif", np.uint8(climate(5)[0] > 4))]}
    records = [
        (row["species"], row["longitude"], row["latitude"]) for row in rows(small["OCCURRENCES"])
    ]
    first, second = (
        read(
            run(
                "maxentmap",
                **small
                | {
                    "PREDICTORS": small["PREDICTORS"][::step],
                    "OCCURRENCES": write_records("found.csv", records[::step]),
                    "COLLECTIONS": write_records("group.csv", collected()[::step]),
                },
            )["OUTPUT"]
        )
        for step in (1, -1)
    )
    assert first == pytest.approx(second, abs=1e-6)
    assert east_above_west(first) > 0.8


def test_runs_are_projected_and_described_with_an_effort_raster_and_a_buffer(small):
    effort = np.float32(np.random.default_rng(0).uniform(0.1, 3, (30, 40)))
    small |= {"COLLECTION_RASTER": write("effort.tif", effort), "BUFFER_KM": 150}
    small |= {"RUNS": 2, "TEST_PERCENT": 25}
    mirrored = write_layers("later", climate()[:, :, ::-1])
    today = run("maxentmap", **small, SD="sd.tif", JACKKNIFE="jackknife.csv", REPORT="r.html")
    later = run("maxentmap", **small, PROJECTION=mirrored)
    assert read(later["OUTPUT"])[:, ::-1] == pytest.approx(read(today["OUTPUT"]), abs=1e-6)
    assert east_above_west(read(today["OUTPUT"])) > 0.8
    assert read(today["SD"]).max() > 0
    assert len(rows(today["JACKKNIFE"])) == 3
    with open(today["REPORT"], encoding="utf-8") as report:
        assert "Geurts, P." in report.read()


def test_tuning_chooses_its_maxent_and_the_map_uses_that_choice(small):
    small |= {"TUNE": "auc", "TUNE_FEATURES": "l,lq", "TUNE_REGULARIZATION": "1,4"}
    small |= {"COLLECTIONS": write_records("group.csv", collected())}
    candidates = rows(run("tunemodels", **small, REPORT="r.html")["OUTPUT"])
    assert len({row["validation_auc"] for row in candidates}) > 1
    (chosen,) = (row for row in candidates if row["chosen"])
    assert run("maxentmap", **small)["AUC"] == pytest.approx(chosen["auc"], abs=1e-4)


@pytest.mark.parametrize("algorithm", ["maxentmap", "tunemodels", "nullmodeltest"])
def test_it_cannot_be_saved(small, algorithm):
    small |= {"STATISTIC": "withheld"} if algorithm == "nullmodeltest" else {}
    assert "Only the built-in Maxent" in refusal(algorithm, **small, SAVED_MODELS="m.json")


def test_a_cluster_gives_the_local_numbers(small):
    distributed = pytest.importorskip("distributed")
    small |= {"COLLECTIONS": write_records("group.csv", collected()), "BIAS_CORRECTION": "effort"}
    small |= {"STATISTIC": "withheld", "REPLICATES": 3, "ALPHA": 0.25}
    local = rows(run("nullmodeltest", **small, REPORT="r.html")["OUTPUT"])
    assert local[0]["significant"] == 1
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        assert (
            rows(run("nullmodeltest", **small, SCHEDULER=cluster.scheduler_address)["OUTPUT"])
            == local
        )
