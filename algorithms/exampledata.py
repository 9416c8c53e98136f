"""Create example data."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from qgis.core import (
    QgsGeometry,
    QgsPointXY,
    QgsProcessingParameterFolderDestination,
)

from ..core.arrays import Floats
from ..core.example_island import COLUMNS, ROWS, SOILS, Island, Species, make_island
from ..layers.crs import DEGREES
from ..layers.grid import Grid
from ..layers.output import styles
from ..layers.output.outlines import multipolygons_of
from ..layers.output.rasters import RasterWriter
from ..layers.output.vectors import Rows, point, write_table
from .framework import parameters as p
from .framework.base import PREPARATION, Algorithm
from .framework.job import Job
from .framework.layer_tree import Group
from .framework.loading import Styler, load_file
from .framework.outputs import Outputs
from .steps import procedure

# Pale, so that the records stand out and no result is mistaken for a predictor.
WARMTH, WETNESS = ("#a9c6dd", "#f5f1e6", "#e5b48f"), ("#e3d2a6", "#f5f1e6", "#8fc5bd")
CLIMATE_COLOURS = {
    "summer_heat": WARMTH,
    "winter_cold": WARMTH,
    "rainfall": WETNESS,
    "seasonality": WETNESS[::-1],
}
SOIL_COLOURS = ("#efe0ae", "#d9a98c", "#d5dbe1", "#8f8068")


class ExampleData(Algorithm):
    ID = "exampledata"
    TITLE = "Create example data"
    GROUP = PREPARATION
    HELP = """Makes up an island whose truth is known, to try the other algorithms on.

    It has four climate layers for today and for two futures, a soil layer, roads, and collections
    that crowd along them. Of the seven species in the occurrences, three have a real niche, three
    have none, and one is too rare to test; truth.csv says which.

    In 2070 the link between summer heat and winter cold breaks in one region, although each
    stays within today's range. PURV finds that region and MESS does not. The hot 2070 is two
    degrees warmer and drier everywhere."""

    def definitions(self) -> list[p.Definition]:
        folder = QgsProcessingParameterFolderDestination("OUTPUT", "Folder")
        return [
            p.flag(
                "LOAD",
                "Add the layers to the project",
                "Where there is one, as in the desktop.",
                default=True,
            ),
            *p.advanced(procedure.seed()),
            p.helped(folder, "Files of the same names in it are replaced."),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        folder = outputs.folder("OUTPUT")
        # In the open South Atlantic, so that no one takes it for a real place.
        grid = Grid(-25, -10, 0.05, 0.05, ROWS, COLUMNS, DEGREES)
        island = make_island(job.integer("SEED"))
        group, layers = Group("Example island"), []
        for number, (title, rasters) in enumerate(_rasters(island).items()):
            subgroup = Group(title, group, (number,))
            for name, (values, style) in rasters.items():
                path, land = folder / name, np.isfinite(values)
                outputs.file(path)
                writer = outputs.raster(str(path), grid, grid.window, [path.stem])
                writer.write(grid.window, land, values[land])
                layers.append((path, style, subgroup))
        for name, rows in _tables(job, outputs, island, grid).items():
            write_table(outputs.file(folder / name), rows, job.heartbeat)
        species = styles.named_points_style("species", [species.name for species in island.species])
        layers += [
            (folder / "occurrences.gpkg", species, group),
            (folder / "collections.gpkg", styles.speck_style("#333333"), group),
            (folder / "roads.gpkg", styles.line_style("#7a4a1e"), group),
            (
                folder / "broken_region.gpkg",
                styles.line_style("#c0179a", "fill"),
                Group("Truth", group, (len(layers),)),
            ),
        ]
        for number, (path, style, place) in enumerate(layers):
            outputs.style(str(path), style)
            if job.flag("LOAD"):
                load_file(job.context, path, Styler(style, place, (number,)))
        return {}


def _rasters(island: Island) -> dict[str, dict[str, tuple[Floats, str]]]:
    """Values and styles, by group and file. A predictor has one scale in all periods."""
    periods = {
        "Climate today": ("current/{}.tif", island.current),
        "Climate in 2070": ("future/{}_2070.tif", island.future),
        "Climate in a hot 2070": ("future_hot/{}_2070_hot.tif", island.hot_future),
    }
    ramps = {}
    for name, colours in CLIMATE_COLOURS.items():
        values = [climate[name] for _, climate in periods.values()]
        low, high = math.floor(np.nanmin(values)), math.ceil(np.nanmax(values))
        ramps[name] = styles.ramp_style(styles.sequential(low, high, colours))
    soils = styles.class_style(list(zip(range(1, len(SOILS) + 1), SOIL_COLOURS, SOILS)))
    return {
        title: {file.format(name): (values, ramps[name]) for name, values in climate.items()}
        for title, (file, climate) in periods.items()
    } | {"Soil": {"soil.tif": (island.soil, soils)}}


def _tables(job: Job, outputs: Outputs, island: Island, grid: Grid) -> dict[str, Rows]:
    def records(group: list[Species], geometry: str) -> Rows:
        rows = [
            (species.name, x, y, point(x, y))
            for species in group
            for x, y in grid.coordinates(*(species.cells.T + 0.5)).round(6).tolist()
        ]
        return Rows(
            {"species": str, "longitude": float, "latitude": float}, rows, geometry, grid.crs
        )

    lines = [[QgsPointXY(*xy) for xy in grid.coordinates(*(road.T + 0.5))] for road in island.roads]
    roads = enumerate(map(QgsGeometry.fromPolylineXY, lines), 1)
    mask = outputs.scratch / "broken.tif"
    with RasterWriter(mask, grid, grid.window, ["broken"], "uint8") as writer:
        writer.write_mask(grid.window, island.broken)
    broken = enumerate(list(multipolygons_of(mask, job.progress(0, 50))), 1)
    everyone = island.species + island.others
    return {
        "broken_region.gpkg": Rows({"region": int}, broken, "MultiPolygon", grid.crs),
        "roads.gpkg": Rows({"road": int}, roads, "LineString", grid.crs),
        "collections.gpkg": records(everyone, "Point"),
        "occurrences.gpkg": records(island.species, "Point"),
        "collections.csv": records(everyone, "NoGeometry"),
        "occurrences.csv": records(island.species, "NoGeometry"),
        "truth.csv": Rows(
            {"species": str, "truth": str},
            [(species.name, species.truth) for species in island.species],
        ),
    }
