"""Polygons and lines of any extent and CRS, on grids of any CRS."""

import tracemalloc

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
)
from support import Log, climate, read, refusal, run, write, write_box, write_shape

GRIDS = {
    "Europe": (3035, (2e6, 1e5, 0, 5.5e6, 0, -1e5)),
    "UTM": (32633, (3e5, 1e4, 0, 6.8e6, 0, -1e4)),
    "UTM on the antimeridian": (32660, (5e5, 1e4, 0, 6.8e6, 0, -1e4)),
    "Arctic": (3413, (-4e6, 2e5, 0, 3.1e6, 0, -2e5)),
    "world": (6933, (-1.72e7, 8.6e5, 0, 7.2e6, 0, -4.8e5)),
    "world about the Pacific": (3832, (-2e7, 1e6, 0, 1.2e7, 0, -8e5)),
    "degrees across the antimeridian": (4326, (160, 1, 0, 75, 0, -1)),
}


def transformed(points, source, target):
    systems = osr.SpatialReference(), osr.SpatialReference()
    for system, epsg in zip(systems, (source, target)):
        system.ImportFromEPSG(epsg)
        system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return np.array(osr.CoordinateTransformation(*systems).TransformPoints(points))[:, :2]


def mapped_centres(path):
    """x and y of the cells of a map that have data."""
    west, width, _, north, _, height = gdal.Open(str(path)).GetGeoTransform()
    rows, columns = np.nonzero(np.isfinite(read(path)))
    return np.stack([west + (columns + 0.5) * width, north + (rows + 0.5) * height], axis=1)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("own", [4326, 3857])
@pytest.mark.parametrize("latitudes", [(-60, 60), (-85, 85), (60, 80)])
def test_a_belt_around_the_world_selects_its_latitudes(grid, own, latitudes):
    epsg, transform = GRIDS[grid]
    layer = write("x.tif", climate()[0], transform, epsg)
    south, north = latitudes
    box = transformed([(-180, south), (180, north)], 4326, own).ravel()
    given = {"PREDICTORS": [layer], "STUDY_AREA": write_box("b.geojson", *box, own)}
    if (own, grid) == (3857, "world about the Pacific"):
        assert "Reproject" in refusal("messmap", **given)
        return
    found = run("messmap", **given)
    every = mapped_centres(layer)
    latitude = transformed(every.tolist(), epsg, 4326)[:, 1]
    np.testing.assert_allclose(
        mapped_centres(found["OUTPUT"]), every[(latitude > south) & (latitude < north)]
    )


def test_a_box_across_the_antimeridian_on_a_projected_world_grid():
    epsg, transform = GRIDS["world"]
    layer = write("x.tif", climate()[0], transform, epsg)
    found = run("messmap", PREDICTORS=[layer], STUDY_AREA=write_box("b.geojson", 100, -89, 250, 89))
    every = mapped_centres(layer)
    longitude = transformed(every.tolist(), epsg, 4326)[:, 0] % 360
    inside = (longitude > 100) & (longitude < 250)
    np.testing.assert_allclose(mapped_centres(found["OUTPUT"]), every[inside])


@pytest.mark.parametrize("epsg", [32633, 3035, 3413])
@pytest.mark.parametrize("west", [-180, 0])
def test_a_projected_polygon_on_a_world_grid(epsg, west):
    layer = write("x.tif", climate(shape=(180, 360))[0], (west, 1, 0, 90, 0, -1))
    (middle,) = transformed([(3, 50)], 4326, epsg)
    area = write_box("b.geojson", *(middle - 6e5), *(middle + 6e5), epsg)
    found = run("messmap", PREDICTORS=[layer], STUDY_AREA=area)
    every = mapped_centres(layer)
    near = every[(np.abs(every[:, 1] - 50) < 15) & (np.cos(np.radians(every[:, 0])) > 0.9)]
    inside = (np.abs(transformed(near.tolist(), 4326, epsg) - middle) < 6e5).all(axis=1)
    np.testing.assert_allclose(mapped_centres(found["OUTPUT"]), near[inside])


def test_a_ring_that_crosses_itself_is_clipped_to_both_its_halves(small):
    bow = [[[2.01, 38.5], [22.01, 58.5], [22.01, 38.5], [2.01, 58.5], [2.01, 38.5]]]
    area = write_shape("bow.geojson", "Polygon", bow)
    found = run("messmap", PREDICTORS=small["PREDICTORS"], STUDY_AREA=area)
    every = mapped_centres(small["PREDICTORS"][0])
    x, y = np.abs(every - (12.01, 48.5)).T
    np.testing.assert_allclose(mapped_centres(found["OUTPUT"]), every[x > y])


@pytest.mark.parametrize("epsg", [4326, 32633])
def test_a_world_map_costs_a_small_grid_little_memory(epsg):
    transform = (15, 1e-4, 0, 50, 0, -1e-4) if epsg == 4326 else (5e5, 10, 0, 5e6, 0, -10)
    layers = [write("x.tif", climate()[0], transform, epsg)]
    world = write_box("world.geojson", -180, -90, 180, 90)
    tracemalloc.start()
    share = run("nearbycells", PREDICTORS=layers, LAYERS=[world], DISTANCE_KM=0.1)["SHARE"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert share == 1
    assert peak < 100e6


@pytest.mark.parametrize(
    ("kind", "coordinates"),
    [("LineString", [[10.5, 47.5], [13, 49], [13, 48]]), ("MultiPoint", [[11, 48], [12, 49]])],
)
def test_lines_and_points_are_no_study_area(small, kind, coordinates):
    area = write_shape("x.geojson", kind, coordinates)
    assert "needs polygons" in refusal("messmap", PREDICTORS=small["PREDICTORS"], STUDY_AREA=area)


def two_boxes():
    layer = QgsVectorLayer("Polygon?crs=EPSG:4326", "boxes", "memory")
    for west in (10, 12):
        feature = QgsFeature()
        ring = f"{west} 47, {west + 1} 47, {west + 1} 50, {west} 50, {west} 47"
        feature.setGeometry(QgsGeometry.fromWkt(f"POLYGON(({ring}))"))
        layer.dataProvider().addFeatures([feature])
    return layer


@pytest.mark.parametrize(("selected", "cells"), [(False, 600), (True, 300)])
def test_a_run_uses_the_layers_as_they_were_when_it_began(small, selected, cells):
    context, area, near = QgsProcessingContext(), two_boxes(), two_boxes()
    context.temporaryLayerStore().addMapLayer(area)
    area.selectByIds([2])
    given = {
        "PREDICTORS": [str(path) for path in small["PREDICTORS"]],
        "LAYERS": [near],
        "STUDY_AREA": QgsProcessingFeatureSourceDefinition(area.id(), selected),
        "OUTPUT": "near.tif",
    }
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("nichecheck:nearbycells")
    log = Log()
    algorithm.prepare(given, context, log)
    for layer in (area, near):
        layer.dataProvider().truncate()
    assert algorithm.runPrepared(given, context, log)["CELLS"] == cells
    algorithm.postProcess(context, log)
