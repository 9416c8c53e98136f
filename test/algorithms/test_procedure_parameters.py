"""The procedure's parameters, through the algorithms that share them."""

import json
from pathlib import Path

import numpy as np
import pytest
import slow
from nichecheck.core import limits
from nichecheck.layers.grid import Grid, Window
from support import (
    at_records,
    by_species,
    centres,
    climate,
    read,
    refusal,
    rows,
    run,
    two_species,
    write,
    write_layers,
    write_records,
    write_text,
)

MERCATOR = 6378137


@pytest.fixture
def collected(small):
    """Collections that favour the east."""
    cells = np.random.default_rng(0).integers([0, 15], [30, 40], size=(500, 2))
    records = [(f"s{i % 7}", *xy) for i, xy in enumerate(centres(cells))]
    return small | {"COLLECTIONS": write_records("all.csv", records)}


def northern_grid(epsg):
    """A geotransform from about 75 to 10 north, and the latitudes of its rows' edges."""
    if epsg == 4326:
        return (0, 1, 0, 75, 0, -1), np.arange(75, 9, -1)
    edges = 13e6 - 180e3 * np.arange(66)
    return (0, 180e3, 0, 13e6, 0, -180e3), np.degrees(np.arctan(np.sinh(edges / MERCATOR)))


@pytest.mark.parametrize("epsg", [4326, 3857])
def test_species_that_are_even_on_the_ground_are_not_significant(epsg):
    rng, (transform, edges) = np.random.default_rng(0), northern_grid(epsg)
    values = np.float32(rng.normal(size=(2, 65, 40)) + np.arange(65)[:, None] / [[[4]], [[90]]])
    sines = rng.uniform(*np.sin(np.radians(edges[[-1, 0]])), 60 * 100)
    cells = np.c_[np.searchsorted(-edges, -np.degrees(np.arcsin(sines))) - 1, rng.choice(40, 6000)]
    records = [(f"s{i % 60}", *xy) for i, xy in enumerate(centres(cells, transform))]
    given = {
        "PREDICTORS": write_layers("now", values, transform, epsg),
        "OCCURRENCES": write_records("even.csv", records),
        "CRS": f"EPSG:{epsg}",
        "FEATURES": "l",
        "REPLICATES": 199,
    }
    assert run("nullmodeltest", **given)["SIGNIFICANT"] <= 8
    assert run("nullmodeltest", **given, CELL_WEIGHTS="equal")["SIGNIFICANT"] > 35
    given["COLLECTIONS"], given["COLLECTIONS_CRS"] = (
        write_records("all.csv", records[:300]),
        given["CRS"],
    )
    del given["OCCURRENCES"], given["CRS"]
    assert run("collectionbiastest", **given)["BIASED"] == 0
    assert run("collectionbiastest", **given, CELL_WEIGHTS="equal")["BIASED"] == 1


@pytest.mark.parametrize("window", [Window(2, 1, 40, 40), Window(25, 30, 40, 40)])
def test_a_cell_keeps_its_id_when_cropped_across_the_equator_and_greenwich(window):
    grid = Grid(-10, 10, 0.5, 0.5, 40, 40, "")
    point = np.array([[8.2, -7.7]])
    assert grid.locate(point) == grid.crop(window).locate(point)


@pytest.mark.parametrize("correction", ["collections", "effort"])
def test_a_corrected_model_is_ranked_against_the_collection_cells(collected, correction):
    collected |= {"SPECIES": "Aus bus", "BIAS_CORRECTION": correction}
    effort = np.zeros((9, 30, 40))
    for row in rows(collected["COLLECTIONS"]) + rows(collected["OCCURRENCES"]):
        number = {"Aus bus": 7, "Cus bus": 8}.get(row["species"]) or int(row["species"][1])
        at = int((50 - float(row["latitude"])) * 10), int((float(row["longitude"]) - 10) * 10)
        effort[number][at] = 1
    counts = effort.sum(axis=0).astype(int).clip(max=1 if correction == "collections" else 9)
    mapped = run("maxentmap", **collected, OUTPUT_FORMAT="raw", SUMMARY="memory:")
    raw = read(mapped["OUTPUT"])
    background = np.repeat(raw.ravel(), counts.ravel())
    assert background.sum() == pytest.approx(1, abs=1e-4)
    assert mapped["AUC"] == pytest.approx(
        slow.auc(background, at_records(raw, "Aus bus")), abs=1e-3
    )

    results = run("nullmodeltest", **collected, REPLICATES=99, NULL_VALUES="memory:")
    (row,), gains = rows(results["OUTPUT"]), [one["gain"] for one in rows(results["NULL_VALUES"])]
    assert (row["statistic"], row["decided_by"], row["auc"]) == ("gain", correction, mapped["AUC"])
    assert row["observed"] == rows(mapped["SUMMARY"])[0]["gain"]
    assert row["p_value"] == (1 + sum(gain >= row["observed"] for gain in gains)) / 100
    assert row[f"{correction}_critical"] == sorted(gains)[-5]


