"""Polygon parameters, read into regions of a grid."""

from __future__ import annotations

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
    (source,) = job.inputs.features[name]
    return Polygons(read_geometries(source, grid, job.heartbeat), grid)
