"""Cells near features."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from osgeo import ogr

from ..core.errors import NicheCheckError
from ..layers.areas.geometries import cells_in_km, read_geometries
from ..layers.areas.nearby import MarkedCells, batches
from ..layers.areas.regions import Buffer, Polygons
from ..layers.grid import Grid
from ..layers.output.styles import YES_NO_COLOURS
from .framework import parameters as p
from .framework.base import PREPARATION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import areas, predictors
from .steps.mapping import Maps, over_blocks


class NearbyCells(Algorithm):
    ID = "nearbycells"
    TITLE = "Cells near features"
    GROUP = PREPARATION
    HELP = """Marks the cells near roads, rivers, towns or reserves: where collectors are likely
    to have gone.

    With no database of collections, give the result to the null-model test or the
    collection-bias test as the raster of collection effort (Raes & ter Steege 2007).

    A cell is near if a feature passes through it, or if its centre is inside a polygon or
    within the distance of a feature, measured on the ground."""
    NUMBERS = {"CELLS": "Cells near a feature", "SHARE": "Their share of the cells with data"}

    def definitions(self) -> list[p.Definition]:
        return [
            predictors.layers(),
            p.layers(
                "LAYERS",
                "Features",
                "Point, line or polygon layers, in any CRS.",
                kind=p.SourceType.TypeVectorAnyGeometry,
            ),
            p.number(
                "DISTANCE_KM",
                "Distance (km)",
                "The ground distance within which a cell is near.",
                5.0,
                0,
            ),
            areas.study_area(),
            *p.advanced(predictors.warp()),
            p.raster_output(
                "OUTPUT",
                "Nearby cells",
                "1 near a feature and 0 elsewhere, on the predictors' grid.",
            ),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        stack, km = predictors.read_cells(job), job.number("DISTANCE_KM")
        grid = stack.grid
        maps = Maps(outputs, stack, areas.read(job, "STUDY_AREA", grid))
        maps.add(
            "OUTPUT",
            [f"within {km:g} km"],
            classes=list(zip((0, 1), YES_NO_COLOURS, ("far", "near"))),
        )
        marked = MarkedCells(maps.extent)
        for points, polygons in batches(_geometries(job, grid, km), grid):
            around = job.cancellable(partial(Buffer, points, km, grid))
            strips = marked.strips(around.window)
            for strip, mask in zip(strips, job.in_order(around.mask, strips)):
                marked.add(strip, mask)
            within = Polygons(polygons, grid)
            for strip in marked.strips(within.window):
                marked.add(strip, within.mask(strip))

        cells = near_cells = 0
        for block, mask in over_blocks(
            job,
            stack,
            maps.region,
            lambda block: marked.mask(block.window),
            job.progress(80, 100),
            "study area",
        ):
            near = mask[block.valid]
            maps.write(block, OUTPUT=near)
            cells, near_cells = cells + len(near), near_cells + int(np.count_nonzero(near))
        if not near_cells:
            raise NicheCheckError(
                f"No cell with data lies within {km:g} km of a feature. Check the layers' CRS, "
                "or raise DISTANCE_KM."
            )
        job.note(f"{near_cells:,} of the {cells:,} cells are near a feature.")
        return {"CELLS": near_cells, "SHARE": near_cells / cells}


def _geometries(job: Job, grid: Grid, km: float) -> Iterator[ogr.Geometry]:
    layers, margin = job.inputs.features["LAYERS"], cells_in_km(grid, km)
    for number, layer in enumerate(layers):
        progress = job.progress(80 * number / len(layers), 80 * (number + 1) / len(layers))
        count = 0
        for count, geometry in enumerate(read_geometries(layer, grid, job.heartbeat, margin), 1):
            if not count % 1000:
                progress(min(count / max(layer.count, 1), 1))
            yield geometry
        if not count:
            job.warn(f"No feature of '{layer.name}' is near the rasters. Check its CRS.")
