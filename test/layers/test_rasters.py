"""Rasters as users really have them must give what clean ones give."""

import os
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
    write_text,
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


def with_band_mask():
    """A mask that belongs to one band, in a file that also has a NoData value."""
    dataset = gdal.Open(str(write("x.tif", FIRST, nodata=-1000)), gdal.GA_Update)
    dataset.GetRasterBand(1).CreateMaskBand(0)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.uint8(~HOLE) * 255)
    return Path("x.tif")


def with_alpha(kind):
    """As gdalwarp -dstalpha leaves it: 0 in the hole, and no NoData value."""
    write("whole.tif", np.where(HOLE, 999, FIRST * 8).astype(kind), nodata=999)
    dataset = gdal.Warp("x.tif", "whole.tif", dstAlpha=True)
    dataset.GetRasterBand(1).SetScale(0.125)
    return Path("x.tif")


def packed(kind, filler, offset=0):
    stored = np.where(HOLE, filler, (FIRST.astype(float) - offset) * 8).astype(kind)
    return write("x.tif", stored, scale=(0.125, offset))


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
    "mask of one band": with_band_mask,
    "float alpha": lambda: with_alpha(np.float32),
    "Int16 alpha": lambda: with_alpha(np.int16),
    **{
        f"untagged {filler} as a float": lambda filler=filler: write("x.tif", holed(filler))
        for filler in (1e20, 9.96921e36, -999999, -9999.9, -999, -32768, 65535, 2**32 - 1)
    },
    **{
        f"untagged {filler} as a double": lambda filler=filler: write(
            "x.tif", holed(filler).astype(float)
        )
        for filler in (-99, -99.9, -9999.99, 99999.9, 65534, 1e10, -1e15, -(2**63))
    },
    **{
        f"untagged {filler} in {kind}": lambda both=(kind, filler): packed(*both, -5)
        for kind in ("uint8", "int16", "uint16", "int32", "uint32")
        for filler in {np.iinfo(kind).min, np.iinfo(kind).max} - {0}
    },
    "open options": lambda: f"{write('x.tif', holed(np.nan))}|option:NUM_THREADS=2",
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


@pytest.mark.parametrize("form", ["mask band", "mask of one band", "float alpha", "Int16 alpha"])
def test_masks_and_alpha_survive_resampling(clean, others, form):
    dataset = gdal.Open(str(FORMS[form]()), gdal.GA_Update)
    dataset.SetGeoTransform((10.02, 0.1, 0, 50, 0, -0.1))
    dataset.GetRasterBand(1).SetNoDataValue(-1000)
    del dataset
    np.testing.assert_array_equal(suitability([Path("x.tif"), *others], WARP=True), clean)


RAMP = np.linspace(0, 1, 1200).reshape(30, 40)


@pytest.mark.parametrize(
    ("values", "nodata"),
    [
        (np.uint8(RAMP * 255), None),
        (np.uint8((RAMP * 400).clip(max=255)), None),
        (np.uint8(RAMP > 0.5) * np.uint8(255), None),
        (np.uint8(np.round(RAMP * 3) * 85), None),
        (np.uint8(np.where(HOLE, 255, RAMP * 50)), 254),
        (np.uint16(np.where(HOLE, 0, 3000 + RAMP * 50)), None),
        (np.uint16((RAMP * 70_000).clip(max=65535)), None),
        (np.int16((RAMP * 2 - 1) * 32767), None),
        (np.int16(np.where(HOLE, -999, RAMP * -4000)), None),
        (np.int32(np.where(HOLE, 65535, RAMP * 100_000)), None),
    ],
)
def test_real_values_at_the_end_of_a_type_are_data(values, nodata):
    results = run("messmap", PREDICTORS=[write("x.tif", values, nodata=nodata)])
    assert np.isfinite(read(results["OUTPUT"])).all()


def test_a_fill_value_is_named_in_the_log():
    assert "65535 in x" in run("messmap", PREDICTORS=[packed("uint16", 65535, -5)])["log"]