def test_effort_may_be_a_bias_file_or_a_background_file(small):
    effort = np.random.default_rng(0).integers(0, 4, (30, 40))
    for _, x, y in two_species():
        effort[int((50 - y) * 10), int((x - 10) * 10)] = 2
    repeated = np.repeat(np.argwhere(effort), effort[effort > 0], axis=0)
    background = write_records("bg.csv", [("background", *xy) for xy in centres(repeated)])
    maps = [
        read(run("maxentmap", **small, **given)["OUTPUT"])
        for given in (
            {"COLLECTION_RASTER": write("bias.tif", np.float32(effort))},
            {"COLLECTIONS": background},
            {},
        )
    ]
    assert maps[0] == pytest.approx(maps[1], abs=1e-5)
    assert abs(maps[0] - maps[2]).max() > 0.01


def test_settings_that_cannot_work_are_refused(small, collected):
    for algorithm, given, cause in (
        ("nullmodeltest", small | {"BIAS_CORRECTION": "effort"}, "needs COLLECTIONS"),
        ("nullmodeltest", collected | {"BIAS_CORRECTION": "auto", "NULLS": "area"}, "'area' null"),
        ("maxentmap", small | {"COLLECTIONS": small["OCCURRENCES"]}, "beyond the species' own"),
        ("tunemodels", small | {"TUNE_REGULARIZATION": "1,two"}, "Give numbers"),
        ("tunemodels", small | {"TUNE_REGULARIZATION": "0,1"}, "above 0"),
        ("tunemodels", small | {"TUNE_FEATURES": "l,x"}, "letters out of"),
        ("tunemodels", small | {"MIN_CELLS": 99}, "No species can be tuned"),
    ):
        assert cause in refusal(algorithm, **given)


@pytest.mark.parametrize(
    "settings",
    [
        {"TUNE": "auc", "FOLDS": "checkerboard"},
        {"TUNE": "aicc", "KEEP_PREDICTORS": 2, "BIAS_CORRECTION": "effort"},
        {"TUNE": "omission", "BUFFER_KM": 25, "FOLDS": "jackknife"},
    ],
)
def test_the_model_that_is_tested_is_tuned_mapped_and_saved(collected, settings):
    given = collected | {"BIAS_CORRECTION": "none", "SPECIES": "Aus bus"} | settings
    given |= {"TUNE_FEATURES": "l,lq", "TUNE_REGULARIZATION": "0.5,1"}
    (mapped,) = rows(
        run("maxentmap", **given, SUMMARY="memory:", SAVED_MODELS=Path("a.json"))["SUMMARY"]
    )
    tuned = rows(run("tunemodels", **given, SAVED_MODELS=Path("b.json"))["OUTPUT"])
    given |= {"REPLICATES": 19, "NULLS": ["effort", "spatial"]}
    (tested,) = rows(run("nullmodeltest", **given, SAVED_MODELS=Path("c.json"))["OUTPUT"])
    (chosen,) = [row for row in tuned if row["chosen"]]
    for column in ("features", "regularization", "predictors"):
        assert mapped[column] == tested[column] == chosen[column]
    assert mapped["auc"] == tested["auc"] == pytest.approx(chosen["auc"], abs=1e-3)
    assert mapped["predictors"].count(";") == settings.get("KEEP_PREDICTORS", 3) - 1
    first, second, third = (
        json.loads(Path(f"{name}.json").read_text())["species"][0] for name in "abc"
    )
    assert first["runs"] == second["runs"] == third["runs"]
    assert third["p_value"] == tested["p_value"]


