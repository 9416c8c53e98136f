"""Selecting uncorrelated predictors."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from support import read, refusal, rows, run, two_species, write, write_box, write_records


def bioclim(seed=0):
    """bio7 is bio5 - bio6 to float32 rounding, although no two of the three correlate above 0.7."""
    rng = np.random.default_rng(seed)
    first, second, rain, noise, other = rng.normal(size=(5, 30, 40))
    warm, cold = 30 + first + 0.2 * second, 10 + second + 0.2 * first
    layers = {
        "bio1": warm - 10 + 0.3 * noise,
        "bio5": warm,
        "bio6": cold,
        "bio7": warm - cold,
        "bio12": 1000 + 100 * rain,
        "bio16": 400 + 40 * rain + 10 * other,
    }
    return {name: values.astype(np.float32) for name, values in layers.items()}


def files(layers, folder="now", ending=""):
    return [write(f"{folder}/{name}{ending}.tif", values) for name, values in layers.items()]


def selected(paths, **parameters):
    found = run("selectpredictors", PREDICTORS=paths, **parameters)
    return {row["predictor"]: row for row in rows(found["OUTPUT"])}


def kept(table):
    return [name for name, row in table.items() if row["kept"]]


def regression_vif(layers, name, among):
    target = layers[name].ravel().astype(float)
    others = [layers[other].ravel() for other in among if other != name]
    design = np.column_stack([np.ones(len(target)), *others])
    residual = target - design @ np.linalg.lstsq(design, target, rcond=None)[0]
    return target.var() / residual.var()


def test_the_factors_are_those_of_a_regression_and_the_limits_hold():
    layers = bioclim()
    table = selected(files(layers))
    for name in ("bio1", "bio12", "bio16"):
        assert table[name]["vif"] == pytest.approx(regression_vif(layers, name, layers), rel=1e-3)
    for name in kept(table):
        expected = regression_vif(layers, name, kept(table))
        assert table[name]["vif_kept"] == pytest.approx(expected, rel=1e-5)
        assert expected <= 10
    r = np.corrcoef([layers[name].ravel() for name in kept(table)])
    assert np.abs(np.triu(r, 1)).max() <= 0.7
    assert all(bool(row["reason"]) != row["kept"] for row in table.values())


def test_an_exact_relation_loses_one_of_its_predictors():
    layers = {name: bioclim()[name] for name in ("bio5", "bio6", "bio7", "bio12")}
    table = selected(files(layers), KEEP="bio_05, BIO6")
    assert kept(table) == ["bio5", "bio6", "bio12"]
    assert "linear combination" in table["bio7"]["reason"]
    assert [row["vif"] > 1e6 for row in table.values()] == [True, True, True, False]
    assert len(kept(selected(files(layers)))) == 3


def test_the_order_of_the_layers_changes_nothing():
    layers = bioclim()
    paths = files(layers | {"copy": layers["bio12"], "flat": np.ones((30, 40), np.float32)})
    expected = list(selected(paths).items())
    assert expected[-1][1]["reason"] == "is constant"
    for seed in range(4):
        order = np.random.default_rng(seed).permutation(len(paths))
        assert list(selected([paths[index] for index in order]).items()) == expected


def test_required_predictors_stay_with_a_warning_if_they_break_a_limit():
    found = run("selectpredictors", PREDICTORS=files(bioclim()), KEEP="bio12,bio16")
    assert {"bio12", "bio16"} <= {row["predictor"] for row in rows(found["OUTPUT"]) if row["kept"]}
    assert "exceed a limit: bio12, bio16" in found["log"]
    assert "'bio99'" in refusal("selectpredictors", PREDICTORS=files(bioclim()), KEEP="bio99")


def test_correlations_are_those_of_the_study_area():
    first, second = np.random.default_rng(0).normal(size=(2, 30, 40)).astype(np.float32)
    second[:, :10] = first[:, :10]
    paths, west = files({"a": first, "b": second}), write_box("west.geojson", 10, 47, 11, 50)
    assert kept(selected(paths)) == ["a", "b"]
    assert kept(selected(paths, STUDY_AREA=west, STACK=Path("stack.tif"))) == ["a"]
    assert np.array_equal(read("stack.tif"), first[:, :10])


def test_the_stack_gives_the_same_projection_as_its_layers():
    layers, soil = bioclim(), np.random.default_rng(0).choice([3, 700], (30, 40)).astype(np.int16)
    classes = files({"soil": soil})
    table = selected(files(layers), CATEGORICAL=classes, STACK=Path("stack.tif"))
    stack = gdal.Open("stack.tif")
    bands = [stack.GetRasterBand(n + 1).GetDescription() for n in range(stack.RasterCount)]
    assert bands == kept(table)
    given = {
        "OCCURRENCES": write_records("a.csv", two_species()),
        "PROJECTION": files(bioclim(1), "future", "_2070") + classes,
    }
    from_stack = run("maxentmap", PREDICTORS=[Path("stack.tif")], **given)
    singly = files({name: layers[name] for name in bands[:-1]})
    from_layers = run("maxentmap", PREDICTORS=singly, CATEGORICAL=classes, **given)
    assert np.array_equal(read(from_stack["OUTPUT"]), read(from_layers["OUTPUT"]))


def test_the_report_has_the_matrix_and_keeps_names_as_text():
    layers = bioclim()
    path = write("a.tif", list(layers.values())[:3], names=["<b>heat</b>", "$x_$", "cold"])
    run("selectpredictors", PREDICTORS=[path], REPORT=Path("report.html"))
    page = Path("report.html").read_text(encoding="utf-8")
    assert "Correlation matrix" in page
    assert "over 1,200 cells" in page
    assert "<b>heat" not in page
