"""Where collectors went: their records, or a raster of their effort."""

from __future__ import annotations

from ...core.errors import NicheCheckError
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition
from . import records


def table() -> Definition:
    return p.table(
        "COLLECTIONS",
        "Collections of the target group",
        "All records of the species that collectors would have taken alongside, "
        "such as all plants. "
        "They show where collectors went. A point layer, a table or a text file.",
        optional=True,
    )


def raster() -> Definition:
    return p.raster(
        "COLLECTION_RASTER",
        "Or a raster of collection effort",
        "In place of collections: cells above 0 were visited, and their values are the effort.",
        optional=True,
    )


def fields() -> list[Definition]:
    return records.fields("COLLECTIONS", "COLLECTIONS_")


def are_given(job: Job) -> bool:
    """Whether the user said where collectors went."""
    if job.has("COLLECTIONS") and job.has("COLLECTION_RASTER"):
        raise NicheCheckError("Give COLLECTIONS or COLLECTION_RASTER, not both.")
    return job.has("COLLECTIONS") or job.has("COLLECTION_RASTER")
