"""Cells' areas against QGIS's own measurement on the ellipsoid."""

import numpy as np
import pytest
from nichecheck.core.errors import NicheCheckError
from nichecheck.layers.crs import wkt_of
from nichecheck.layers.grid import Grid, Window
from nichecheck.layers.ground_area import cell_km2
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsDistanceArea,
    QgsGeometry,
    QgsRectangle,
)


@pytest.mark.parametrize(
    ("code", "west", "north", "size"),
    [
        ("EPSG:4326", 170, 85, 0.5),
        ("EPSG:3857", -1e6, 12e6, 50_000),
        ("EPSG:3857", 1e6, 9e6, 1000),
        ("EPSG:3035", 3e6, 5e6, 10_000),
        ("EPSG:3031", -1e6, 2e6, 5000),
        ("EPSG:2264", 1e6, 9e5, 3000),
        ("EPSG:27572", 3e5, 26e5, 3000),
    ],
)
def test_areas_are_those_on_the_ellipsoid_and_survive_cropping(code, west, north, size):
    system, measure = QgsCoordinateReferenceSystem(code), QgsDistanceArea()
    measure.setSourceCrs(system, QgsCoordinateTransformContext())
    measure.setEllipsoid("WGS84")
    grid = Grid(west, north, size, size, 200, 15, wkt_of(system))
    rows, columns = np.arange(7, 200, 20), np.arange(3, 13)
    expected = [
        measure.measureArea(QgsGeometry.fromRect(QgsRectangle(x, y - size, x + size, y))) / 1e6
        for x, y in grid.coordinates(rows, columns)
    ]
    found = cell_km2(grid, rows[:, None], columns)
    assert found.diagonal() == pytest.approx(expected, rel=0.001)
    cropped = grid.crop(Window(5, 2, 200, 15))
    assert cell_km2(cropped, rows[:, None] - 5, columns - 2) == pytest.approx(found)


def test_an_equal_area_world_map_has_equal_cells_up_to_its_rim():
    mollweide = wkt_of(QgsCoordinateReferenceSystem("ESRI:54009"))
    grid = Grid(16e6, 4e6, 10_000, 10_000, 400, 210, mollweide)
    # Mollweide's projection is of a sphere, whose areas differ a little from the ellipsoid's.
    assert cell_km2(grid, *np.ogrid[:400, :210]) == pytest.approx(99.5, rel=0.003)
    with pytest.raises(NicheCheckError, match="off the earth"):
        cell_km2(Grid(30e6, 4e6, 1000, 1000, 5, 5, mollweide), *np.ogrid[:5, :5])
