"""The distribution map, and the two chains that include it."""

from pathlib import Path

import numpy as np
import pytest
import slow
from nichecheck.layers.output import rasters
from osgeo import gdal
from support import (
    PROJECTION_OUTPUTS,
    VALIDATION_OUTPUTS,
    at_records,
    by_species,
    centres,
    climate,
    read,
    refusal,
    rows,
    run,
    write,
    write_layers,
    write_records,
)


def test_the_summary_follows_from_the_map_of_the_tested_model(small, monkeypatch):
    monkeypatch.setattr(rasters, "CACHE_BYTES", 1)
    small["CELL_WEIGHTS"] = "equal"
    results = run(
        "maxentmap",
        **small,
        OUTPUT="map.tif",
        BINARY="binary.tif",
        THRESHOLD="p10_presence",
        SUMMARY="memory:",
        REPORT="r.html",
    )
    tested = by_species(run("nullmodeltest", **small, REPLICATES=19)["OUTPUT"])
    dataset = gdal.Open("map.tif")
    for band, (row, values, binary) in enumerate(
        zip(rows(results["SUMMARY"]), read("map.tif"), read("binary.tif")), 1
    ):
        assert dataset.GetRasterBand(band).GetDescription() == row["species"]
        at = np.sort(at_records(values, row["species"]))
        assert (
            row["auc"]
            == tested[row["species"]]["auc"]
            == pytest.approx(slow.auc(values.ravel(), at), abs=1e-4)
        )
        assert (row["min_presence"], row["p10_presence"]) == pytest.approx((at[0], at[1]), abs=1e-4)
        best = max(at, key=lambda cut: np.mean(at >= cut) + np.mean(values < cut))
        assert (row["max_sss"], row["max_sss_area"]) == pytest.approx(
            (best, np.mean(values >= best)), abs=1e-4
        )
        assert (binary == (values >= at[1])).all()
        assert row["present_share"] == binary.mean()


def test_the_three_output_formats_are_maxents(small):
    small["CELL_WEIGHTS"] = "equal"
    raw, logistic, cloglog = (
        read(run("maxentmap", **small, SPECIES="Aus bus", OUTPUT_FORMAT=form)["OUTPUT"])
        for form in ("raw", "logistic", "cloglog")
    )
    density = raw * np.exp(-(raw * np.log(raw)).sum())
    assert raw.sum() == pytest.approx(1, abs=1e-4)
    assert logistic == pytest.approx(density / (1 + density), abs=1e-4)
    assert cloglog == pytest.approx(1 - np.exp(-density), abs=1e-4)


def test_a_projection_is_paired_clamped_and_on_its_own_grid(small):
    now = climate()
    later = now[:, :10, :20] + np.float32([[[0]], [[0]], [[100]]])
    held = later.clip(max=now.max(axis=(1, 2), keepdims=True))
    maps = [
        run(
            "maxentmap",
            **small,
            PROJECTION=write_layers(folder, values, (0, 1000, 0, 0, 0, -1000), 3857)[::order],
        )["OUTPUT"]
        for folder, values, order in (("later", later, -1), ("held", held, 1))
    ]
    assert read(maps[0]).shape == (2, 10, 20)
    assert (read(maps[0]) == read(maps[1])).all()


def test_the_purv_papers_protocol(island, example):
    protocol = {"SPECIES": "Exemplum montanum", "BUFFER_KM": 40, "RUNS": 20, "TEST_PERCENT": 30}
    results = run(
        "maxentmap",
        **example,
        **protocol,
        SD="sd.tif",
        SUMMARY="memory:",
        IMPORTANCE="memory:",
        REPORT="r.html",
    )
    (row,) = rows(results["SUMMARY"])
    importance = {own["predictor"]: own["importance"] for own in rows(results["IMPORTANCE"])}
    assert (
        0.6
        < row["test_auc"]
        < row["auc"]
        < run("maxentmap", **example, SPECIES="Exemplum montanum")["AUC"]
    )
    assert sum(importance.values()) == pytest.approx(100)
    assert 0.02 < np.nanmax(read("sd.tif")) < 0.5
    assert "means over 20 runs" in Path("r.html").read_text(encoding="utf-8")


def test_the_true_predictor_is_the_most_important(island, example):
    results = run("maxentmap", **example, CATEGORICAL=[island / "soil.tif"], IMPORTANCE="memory:")
    ranked = sorted(rows(results["IMPORTANCE"]), key=lambda row: row["importance"])
    first = {row["species"]: row["predictor"] for row in ranked}
    assert (first["Exemplum pluviale"], first["Exemplum calcicola"]) == ("rainfall", "soil")


def test_a_species_that_cannot_be_mapped_gets_a_row_and_no_band(example):
    results = run("maxentmap", **example, SUMMARY="memory:", REPORT="r.html")
    unmapped = {row["status"][:8]: row for row in rows(results["SUMMARY"]) if not row["band"]}
    assert unmapped["too few "]["species"] == "Exemplum rarum"
    assert [unmapped["no model"][key] for key in ("auc", "present_share")] == [0.5, None]
    assert len(read(results["OUTPUT"])) == results["MAPPED"] == 5
    assert "AUC against predicted area" in Path("r.html").read_text(encoding="utf-8")
    assert "No species can be mapped" in refusal("maxentmap", **example, SPECIES="Exemplum rarum")


def test_validate_species_follows_the_bias_verdict(island, example, small):
    outputs = dict.fromkeys([*VALIDATION_OUTPUTS, "maxentmap:SUMMARY"], "TEMPORARY_OUTPUT")
    given = example | outputs | {"COLLECTIONS": island / "collections.csv", "REPLICATES": 19}
    for correction, statistic in ((None, "gain"), ("auto", "gain"), ("none", "training")):
        chosen = {"BIAS_CORRECTION": correction} if correction else {}
        biased = run("validatespecies", **given, **chosen)
        tested = [row for row in rows(biased["nullmodeltest:VERDICTS"]) if row["auc"]]
        assert {(row["decided_by"], row["statistic"]) for row in tested} == {("effort", statistic)}
        assert ("area_p" in tested[0]) == (correction == "none")
        mapped = [row["auc"] for row in rows(biased["maxentmap:SUMMARY"]) if row["auc"]]
        assert mapped == [row["auc"] for row in tested]
    even = write_records("even.csv", [("x", *xy) for xy in centres(list(np.ndindex(30, 40))[::7])])
    unbiased = run("validatespecies", **small, **outputs, COLLECTIONS=even, REPLICATES=19)
    assert {row["decided_by"] for row in rows(unbiased["nullmodeltest:VERDICTS"])} == {"area"}


@pytest.mark.parametrize("buffer", [0, 60])
def test_check_a_projection_masks_by_the_models_own_background(qgis_process, small, buffer):
    later = [write(f"{name}.tif", values) for name, values in zip("xyz", climate(1))]
    given = small | {
        "PROJECTION": later,
        "PAIR_BY": "order",
        "SPECIES": "Aus bus",
        "BUFFER_KM": buffer,
    }
    files = dict(zip(PROJECTION_OUTPUTS, ("TEMPORARY_OUTPUT", "TEMPORARY_OUTPUT", "TRUSTED.tif")))
    qgis_process.run("checkprojection", **given, **files)
    suitability = read(run("maxentmap", **given)["OUTPUT"])
    run("purvmap", **given | ({} if buffer else {"OCCURRENCES": None}), CLASSES="classes.tif")
    np.testing.assert_array_equal(
        read("TRUSTED.tif"), np.where(read("classes.tif") == 0, suitability, np.nan)
    )
