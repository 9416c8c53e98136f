"""Polygon parameters, read into regions of a grid."""

from __future__ import annotations

from ...core.errors import NicheCheckError
from ...layers.areas.geometries import read_geometries
from ...layers.areas.regions import Polygons, Region
from ...layers.grid import Grid
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition


def study_area(help_: str = "") -> Definition:
    return p.polygons(
        "STUDY_AREA",
        "Study area",
        f"Only cells whose centres lie in these polygons are used.{help_}",
    )


def read(job: Job, name: str, grid: Grid) -> Region | None:
    """The cells in a polygon parameter, or None if it is unset."""
    if not job.has(name):
        return None
    (layer,) = job.inputs.features[name]
    parts = list(read_geometries(layer, grid, job.heartbeat))
    polygons = [part for part in parts if part.GetDimension() == 2]
    if parts and not polygons:
        raise NicheCheckError(
            f"{name} needs polygons, but '{layer.name}' has lines or points. Run 'Lines to "
            "polygons', 'Buffer' or 'Minimum bounding geometry' on it first."
        )
    if len(polygons) < len(parts):
        job.warn(f"Only the polygons of '{layer.name}' count for {name}, not its lines or points.")
    return Polygons(polygons, grid)
