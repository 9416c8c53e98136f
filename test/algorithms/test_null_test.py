"""The null-model AUC test, by its public id."""

from pathlib import Path

import numpy as np
import pytest
from support import (
    by_species,
    centres,
    refusal,
    rows,
    run,
    two_species,
    write,
    write_records,
)


@pytest.fixture
def small(small):
    return small | {"REPLICATES": 39}


def test_collections_unmask_the_species_without_a_niche(island, example):
    results = run(
        "nullmodeltest",
        **example,
        CATEGORICAL=[island / "soil.tif"],
        COLLECTIONS=island / "collections.csv",
        REPLICATES=99,
        REPORT="report.html",
    )
    found = by_species(results["OUTPUT"])
    for name, row in by_species(island / "truth.csv").items():
        assert found[name]["significant"] == {"niche": 1, "no niche": 0}.get(
            row["truth"].split(":")[0]
        )
    assert found["Exemplum viarum"]["area_p"] <= 0.05
    assert "too few cells" in found["Exemplum rarum"]["status"]
    assert (results["TESTED"], results["SIGNIFICANT"]) == (6, 3)
    report = Path("report.html").read_text(encoding="utf-8")
    assert "3 of the 6 species" in report
    assert report.count("data:image/png") == 8
    assert "The random seed was 1" in report


def test_the_table_follows_from_the_null_values(small):
    results = run("nullmodeltest", **small, NULL_VALUES="memory:", NULLS="", SPECIES="cus  BUS")
    (row,) = rows(results["OUTPUT"])
    nulls = np.sort([own["auc"] for own in rows(results["NULL_VALUES"])])
    assert len(nulls) == 39
    assert results["P_VALUE"] == row["p_value"] == (1 + (nulls >= row["auc"]).sum()) / 40
    assert row["area_critical"] == nulls[37]
    assert row["area_ses"] == pytest.approx((results["AUC"] - nulls.mean()) / nulls.std(ddof=1))
    assert (row["records"], row["cells"], row["features"]) == (12, 12, "lq")


@pytest.mark.parametrize("statistic", ["training", "withheld"])
def test_numbers_depend_on_neither_threads_nor_order_nor_selection(small, statistic):
    collected = [
        (f"s{i % 7}", *xy)
        for i, xy in enumerate(centres(np.random.default_rng(1).integers(30, size=(400, 2))))
    ]
    small |= {
        "BACKGROUND": 500,
        "NULLS": ["area", "collections", "effort", "spatial"],
        "STATISTIC": statistic,
        "REPLICATES": 19,
    }
    first = rows(
        run("nullmodeltest", **small, COLLECTIONS=write_records("all.csv", collected), THREADS=1)[
            "OUTPUT"
        ]
    )
    small |= {
        "PREDICTORS": small["PREDICTORS"][::-1],
        "OCCURRENCES": write_records("reversed.csv", two_species()[::-1]),
        "COLLECTIONS": write_records("all reversed.csv", collected[::-1]),
    }
    assert rows(run("nullmodeltest", **small, THREADS=3)["OUTPUT"]) == first
    (alone,) = rows(run("nullmodeltest", **small, SPECIES="Cus bus")["OUTPUT"])
    assert alone | {"q_value": None} == first[1] | {"q_value": None}
    assert rows(run("nullmodeltest", **small, SEED=2)["OUTPUT"]) != first


def test_the_verdict_never_falls_back_to_an_easier_null(small):
    found = by_species(run("nullmodeltest", **small, COLLECTIONS=small["OCCURRENCES"])["OUTPUT"])
    assert "more than half" in found["Aus bus"]["status"]
    assert found["Aus bus"]["area_p"] == 1 / 40
    assert found["Aus bus"]["significant"] is None
    assert found["Cus bus"]["decided_by"] == "effort"


def test_a_raster_of_effort_gives_what_its_collections_give(island, example):
    run(
        "collectionbiastest",
        PREDICTORS=example["PREDICTORS"],
        COLLECTIONS=island / "collections.csv",
        REPLICATES=19,
        EFFORT="effort.tif",
    )
    tables = [
        rows(run("nullmodeltest", **example, REPLICATES=19, **pool)["OUTPUT"])
        for pool in (
            {"COLLECTIONS": island / "collections.csv"},
            {"COLLECTION_RASTER": Path("effort.tif")},
        )
    ]
    assert tables[0] == tables[1]


def test_the_pool_includes_occurrences_that_the_raster_lacks(small):
    effort = np.zeros((30, 40), np.float32)
    effort[:, 0] = 2
    inside = sum(x < 10.1 for _, x, _ in two_species())
    log = run("nullmodeltest", **small, COLLECTION_RASTER=write("effort.tif", effort))["log"]
    assert (
        f"There are {30 + len({own[1:] for own in two_species()}) - inside} collection cells" in log
    )


def test_withheld_and_spatial_add_columns_and_figures(small):
    results = run(
        "nullmodeltest",
        **small,
        STATISTIC="withheld",
        NULLS=["spatial", "area"],
        NULL_VALUES="memory:",
        REPORT="report.html",
    )
    row = by_species(results["OUTPUT"])["Aus bus"]
    assert row["decided_by"] == "spatial"
    own = [null for null in rows(results["NULL_VALUES"]) if null["species"] == "Aus bus"]
    assert (
        row["spatial_omission_p"]
        == (1 + sum(null["omission"] <= row["omission"] + 1e-9 for null in own)) / 40
    )
    assert row["spatial_boyce_p"] == (1 + sum(null["boyce"] >= row["boyce"] for null in own)) / 40
    assert "keeps the clustering" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"REPLICATES": 18}, "at least 19"),
        ({"REPLICATES": 100_000}, "the limit is 99,999"),
        ({"BACKGROUND": 10**6}, "the limit is 200,000"),
        ({"NULLS": ["effort"]}, "needs COLLECTIONS"),
        ({"FEATURES": "lx"}, "letters out of"),
        ({"REGULARIZATION": 0}, "above 0"),
        ({"SPECIES": "Dus"}, "Its 2 species are 'Aus bus', 'Cus bus'"),
        ({"SPECIES_FIELD": "name"}, "no column 'name'"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(small, change, cause):
    assert cause in refusal("nullmodeltest", **small | change)
