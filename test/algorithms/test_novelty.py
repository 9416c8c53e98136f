"""PURV, MESS and ExDet against their plain formulas and known truth."""

from html import unescape
from pathlib import Path

import numpy as np
import pytest
import slow
from nichecheck.core.novelty import training as training_module
from nichecheck.layers.output import outlines
from nichecheck.layers.rasters import stack
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsVectorLayer
from scipy import ndimage
from support import (
    PROJECTION_OUTPUTS,
    centres,
    climate,
    read,
    refusal,
    rows,
    run,
    write,
    write_box,
    write_layers,
    write_records,
)


def flat(values):
    return values.reshape(len(values), -1).astype(float)


@pytest.fixture
def times():
    now, later = climate(0, 4), climate(1, 4) * np.float32(1.1)
    return (
        flat(now),
        flat(later),
        {"PREDICTORS": write_layers("now", now), "PROJECTION": write_layers("later", later)},
    )


@pytest.mark.parametrize(("envelope", "direction"), [(100, "both"), (100, "listed"), (90, "both")])
def test_every_purv_output_follows_the_plain_formulas(times, envelope, direction):
    now, later, layers = times
    files = {
        name: f"{name}.tif"
        for name in (
            "OUTPUT",
            "MESS",
            "CLASSES",
            "LIMITING_PAIR",
            "LIMITING_PREDICTOR",
            "RESIDUALS",
        )
    }
    results = run(
        "purvmap",
        **layers,
        **files,
        ENVELOPE=envelope,
        DIRECTION=direction,
        PAIRS="memory:",
        ZONES="memory:",
        REPORT="report.html",
    )
    found = {name: read(path).reshape(-1, 1200).squeeze() for name, path in files.items()}
    pairs, plain = slow.purv(now, later, envelope, direction), slow.mess(now, later, envelope)
    slow.assert_same_scores(found["OUTPUT"], pairs.min(axis=0))
    slow.assert_same_scores(found["MESS"], plain.min(axis=0))
    assert (found["CLASSES"] == (plain < 0).any(axis=0) + 2 * (pairs < 0).any(axis=0)).all()
    for name, scores in (("LIMITING_PAIR", pairs), ("LIMITING_PREDICTOR", plain)):
        assert scores[found[name].astype(int) - 1, np.arange(1200)] == pytest.approx(
            scores.min(axis=0), abs=2e-4
        )
    assert found["RESIDUALS"] == pytest.approx(slow.residuals(now, later, direction)[1], abs=1e-5)
    assert [row["flagged_share"] for row in rows(results["PAIRS"])] == pytest.approx(
        (pairs < 0).mean(axis=1)
    )
    assert results["PURV_NOVEL_SHARE"] == (pairs < 0).any(axis=0).mean()
    area = sum(zone.geometry().area() for zone in results["ZONES"].getFeatures("method = 'PURV'"))
    assert area == pytest.approx(12 * results["PURV_NOVEL_SHARE"])
    assert "The pairs that drive it" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("most", [3, 10_000])
def test_the_zones_cover_exactly_the_novel_cells_in_a_bounded_number_of_features(
    times, most, monkeypatch
):
    monkeypatch.setattr(outlines, "MOST_FEATURES", most)
    novel = read(run("purvmap", **times[2], ENVELOPE=90, ZONES="zones.gpkg")["OUTPUT"]) < 0
    zones = [
        zone.geometry() for zone in QgsVectorLayer("zones.gpkg").getFeatures("method = 'PURV'")
    ]
    patches = ndimage.label(novel)[1]
    assert patches > 3
    assert len(zones) == min(patches, most)
    assert sum(len(zone.asMultiPolygon()) for zone in zones) == patches
    burnt = gdal.Open(str(write("burnt.tif", np.zeros((30, 40), np.uint8))), gdal.GA_Update)
    gdal.Rasterize(burnt, "zones.gpkg", where="method = 'PURV'", burnValues=[1])
    assert (burnt.ReadAsArray() == novel).all()


def test_the_map_ignores_layer_order_units_and_block_size(times, monkeypatch):
    now, later, layers = times
    first = read(run("purvmap", **layers)["OUTPUT"])
    monkeypatch.setattr(stack, "BLOCK_CELLS", 90)
    kelvin = [
        (values * [[10], [1], [0.5], [1]] + [[0], [273.25], [0], [0]]).reshape(4, 30, 40)
        for values in (now, later)
    ]
    second = run(
        "purvmap",
        PREDICTORS=write_layers("x", kelvin[0])[::-1],
        PROJECTION=write_layers("y", kelvin[1]),
    )
    assert read(second["OUTPUT"]) == pytest.approx(first, abs=1e-4)


