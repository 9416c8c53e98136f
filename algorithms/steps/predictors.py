"""The predictor layers, read into a stack."""

from __future__ import annotations

from ...core.errors import NicheCheckError
from ...layers.rasters.alignment import common_grid
from ...layers.rasters.bands import read_bands
from ...layers.rasters.stack import Stack
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition


def layers() -> Definition:
    return p.layers(
        "PREDICTORS",
        "Predictors",
        "Raster layers on one grid, such as climate. Each band is a continuous predictor. "
        "Only cells with data in every layer are used.",
    )


def categorical(help_: str = "") -> list[Definition]:
    return [
        p.layers(
            "CATEGORICAL",
            "Categorical predictors",
            f"Raster layers of class codes, such as soil or land cover.{help_}",
            optional=True,
        )
    ]


def warp() -> Definition:
    return p.flag(
        "WARP",
        "Resample layers that are on another grid",
        "By nearest neighbour, to the grid that most layers share, else to the coarsest. "
        "Otherwise such a layer is an error.",
    )


def read(job: Job) -> Stack:
    """PREDICTORS and CATEGORICAL."""
    bands = read_bands(job.inputs.rasters["PREDICTORS"], job.inputs.rasters.get("CATEGORICAL", []))
    if not bands:
        raise NicheCheckError("PREDICTORS is empty. Choose at least one raster layer.")
    return Stack(bands, common_grid(bands, job.flag("WARP"), job.note), job.flag("WARP"))
