"""The predictor layers, read into a stack."""

from __future__ import annotations

from ...core.errors import NicheCheckError
from ...layers.rasters.alignment import common_grid
from ...layers.rasters.bands import Band, read_bands
from ...layers.rasters.classes import classify
from ...layers.rasters.stack import Stack
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition


def layers() -> Definition:
    return p.layers(
        "PREDICTORS",
        "Predictors",
        "Raster layers on one grid, such as climate. Each band is a predictor, which is "
        "continuous unless it has class names. Only cells with data in every layer are used.",
    )


def categorical(help_: str = "") -> list[Definition]:
    return [
        p.layers(
            "CATEGORICAL",
            "Categorical predictors",
            f"Raster layers of class codes, such as soil or land cover.{help_}",
            optional=True,
        ),
        p.text(
            "CATEGORICAL_BANDS",
            "Categorical bands",
            "The names of single bands that hold class codes, with commas between them, such as "
            "soil_class or stack band 3.",
        ),
        p.text(
            "CONTINUOUS_BANDS",
            "Continuous bands",
            "The names of bands that are used as numbers although they have class names.",
        ),
    ]


def warp() -> Definition:
    return p.flag(
        "WARP",
        "Resample layers that are on another grid",
        "By nearest neighbour, to the grid that most layers share, else to the coarsest. "
        "Otherwise such a layer is an error.",
    )


def read(job: Job) -> Stack:
    """PREDICTORS and CATEGORICAL, with the categorical bands last."""
    if job.defines("CATEGORICAL"):
        named = job.names("CATEGORICAL_BANDS"), job.names("CONTINUOUS_BANDS")
        return stacked(job, classify(_bands(job), *named, job.note))
    bands = classify(_bands(job), [], [], job.say)
    if bands[-1].categorical:
        raise NicheCheckError(
            f"Layer '{bands[-1].name}' has class names, and this algorithm takes only continuous "
            "predictors. Leave it out."
        )
    return stacked(job, bands)


def read_cells(job: Job) -> Stack:
    """PREDICTORS, where it matters only which cells have data."""
    return stacked(job, _bands(job))


def stacked(job: Job, bands: list[Band]) -> Stack:
    """Bands on their common grid."""
    return Stack(bands, common_grid(bands, job.flag("WARP"), job.note), job.flag("WARP"))


def _bands(job: Job) -> list[Band]:
    bands = read_bands(job.inputs.rasters["PREDICTORS"], job.inputs.rasters.get("CATEGORICAL", []))
    if not bands:
        raise NicheCheckError("PREDICTORS is empty. Choose at least one raster layer.")
    return bands