def test_a_sampled_training_area_keeps_exact_ranges(times, monkeypatch):
    now, later, layers = times
    monkeypatch.setattr(training_module, "SAMPLE_CELLS", 300)
    results = run("purvmap", **layers)
    ours, expected = read(results["OUTPUT"]).ravel(), slow.purv(now, later).min(axis=0)
    assert ours.clip(max=0) == pytest.approx(expected.clip(max=0), abs=1e-3)
    assert "a sample of 300" in results["log"]


def test_purv_finds_the_broken_region_and_mess_does_not(island, example):
    run(
        "purvmap",
        PREDICTORS=example["PREDICTORS"],
        PROJECTION=sorted(island.glob("future/*.tif")),
        CLASSES="classes.tif",
    )
    region = gdal.GetDriverByName("MEM").CreateCopy("", gdal.Open("classes.tif"))
    gdal.Rasterize(region, str(island / "broken_region.gpkg"), burnValues=[9])
    broken, classes = region.ReadAsArray() == 9, read("classes.tif")
    assert (classes[broken] == 2).all()
    # Elsewhere only a slight warming moves cells over the edge.
    assert np.mean(classes[~broken & np.isfinite(classes)] >= 2) < 0.02


@pytest.mark.parametrize("algorithm", ["purvmap", "messmap", "exdetmap"])
def test_a_training_area_is_never_novel(times, algorithm):
    layers = times[2]["PREDICTORS"]
    found = read(
        run(algorithm, PREDICTORS=layers, TRAINING_AREA=write_box("west.geojson", 10, 47, 11, 50))[
            "OUTPUT"
        ]
    )
    novel = (found < 0) | ((found > 1) & (algorithm == "exdetmap"))
    assert not novel[:, :10].any()
    assert novel[:, 30:].any()


def test_the_buffer_is_the_cells_within_a_ground_distance_each_once(times):
    now, _, layers = times
    points = [(11.03, 48.51), (11.13, 48.51), (12.5, 49.2)]
    records = write_records("records.csv", [("a", *xy) for xy in points] + [("b", 13.5, 47.5)])
    results = run(
        "messmap", PREDICTORS=layers["PREDICTORS"], OCCURRENCES=records, SPECIES="a", BUFFER_KM=30
    )
    near = (
        slow.haversine_km(
            np.array(centres(list(np.ndindex(30, 40))))[:, None], np.array(points)
        ).min(axis=1)
        <= 30
    )
    slow.assert_same_scores(
        read(results["OUTPUT"]).ravel(), slow.mess(now[:, near], now).min(axis=0)
    )


def test_constant_and_collinear_predictors_give_finite_scores():
    base = climate()[0] / np.float32(3)
    now = np.array([base, base * np.float32(1.8) + 32, np.full_like(base, 7)])
    later = now.copy()
    later[1, 5, 20] += 1
    later[2, 6, 20] = 8
    found = read(
        run(
            "purvmap",
            PREDICTORS=write_layers("now", now),
            PROJECTION=write_layers("later", later),
            REPORT="r.html",
        )["OUTPUT"]
    )
    assert np.isfinite(found).all()
    assert np.argwhere(found < 0).tolist() == [[5, 20], [6, 20]]
    assert (found[found < 0] == -100).all()


def test_mess_takes_one_predictor_and_finds_an_unseen_class():
    soil = np.ones((30, 40), np.uint8)
    layer = write("rain.tif", climate()[0])
    given = {"PREDICTORS": [layer], "CATEGORICAL": [write("soil.tif", soil)]}
    soil[3, 4] = 2
    results = run(
        "messmap",
        **given,
        PROJECTION=[write("soil_2070.tif", soil), layer],
        LIMITING_PREDICTOR="limit.tif",
        REPORT="r.html",
    )
    assert np.argwhere(read(results["OUTPUT"]) < 0).tolist() == [[3, 4]]
    assert read("limit.tif")[3, 4] == 2
    assert "at least two" in refusal("purvmap", PREDICTORS=[layer])


def test_exdet_follows_the_plain_formulas(times):
    now, later, layers = times
    run(
        "exdetmap",
        **layers,
        NT1="nt1.tif",
        NT2="nt2.tif",
        LIMITING_PREDICTOR="mic.tif",
        REPORT="r.html",
    )
    parts, nt2 = slow.exdet(now, later)
    assert read("nt1.tif").ravel() == pytest.approx(parts.sum(axis=0), abs=1e-6)
    assert read("nt2.tif").ravel() == pytest.approx(nt2, rel=1e-5)
    without = [slow.mahalanobis(np.delete(now, i, 0), np.delete(later, i, 0)) for i in range(4)]
    expected = np.where(
        parts.any(axis=0), parts.argmin(axis=0) + 1, (np.argmin(without, axis=0) + 1) * (nt2 > 1)
    )
    assert (read("mic.tif").ravel() == expected).all()


