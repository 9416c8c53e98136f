"""The distance novelty map, against plain formulas and the R packages mop and CAST."""

from pathlib import Path

import numpy as np
import pytest
import slow_distances as slow
from nichecheck.core import Cells, Protocol, Study, fit_distribution
from nichecheck.core.saved.document import to_json
from nichecheck.core.saved.models import Predictor, SavedModels, SavedSpecies, training_ranges
from nichecheck.layers.rasters import stack
from osgeo import gdal
from qgis.core import QgsRasterLayer
from support import climate, read, refusal, rows, run, write, write_layers, write_text

METHODS = ("mop", "shape", "aoa")
NOW, LATER = climate(0, 4), climate(1, 4) * np.float32(1.1)
TRAINING, PROJECTION = (values.reshape(4, -1).astype(float) for values in (NOW, LATER))


@pytest.fixture
def layers():
    return {"PREDICTORS": write_layers("now", NOW), "PROJECTION": write_layers("later", LATER)}


def distances(**parameters):
    results = run("distancemap", **parameters, NOVEL="novel.tif")
    return read(results["OUTPUT"]).ravel(), read("novel.tif").ravel() == 1, results


def save_models(importances, names="abcd"):
    """A file with a species for each of these importances."""
    cells = Cells(np.arange(1200), TRAINING.T)
    study = Study(cells, names=list(names))
    runs = fit_distribution(study, cells.take(np.arange(8)), Protocol()).models
    ranges = training_ranges(study.background)
    species = [
        SavedSpecies(name, runs, ranges, tuple(names), 1200, importance=dict(zip(names, values)))
        for name, values in importances.items()
    ]
    return write_text("models.json", to_json(SavedModels(list(map(Predictor, names)), species)))


