"""Categorical bands: how they are chosen, and how a projection's classes are matched."""

import numpy as np
import pytest
from osgeo import gdal
from support import climate, read, refusal, run, two_species, write, write_layers, write_records

CLIMATE = climate(predictors=2)
COVER = np.uint8(np.digitize(np.arange(40), [12, 28]) + np.ones((30, 1)))
NAMES = {1: "forest", 2: "grass", 3: "urban"}


def labelled(name, values, labels, form="categories"):
    path = write(name, values)
    dataset = gdal.Open(str(path), gdal.GA_Update)
    band = dataset.GetRasterBand(1)
    if form == "categories":
        band.SetCategoryNames([labels.get(code, "") for code in range(256)])
    elif form == "flags":
        band.SetMetadataItem("flag_values", f"{{{','.join(map(str, labels))}}}")
        band.SetMetadataItem("flag_meanings", " ".join(labels.values()))
    else:
        table = gdal.RasterAttributeTable()
        table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_Generic)
        table.CreateColumn("Colour", gdal.GFT_String, gdal.GFU_Generic)
        table.CreateColumn("Cover", gdal.GFT_String, gdal.GFU_Generic)
        for row, (code, label) in enumerate(labels.items()):
            table.SetValueAsInt(row, 0, code)
            table.SetValueAsString(row, 1, "#ffaa00")
            table.SetValueAsString(row, 2, label)
        band.SetDefaultRAT(table)
    return path


def suitability(predictors, **parameters):
    records = write_records("records.csv", two_species())
    return read(
        run("maxentmap", PREDICTORS=predictors, OCCURRENCES=records, **parameters)["OUTPUT"]
    )


@pytest.fixture
def layers():
    return write_layers("now", CLIMATE)


@pytest.fixture
def clean(layers):
    return suitability(layers, CATEGORICAL=[write("plain/cover.tif", COVER)])


def test_one_band_of_a_stack_can_be_categorical(clean):
    stack = [write("all.tif", [CLIMATE[0], COVER, CLIMATE[1]], names=["a", "cover", "b"])]
    for more in ({}, {"CATEGORICAL": stack}, {"PROJECTION": stack, "PAIR_BY": "order"}):
        np.testing.assert_array_equal(suitability(stack, CATEGORICAL_BANDS="cover", **more), clean)
    assert "a, cover, b" in refusal("messmap", PREDICTORS=stack, CATEGORICAL_BANDS="soil")


@pytest.mark.parametrize("form", ["categories", "table", "flags"])
def test_named_classes_are_categorical_and_are_matched_by_name(layers, clean, form):
    now = [labelled("cover.tif", COVER, NAMES, form), *layers]
    np.testing.assert_array_equal(suitability(now), clean)
    later = labelled("later/cover.tif", COVER % 3 + 1, {2: "Forest", 3: "grass", 1: "urban"}, form)
    for by in ("name", "order"):
        np.testing.assert_array_equal(
            suitability(now, PROJECTION=[later, *layers], PAIR_BY=by), clean
        )


def test_named_classes_can_be_used_as_numbers(layers):
    named = [labelled("cover.tif", COVER, NAMES), *layers]
    assert "'cover' has class names" in run("messmap", PREDICTORS=named)["log"]
    assert "class names" in refusal("exdetmap", PREDICTORS=named)
    np.testing.assert_array_equal(
        suitability(named, CONTINUOUS_BANDS="cover"),
        suitability([write("plain.tif", COVER), *layers]),
    )


def test_a_measurement_with_a_few_named_codes_stays_continuous():
    percent = np.uint8(np.arange(1200).reshape(30, 40) % 101)
    layer = labelled("trees.tif", percent, {0: "bare", 100: "closed"})
    assert "categorical" not in run("messmap", PREDICTORS=[layer])["log"]


@pytest.mark.parametrize("third", [{3: "ice"}, {}])
def test_a_class_of_another_name_is_novel_though_its_code_is_known(third):
    results = run(
        "messmap",
        PREDICTORS=[labelled("cover.tif", COVER, NAMES)],
        PROJECTION=[labelled("later/cover.tif", COVER, {1: "forest", 2: "grass", **third})],
    )
    np.testing.assert_array_equal(read(results["OUTPUT"]) < 0, COVER == 3)


def test_classes_that_share_no_name_are_refused():
    assert "share no name" in refusal(
        "messmap",
        PREDICTORS=[labelled("cover.tif", COVER, NAMES)],
        PROJECTION=[labelled("later/cover.tif", COVER, {1: "Wald", 2: "Wiese", 3: "Stadt"})],
    )


def test_255_is_a_class_unless_only_the_others_have_names(layers):
    codes = np.where(np.arange(30)[:, None] < 3, np.uint8(255), COVER)
    for cover, missing in (
        (write("a.tif", codes), 0),
        (labelled("b.tif", codes, {**NAMES, 255: "water"}), 0),
        (labelled("c.tif", codes, NAMES), 120),
    ):
        assert np.isnan(suitability(layers, CATEGORICAL=[cover])[0]).sum() == missing