def test_exdet_is_unchanged_by_a_float32_difference_of_two_predictors():
    stacks = [climate(seed) / np.float32(7) + np.float32(20) for seed in (0, 1)]
    now, later = ([*base, base[0] - base[1]] for base in stacks)
    results = run(
        "exdetmap",
        PREDICTORS=write_layers("now", now),
        PROJECTION=write_layers("later", later),
        NT2="nt2.tif",
    )
    assert results["RANK"] == 3
    assert read("nt2.tif").ravel() == pytest.approx(slow.exdet(*map(flat, stacks))[1], abs=1e-4)


def test_exdet_finds_the_cells_that_break_an_exact_relation():
    base = climate() / np.float32(7) + np.float32(20)
    now = np.array([*base, base[0] - base[1]])
    later, broken = now.copy(), np.abs(now[3] - now[3].mean()) < 0.2
    later[3][broken] += 0.05
    results = run(
        "exdetmap",
        PREDICTORS=write_layers("now", now),
        PROJECTION=write_layers("later", later),
        LIMITING_PREDICTOR="mic.tif",
        REPORT="r.html",
    )
    assert ((read(results["OUTPUT"]) > 1) == broken).all()
    assert (results["NT1_NOVEL_SHARE"], results["NT2_NOVEL_SHARE"]) == (0, broken.mean())
    assert set(read("mic.tif")[broken]) <= {1, 2, 4}
    page = Path("r.html").read_text(encoding="utf-8")
    assert f"{broken.mean():.1%} are in a novel combination" in page
    assert f"{broken.sum()} cells break an exact relation" in page


def test_outputs_are_tiled_named_and_styled_when_opened_later(times):
    run("purvmap", **times[2], OUTPUT="purv.tif", LIMITING_PAIR="pair.tif", ZONES="zones.gpkg")
    dataset = gdal.Open("purv.tif")
    assert dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
    assert (dataset.GetRasterBand(1).GetBlockSize(), dataset.GetRasterBand(1).GetDescription()) == (
        [256, 256],
        "PURV",
    )
    purv, pair, zones = (
        QgsRasterLayer("purv.tif"),
        QgsRasterLayer("pair.tif"),
        QgsVectorLayer("zones.gpkg"),
    )
    below, above = (purv.renderer().shader().shade(value)[1:4] for value in (-0.01, 0.01))
    assert below[0] > below[2]
    assert above[0] < above[2]
    assert pair.renderer().classes()[0].label == "a ~ b"
    assert [category.label() for category in zones.renderer().categories()] == ["PURV", "MESS"]


def test_a_repeated_layer_changes_nothing(times):
    layers = times[2]
    twice = layers | {"PREDICTORS": layers["PREDICTORS"] + layers["PREDICTORS"][:1]}
    assert (
        read(run("messmap", **twice)["OUTPUT"]) == read(run("messmap", **layers)["OUTPUT"])
    ).all()


@pytest.mark.parametrize("algorithm", ["purvmap", "messmap", "exdetmap", "distancemap"])
def test_a_report_names_the_scenario_the_taxon_and_the_grid(times, small, algorithm):
    given = times[2] | {"OCCURRENCES": small["OCCURRENCES"], "SPECIES": "Aus bus"}
    run(algorithm, **given, REPORT="r.html")
    page = unescape(Path("r.html").read_text(encoding="utf-8"))
    assert "the 1,200 cells of the scenario 'later'" in page
    assert "the 16 records of Aus bus" in page
    assert "10°E to 14°E and 47°N to 50°N (WGS 84) and at a resolution of 6 arc-minutes" in page
    assert "compared with themselves" not in page
    assert "compared with themselves" in run(algorithm, PREDICTORS=given["PREDICTORS"])["log"]


def test_checking_a_projection_says_when_many_predictors_blank_most_of_it(small):
    now, later = write_layers("now", climate(0, 8)), write_layers("later", climate(1, 8) * 1.5)
    outputs = dict.fromkeys(PROJECTION_OUTPUTS, "TEMPORARY_OUTPUT")
    outputs |= {"purvmap:REPORT": "r.html", "OCCURRENCES": small["OCCURRENCES"]}
    results = run("checkprojection", PREDICTORS=now, PROJECTION=later, **outputs)
    assert results["masknovel:MASKED_SHARE"] > 0.5
    warning = "partly because there are 8 predictors"
    assert warning in results["log"]
    assert warning in Path("r.html").read_text(encoding="utf-8")
    assert warning not in run("purvmap", PREDICTORS=now, PROJECTION=now)["log"]
    assert "partly because" not in run("purvmap", PREDICTORS=now[:3], PROJECTION=later[:3])["log"]
