"""Create example data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsGeometry,
    QgsPointXY,
    QgsProcessingContext,
    QgsProcessingParameterFolderDestination,
)

from ..core.example_island import COLUMNS, ROWS, Island, Species, make_island
from ..layers.crs import DEGREES
from ..layers.grid import Grid
from ..layers.output.rasters import RasterWriter
from ..layers.output.vectors import Rows, point, polygons_of, write_table
from .framework import parameters as p
from .framework.base import PREPARATION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import procedure


class ExampleData(Algorithm):
    ID = "exampledata"
    TITLE = "Create example data"
    GROUP = PREPARATION
    HELP = """Makes up an island whose truth is known, to try the other algorithms on.

    It has four climate layers for today and for 2070, a soil layer, roads, and collections that
    crowd along them. Of the seven species in the occurrences, three have a real niche, three
    have none, and one is too rare to test; truth.csv says which.

    In 2070 the link between summer heat and winter cold breaks in one region, although each
    stays within today's range. PURV finds that region and MESS does not."""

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
        rasters = {f"current/{name}.tif": layer for name, layer in island.current.items()}
        rasters |= {f"future/{name}_2070.tif": layer for name, layer in island.future.items()}
        rasters["soil.tif"] = island.soil
        tables = _tables(job, outputs, island, grid)

        for name, layer in rasters.items():
            with RasterWriter(
                outputs.file(folder / name), grid, grid.window, [Path(name).stem]
            ) as writer:
                writer.write(grid.window, np.isfinite(layer), layer[np.isfinite(layer)])
        for name, rows in tables.items():
            write_table(outputs.file(folder / name), rows, job.heartbeat)
        if job.flag("LOAD") and job.context.project():
            for name in [*rasters, *(name for name in tables if name.endswith(".gpkg"))]:
                details = QgsProcessingContext.LayerDetails(Path(name).stem, job.context.project())
                details.forceName = True
                job.context.addLayerToLoadOnCompletion(str(folder / name), details)
        return {}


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
    broken = enumerate(list(polygons_of(mask, job.progress(0, 50))), 1)
    everyone = island.species + island.others
    return {
        "broken_region.gpkg": Rows({"region": int}, broken, "Polygon", grid.crs),
        "roads.gpkg": Rows({"road": int}, roads, "LineString", grid.crs),
        "collections.gpkg": records(everyone, "Point"),
        "occurrences.gpkg": records(island.species, "Point"),
        "collections.csv": records(everyone, "NoGeometry"),
        "occurrences.csv": records(island.species, "NoGeometry"),
        "truth.csv": Rows(
            {"species": str, "truth": str}, [(own.name, own.truth) for own in island.species]
        ),
    }