def test_an_open_option_is_obeyed(clean, others):
    write("x.tif", holed(np.nan), (0, 1, 0, 0, 0, -1))
    write_text("x.tfw", "0.1\n0\n0\n-0.1\n10.05\n49.95\n")
    source = f"{Path('x.tif').absolute()}|option:GEOREF_SOURCES=WORLDFILE,INTERNAL"
    np.testing.assert_array_equal(suitability([source, *others]), clean)


@pytest.mark.parametrize(
    ("name", "driver"), [("x.dat", "ENVI"), ("x.bil", "EHdr"), ("x.nc", "netCDF")]
)
@pytest.mark.parametrize("through_vrt", [False, True])
def test_a_file_that_was_cut_short_is_refused(name, driver, through_vrt):
    path = layer = write(name, FIRST, driver=driver)
    if through_vrt:
        layer = Path("x.vrt")
        gdal.BuildVRT("x.vrt", [name])
    run("messmap", PREDICTORS=[layer])
    os.truncate(path, path.stat().st_size - 8)
    assert "cut short" in refusal("messmap", PREDICTORS=[layer])


@pytest.mark.parametrize(
    ("wests", "columns", "expected"),
    [
        ((-180, 0), (36, 36), (-180, 36)),
        ((0, 0, -180), (36, 36, 36), (-180, 36)),
        ((0, 0, -40), (36, 36, 9), (-40, 9)),
        ((0, -120), (36, 5), (-120, 5)),
        ((230, -120), (9, 5), (-120, 5)),
        ((-180, -180, 150), (36, 36, 8), (150, 8)),
    ],
)
@pytest.mark.parametrize("south_up", [False, True])
def test_longitudes_from_0_beside_longitudes_from_minus_180(wests, columns, expected, south_up):
    world = climate(shape=(12, 36))

    def layer(name, values, west, count, flip=False):
        values = np.roll(values, -west // 10, axis=1)[:, :count]
        if flip:
            return write(name, values[::-1], (west, 10, 0, -60, 0, 10))
        return write(name, values, (west, 10, 0, 60, 0, -10))

    mixed = [layer(f"{i}.tif", *own, south_up) for i, own in enumerate(zip(world, wests, columns))]
    alike = [layer(f"alike{i}.tif", world[i], *expected) for i in range(len(wests))]
    ours, theirs = (run("messmap", PREDICTORS=own)["OUTPUT"] for own in (mixed, alike))
    np.testing.assert_array_equal(read(ours), read(theirs))
    assert gdal.Open(ours).GetGeoTransform() == gdal.Open(theirs).GetGeoTransform()


@pytest.mark.parametrize(("west", "other"), [(-180, 0), (0, -180)])
@pytest.mark.parametrize("epsg", [4326, None])
def test_both_hemispheres_are_resampled(west, other, epsg):
    first, second = climate(predictors=2, shape=(12, 36))
    coarse = write("a.tif", first, (west, 10, 0, 60, 0, -10), epsg)
    fine = np.roll(second, 18, axis=1).repeat(2, 0).repeat(2, 1)
    mixed = [coarse, write("b.tif", fine, (other, 5, 0, 60, 0, -5), epsg)]
    alike = [coarse, write("c.tif", second, (west, 10, 0, 60, 0, -10))]
    ours, theirs = (run("messmap", PREDICTORS=own, WARP=True)["OUTPUT"] for own in (mixed, alike))
    np.testing.assert_array_equal(read(ours), read(theirs))


def test_only_novelty_classes_can_mask_a_map(small):
    layers = small["PREDICTORS"]
    maps = run("purvmap", PREDICTORS=layers, MESS="m.tif", CLASSES="c.tif", LIMITING_PAIR="p.tif")
    assert run("masknovel", INPUT=layers[0], CLASSES=maps["CLASSES"])["MASKED_SHARE"] == 0
    for name in ("MESS", "OUTPUT", "LIMITING_PAIR"):
        assert "novelty classes" in refusal("masknovel", INPUT=layers[0], CLASSES=maps[name])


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
