"""The collection-bias test, the null AUC curve and the cells near features."""

from pathlib import Path

import numpy as np
import pytest
import slow
from nichecheck.layers.areas import nearby
from osgeo import osr
from scipy.stats import ks_2samp
from support import (
    by_species,
    centres,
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
    write_shape,
    write_text,
)


def test_bias_outputs_match_plain_formulas():
    values = climate()
    cells = np.random.default_rng(0).integers([0, 25], [30, 40], size=(200, 2))
    records = [(f"s{i % 3}", *xy) for i, xy in enumerate(centres(cells))]
    results = run(
        "collectionbiastest",
        PREDICTORS=write_layers("now", values),
        COLLECTIONS=write_records("all.csv", records),
        REPLICATES=19,
        CELL_WEIGHTS="equal",
        PREDICTOR_BIAS="memory:",
        EFFORT="effort.tif",
        BIAS_MAP="bias.tif",
        REPORT="report.html",
    )
    effort = np.zeros((3, 30, 40))
    effort[np.arange(200) % 3, cells[:, 0], cells[:, 1]] = 1
    visited = effort.any(axis=0)
    assert (read("effort.tif") == effort.sum(axis=0)).all()
    assert (results["BIASED"], rows(results["OUTPUT"])[0]["cells"]) == (1, visited.sum())
    assert results["AUC"] == pytest.approx(
        slow.auc(read("bias.tif").ravel(), read("bias.tif")[visited]), abs=1e-4
    )
    for row, layer in zip(rows(results["PREDICTOR_BIAS"]), values):
        assert row["ks_distance"] == pytest.approx(
            ks_2samp(layer[visited], layer.ravel()).statistic
        )
        assert row["mean_shift"] == pytest.approx(
            (layer[visited].mean() - layer.mean()) / layer.std(), abs=1e-4
        )
    assert "are environmentally biased" in Path("report.html").read_text(encoding="utf-8")


def test_a_large_pool_does_not_swamp_a_sampled_background():
    values = climate(shape=(200, 200))
    chance = np.exp(values[0] / 3) / np.exp(values[0] / 3).mean()
    given = {"PREDICTORS": write_layers("now", values), "FEATURES": "lq", "BACKGROUND": 4000}
    for share in (0.02, 0.05, 0.2):
        pool = np.random.default_rng(0).random(chance.shape) < share * chance
        found = run(
            "collectionbiastest",
            **given,
            COLLECTION_RASTER=write("pool.tif", np.uint8(pool)),
            REPLICATES=19,
        )
        assert found["AUC"] == pytest.approx(
            slow.auc(values[0, ::9, ::9].ravel(), values[0][pool]), abs=0.04
        )


def test_an_even_pool_of_most_of_the_area_is_unbiased_and_all_of_it_is_refused():
    layers = write_layers("now", climate())
    most = write("most.tif", np.uint8(np.random.default_rng(0).random((30, 40)) < 0.9))
    assert (
        run("collectionbiastest", PREDICTORS=layers, COLLECTION_RASTER=most, REPLICATES=39)[
            "BIASED"
        ]
        == 0
    )
    assert "some cells without" in refusal(
        "collectionbiastest",
        PREDICTORS=layers,
        COLLECTION_RASTER=write("all.tif", np.ones((30, 40))),
    )


def test_the_curve_and_its_verdicts_are_those_of_the_null_test():
    given = {"PREDICTORS": write_layers("now", climate()), "REPLICATES": 39}
    tested = by_species(
        run("nullmodeltest", **given, OCCURRENCES=write_records("records.csv", two_species()))[
            "OUTPUT"
        ]
    )
    lines = [f"{name},{row['cells']},1.2,{row['auc']}" for name, row in tested.items()]
    models = write_text(
        "maxentResults.csv",
        "\n".join(
            [
                "Species,#Training samples,Regularized training gain,Training AUC",
                *lines,
                "Dus,1,0,0.9",
            ]
        ),
    )
    results = run(
        "nullauccurve",
        **given,
        SIZES="5, 10,12,11,13,20,700",
        MODELS=models,
        VERDICTS="memory:",
        REPORT="report.html",
    )

    curve = {row["cells"]: row for row in rows(results["OUTPUT"])}
    assert list(curve) == [5, 10, 11, 12, 13, 20, 700]
    assert curve[12]["critical"] == tested["Cus bus"]["area_critical"]
    assert curve[700]["critical"] is None
    sizes, critical, fitted = np.transpose(
        [(np.log(n), curve[n]["critical"], curve[n]["fitted"]) for n in range(10, 14)]
    )
    assert fitted == pytest.approx(np.polyval(np.polyfit(sizes, critical, 1), sizes))
    verdicts = by_species(results["VERDICTS"])
    assert [verdicts[name]["p_value"] for name in tested] == [
        row["p_value"] for row in tested.values()
    ]
    assert verdicts["Dus"]["significant"] is None
    assert "whole numbers" in refusal("nullauccurve", **given, SIZES="5-30")


@pytest.mark.parametrize("batch", [1, nearby.BATCH_POINTS])
def test_nearby_cells_lie_within_a_ground_distance_of_any_feature(monkeypatch, batch):
    monkeypatch.setattr(nearby, "BATCH_POINTS", batch)
    monkeypatch.setattr(nearby, "STRIP_CELLS", 280)
    places = np.reshape(centres(list(np.ndindex(30, 40))), (30, 40, 2))
    road = np.linspace([10.33, 47.21], [11.52, 49.13], 3000)
    layers = [
        write_shape("town.geojson", "Point", [14.12, 48.02]),
        write_shape("road.geojson", "LineString", road[[0, -1]].tolist()),
        write_box("reserve.geojson", 12, 48.6, 13.6, 49.8),
    ]
    run(
        "nearbycells",
        PREDICTORS=[write("a.tif", climate()[0])],
        LAYERS=layers,
        DISTANCE_KM=20,
        OUTPUT="near.tif",
    )
    nearest = [np.array([14.12, 48.02]), places.clip([12, 48.6], [13.6, 49.8])]
    km = np.min(
        [slow.haversine_km(places, point) for point in nearest]
        + [slow.haversine_km(places[:, :, None], road).min(axis=2)],
        axis=0,
    )
    clear = np.abs(km - 20) > 0.15
    assert (read("near.tif") == (km < 20))[clear].all()


def test_distances_are_true_on_a_distorted_projection():
    mercator, degrees = osr.SpatialReference(), osr.SpatialReference()
    mercator.ImportFromEPSG(3857)
    degrees.ImportFromProj4("+proj=longlat +datum=WGS84")
    transform = (1e6, 4000, 0, 8.5e6, 0, -4000)
    places = np.array(
        osr.CoordinateTransformation(mercator, degrees).TransformPoints(
            centres(list(np.ndindex(30, 40)), transform)
        )
    )[:, :2]
    town = write_shape("town.geojson", "Point", places[620].tolist())
    run(
        "nearbycells",
        PREDICTORS=[write("a.tif", climate()[0], transform, 3857)],
        LAYERS=[town],
        DISTANCE_KM=15,
        OUTPUT="near.tif",
    )
    km = slow.haversine_km(places, places[620])
    assert (read("near.tif").ravel() == (km < 15))[np.abs(km - 15) > 0.1].all()