def test_each_measure_follows_its_plain_formula(layers):
    outside = (TRAINING.min(1)[:, None] > PROJECTION) | (TRAINING.max(1)[:, None] < PROJECTION)
    shape, (index, threshold) = slow.shape(TRAINING, PROJECTION), slow.aoa(TRAINING, PROJECTION)
    quarters = (np.arange(30)[:, None] // 15 * 2 + np.arange(40) // 20).ravel()
    between_blocks = slow.aoa(TRAINING, PROJECTION, folds=quarters)[1]
    for options, expected, above in (
        ({"PERCENT": 5}, slow.mop(TRAINING, PROJECTION, 5), None),
        ({"METHOD": "shape", "THRESHOLD": 40}, shape, 40),
        ({"METHOD": "aoa"}, index, threshold),
        ({"METHOD": "aoa", "FOLDS": "blocks"}, index, between_blocks),
    ):
        found, novel, results = distances(**layers, **options, REPORT="report.html")
        assert found == pytest.approx(expected, rel=1e-6)
        assert (novel == (expected > above if above else outside.any(axis=0))).all()
        assert 0 < results["NOVEL_SHARE"] == novel.mean() < 1
        assert results["NOVEL_ABOVE"] == pytest.approx(above)
        assert f"{novel.mean():.1%} of the 1,200 cells" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("method", METHODS)
def test_the_map_ignores_layer_order_units_block_size_and_threads(layers, method, monkeypatch):
    first, novel, _ = distances(**layers, METHOD=method, THREADS=1)
    monkeypatch.setattr(stack, "BLOCK_CELLS", 90)
    now, later = (values * np.reshape([10, 1, -0.5, 1], (4, 1, 1)) + 273 for values in (NOW, LATER))
    second, again, _ = distances(
        PREDICTORS=write_layers("x", now)[::-1], PROJECTION=write_layers("y", later), METHOD=method
    )
    assert second == pytest.approx(first, rel=1e-6)
    assert (novel == again).all()


def test_importances_weight_the_area_of_applicability_by_name(layers):
    models = save_models({"Aus bus": [70.0, 20, 10, 0], "Cus dus": [10.0, 0, 90, 0]})
    given = layers | {"METHOD": "aoa", "SAVED_MODELS": models}
    given["PREDICTORS"] = given["PREDICTORS"][::-1]
    for species, weights in (("aus_bus", [70, 20, 10, 0]), ("", [40, 10, 50, 0])):
        found, _, results = distances(**given, SPECIES=species, REPORT="report.html")
        index, threshold = slow.aoa(TRAINING, PROJECTION, np.array(weights))
        assert found == pytest.approx(index, rel=1e-6, abs=1e-7)
        assert results["NOVEL_ABOVE"] == pytest.approx(threshold)
        assert ("mean importances of 2 species" in results["log"]) == (not species)
    assert "weighted by their permutation importance" in Path("report.html").read_text("utf-8")
    assert "is not used" in run("distancemap", **given | {"METHOD": "mop"})["log"]


@pytest.mark.parametrize(
    ("importance", "names", "species", "words"),
    [
        ([], "abcd", "", "no importances"),
        ([0.0] * 4, "abcd", "", "No continuous predictor"),
        ([25.0] * 4, "abcx", "", "depend on a, b, c, x"),
        ([25.0] * 4, "abcd", "Eus fus", "not in SAVED_MODELS"),
    ],
)
def test_models_that_cannot_weight_the_layers_are_refused(
    layers, importance, names, species, words
):
    models = save_models({"Aus bus": importance}, names)
    given = {"METHOD": "aoa", "SAVED_MODELS": models, "SPECIES": species}
    assert words in refusal("distancemap", **layers, **given)


@pytest.mark.parametrize("method", METHODS)
def test_an_unseen_class_and_a_changed_constant_are_novel_and_can_be_masked(method):
    now = np.array([*NOW, NOW[0] - NOW[1], np.full((30, 40), 7, np.float32)])
    later, soil = now.copy(), np.ones((30, 40), np.uint8)
    given = {"PREDICTORS": write_layers("now", now), "CATEGORICAL": [write("soil.tif", soil)]}
    soil[0, 4], later[5, 0, 9] = 2, 8
    given["PROJECTION"] = [*write_layers("later", later), write("later/soil.tif", soil)]
    found, novel, _ = distances(**given, METHOD=method, REPORT="report.html")
    assert np.isfinite(found).all()
    assert np.flatnonzero(novel).tolist() == [4, 9]
    masked = run("masknovel", INPUT=given["PREDICTORS"][0], CLASSES="novel.tif")
    assert np.flatnonzero(np.isnan(read(masked["OUTPUT"]))).tolist() == [4, 9]


def test_the_style_turns_from_blue_to_red_at_the_threshold(layers):
    results = run("distancemap", **layers, METHOD="aoa", OUTPUT="index.tif", NOVEL="novel.tif")
    index, novel = QgsRasterLayer("index.tif"), QgsRasterLayer("novel.tif")
    shade = index.renderer().shader().shade
    below, above = (shade(results["NOVEL_ABOVE"] * factor)[1:4] for factor in (0.999, 1.001))
    assert below[0] < below[2]
    assert above[0] > above[2]
    assert [kind.label for kind in novel.renderer().classes()] == ["familiar", "novel"]


def test_borneo_agrees_with_mop_and_cast(shared):
    current, future = (
        [shared / f"data/borneo/{time}/bio{number}_borneo.asc" for number in (1, 4, 12, 15, 17)]
        for time in ("current", "future")
    )
    table = rows(shared / "reference/distance_novelty.csv")
    expected = {name: np.array([float(row[name]) for row in table]) for name in table[0]}
    grid = gdal.Open(str(future[0]))
    west, width, _, north, _, height = grid.GetGeoTransform()
    cells = ((expected["y"] - north) // height * grid.RasterXSize).astype(int)
    cells += ((expected["x"] - west) // width).astype(int)

    mop = distances(PREDICTORS=current, PROJECTION=future)[0]
    assert mop[cells] == pytest.approx(expected["mop"], rel=1e-5)
    index, novel, results = distances(PREDICTORS=current, PROJECTION=future, METHOD="aoa")
    assert index[cells] == pytest.approx(expected["di"], rel=1e-5)
    assert (novel[cells] == (expected["aoa"] == 0)).all()
    assert results["NOVEL_ABOVE"] == pytest.approx(0.106885, abs=5e-7)
    assert (np.isfinite(index).sum(), (np.isfinite(index) & ~novel).sum()) == (9424, 828)