def test_a_test_without_any_model_to_save_still_gives_its_verdicts(small):
    given = {"REGULARIZATION": 99, "REPLICATES": 19, "LAMBDAS": Path("jar")}
    results = run("nullmodeltest", **small, **given, SAVED_MODELS=Path("none.json"))
    assert (results["TESTED"], results["SIGNIFICANT"]) == (2, 0)
    assert "none is saved" in results["log"]
    given = {"PREDICTORS": small["PREDICTORS"], "SAVED_MODELS": Path("none.json")}
    assert "holds no model" in refusal("projectmodels", **given)


def test_withheld_names_the_features_of_its_folds_and_tunes_within_them(small):
    small |= {"STATISTIC": "withheld", "REPLICATES": 19, "SPECIES": "Aus bus"}
    (plain,) = rows(run("nullmodeltest", **small)["OUTPUT"])
    assert (plain["cells"], plain["features"], plain["model_features"]) == (16, "lq", "lqh")
    (tuned,) = rows(run("nullmodeltest", **small, TUNE="auc", KEEP_PREDICTORS=2)["OUTPUT"])
    del small["STATISTIC"], small["REPLICATES"]
    chosen = rows(run("tunemodels", **small, TUNE="auc", KEEP_PREDICTORS=2)["OUTPUT"])
    assert 0.5 < tuned["auc"] < max(row["validation_auc"] for row in chosen)


def test_the_tuning_tables_agree_with_each_other(small):
    outputs = {"FOLD_RESULTS": "memory:", "POINTS": "memory:", "REPORT": "r.html"}
    results = run("tunemodels", **small, **outputs, MIN_CELLS=13)
    *candidates, left_out = rows(results["OUTPUT"])
    assert (len(candidates), results["TUNED"], left_out["status"][:7]) == (20, 1, "too few")
    assert min(row["delta_aicc"] for row in candidates if row["aicc"]) == 0
    by_fold = rows(results["FOLD_RESULTS"])
    for row, start in zip(candidates, range(0, 80, 4)):
        aucs = [fold["validation_auc"] for fold in by_fold[start : start + 4]]
        expected = np.mean(aucs), np.std(aucs, ddof=1)
        assert (row["validation_auc"], row["validation_auc_sd"]) == pytest.approx(expected)
    folds = [row["fold"] for row in rows(results["POINTS"])]
    assert (sorted(folds[:16]), set(folds[16:])) == (sorted([1, 2, 3, 4] * 4), {None})


def test_a_vast_area_is_read_again_for_each_buffer_and_cannot_be_tested(small, monkeypatch):
    small |= {"BUFFER_KM": 20, "SPECIES": "Aus bus"}
    expected = run("maxentmap", **small)["AUC"]
    monkeypatch.setattr(limits, "POOL_CELLS", 600)
    monkeypatch.setattr(limits, "BUFFERED_POOL", limits.Limit(600, "cells", "Narrow it."))
    assert run("maxentmap", **small)["AUC"] == pytest.approx(expected, abs=2e-3)
    assert "Narrow it" in refusal("nullmodeltest", **small)


def test_a_jars_models_are_judged_only_on_their_own_background(collected):
    del collected["OCCURRENCES"]
    header = "Species,#Training samples,Training AUC,#Background points\n"
    given = collected | {"SIZES": "10", "REPLICATES": 19, "VERDICTS": "memory:"}
    even, biased = (
        write_text(f"{points}.csv", f"{header}a,12,0.99,{points}\n")
        for points in (climate()[0].size, 480)
    )
    assert run("nullauccurve", **given, MODELS=even)["SIGNIFICANT"] == 1
    assert "give it as COLLECTIONS" in refusal("nullauccurve", **given, MODELS=biased)
    verdicts = run("nullauccurve", **given, MODELS=biased, BIAS_CORRECTION="effort")["VERDICTS"]
    assert by_species(verdicts)["a"]["decided_by"] == "effort"
