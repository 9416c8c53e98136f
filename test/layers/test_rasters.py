"""Rasters as users really have them must give what clean ones give."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsRasterRange
from support import (
    SMALL_GRID,
    climate,
    read,
    refusal,
    rows,
    run,
    two_species,
    write,
    write_box,
    write_layers,
    write_records,
)

HOLE = np.zeros((30, 40), bool)
HOLE[:4, :9] = True
FIRST, *OTHERS = climate()


def suitability(predictors, **parameters):
    return read(
        run(
            "maxentmap",
            PREDICTORS=predictors,
            OCCURRENCES=write_records("records.csv", two_species()),
            **parameters,
        )["OUTPUT"]
    )


@pytest.fixture
def others():
    return write_layers("others", OTHERS)


@pytest.fixture
def clean(others):
    return suitability([write("clean.tif", holed(np.nan), nodata=np.nan), *others])


def holed(filler):
    return np.where(HOLE, filler, FIRST).astype(np.float32)


def with_user_nodata():
    layer = QgsRasterLayer(str(write("x.tif", holed(77))))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(77, 77)])
    return layer


def with_mask():
    dataset = gdal.Open(str(write("x.tif", FIRST)), gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.uint8(~HOLE) * 255)
    return Path("x.tif")


def as_vrt():
    gdal.BuildVRT("x.vrt", [str(write("x.tif", holed(-1000), nodata=-1000))])
    return Path("x.vrt")


FORMS = {
    "untagged NaN": lambda: write("x.tif", holed(np.nan)),
    "untagged -9999": lambda: write("x.tif", holed(-9999)),
    "untagged -3.4e38": lambda: write("x.tif", holed(-3.4e38), nodata=-1000),
    "infinity": lambda: write("x.tif", holed(np.inf)),
    "NoData set in QGIS": with_user_nodata,
    "mask band": with_mask,
    "scale and offset": lambda: write(
        "x.tif",
        np.where(HOLE, 0, (FIRST + 100) * 8).astype(np.uint16),
        nodata=0,
        scale=(0.125, -100),
    ),
    "VRT": as_vrt,
    "netCDF": lambda: write("x.nc", holed(-1000), nodata=-1000, driver="netCDF"),
    "BIL": lambda: write("x.bil", holed(-1000), nodata=-1000, driver="EHdr"),
    "R grd": lambda: write("x.grd", holed(-1000), nodata=-1000, driver="RRASTER"),
    "ASCII without a CRS": lambda: write(
        "x.asc", holed(-1000), epsg=None, nodata=-1000, driver="AAIGrid"
    ),
    "rounded origin": lambda: write(
        "x.tif", holed(np.nan), (10 + 1e-7, 0.1, 0, 50 - 1e-7, 0, -0.1)
    ),
    "larger extent": lambda: write("x.tif", np.pad(holed(np.nan), 5), (9.5, 0.1, 0, 50.5, 0, -0.1)),
    "south up": lambda: write("x.tif", holed(np.nan)[::-1], (10, 0.1, 0, 47, 0, 0.1)),
    "tiled": lambda: write(
        "é ü/x y.tif", holed(np.nan), options=["TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_layer(clean, others, form):
    np.testing.assert_array_equal(suitability([others[0], FORMS[form](), others[1]]), clean)
    assert (np.isnan(clean) == HOLE).all()


def test_a_multi_band_file(clean):
    np.testing.assert_array_equal(suitability([write("all.tif", [holed(np.nan), *OTHERS])]), clean)


def test_constant_and_repeated_layers_change_nothing(clean, others):
    extra = [write("flat.tif", np.ones((30, 40))), write("again/a.tif", OTHERS[0])]
    np.testing.assert_array_equal(suitability([*extra, Path("clean.tif"), *others]), clean)


def test_predictors_are_named_by_band_then_by_whole_stem():
    layers = [
        write("wc2.1_bio_1.tif", FIRST),
        write("two.tif", OTHERS),
        write("named.tif", FIRST + 1, names=["heat"]),
        write("again/wc2.1_bio_1.tif", -FIRST),
    ]
    importance = run(
        "maxentmap",
        PREDICTORS=layers,
        OCCURRENCES=write_records("r.csv", two_species()),
        SPECIES="Aus bus",
        IMPORTANCE="memory:",
    )["IMPORTANCE"]
    assert [row["predictor"] for row in rows(importance)] == [
        "wc2.1_bio_1",
        "two band 1",
        "two band 2",
        "heat",
        "wc2.1_bio_1 (2)",
    ]


def test_another_resolution_is_an_error_or_is_warped_on_request(clean, others):
    fine = write(
        "fine.tif", holed(np.nan).repeat(3, 0).repeat(3, 1), (10, 0.1 / 3, 0, 50, 0, -0.1 / 3)
    )
    message = refusal("messmap", PREDICTORS=[fine, *others])
    assert "'fine'" in message
    assert "WARP" in message
    np.testing.assert_array_equal(suitability([fine, *others], WARP=True), clean)


@pytest.mark.parametrize(
    ("values", "grid", "cause"),
    [
        (np.full((30, 40), np.nan), (SMALL_GRID, 4326), "no data"),
        (FIRST, ((10.05, 0.1, 0, 50, 0, -0.1), 4326), "not on the grid"),
        (FIRST, (SMALL_GRID, 3857), "not on the grid"),
        (FIRST, ((20, 0.1, 0, 50, 0, -0.1), 4326), "does not overlap"),
    ],
)
def test_an_unusable_layer_is_named(others, values, grid, cause):
    message = refusal("messmap", PREDICTORS=[*others, write("odd.tif", values, *grid)])
    assert cause in message
    assert "odd" in message


def test_categorical_layers_in_any_position_and_a_class_only_the_projection_has(others):
    soil = (np.arange(40) // 10 + np.zeros((30, 1))).astype(np.uint8)
    layers = [write("soil.tif", soil), write("cover.tif", np.uint8(FIRST > 5))]
    first = suitability(others, CATEGORICAL=layers)
    np.testing.assert_array_equal(
        suitability([layers[0], *others], CATEGORICAL=layers[::-1]), first
    )
    # No presence of the eastern species is in class 0, so an unseen class must score as that does.
    later = write("later/soil.tif", np.where(soil == 0, 9, soil).astype(np.uint8))
    np.testing.assert_array_equal(
        suitability(others, CATEGORICAL=layers, PROJECTION=[later, layers[1], *others])[0], first[0]
    )


def test_a_small_area_of_a_global_stack_reads_only_its_window():
    step = 1 / 120
    for name, values in zip("ab", OTHERS):
        write(f"{name}.tif", values, (10, step, 0, 50, 0, -step))
        write(f"{name} far.tif", values, (100, step, 0, 0, 0, -step))
        gdal.BuildVRT(
            f"{name}.vrt", [f"{name}.tif", f"{name} far.tif"], outputBounds=(-180, -90, 180, 90)
        )
    layers = [QgsRasterLayer(f"{name}.vrt", name) for name in "ab"]
    for name in "ab":
        Path(f"{name} far.tif").unlink()
    results = run(
        "messmap",
        PREDICTORS=layers,
        STUDY_AREA=write_box("box.geojson", 10.001, 49.751, 10.333, 49.999),
    )
    assert read(results["OUTPUT"]).shape == (30, 40)


def test_too_many_predictors_or_classes_are_refused(others):
    assert "the limit is 200" in refusal(
        "messmap", PREDICTORS=[write("many.tif", np.ones((201, 2, 2)))]
    )
    measured = write("measured.tif", np.arange(1200).reshape(30, 40).astype(np.int16))
    message = refusal("nullauccurve", PREDICTORS=others, CATEGORICAL=[measured])
    assert "'measured'" in message
    assert "the limit is 500" in message
