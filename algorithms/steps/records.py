"""Tables of records, read and placed on a grid."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import NicheCheckError
from ...layers.grid import Grid
from ...layers.records.reading import read_records
from ...layers.records.records import NO_COLUMN, Fate, Records
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition


def occurrences(
    help_: str = "The records of one or many species.", *, optional: bool = False
) -> Definition:
    return p.table(
        "OCCURRENCES",
        "Occurrences",
        f"{help_} A point layer, or a table, text file or zip with coordinate columns.",
        optional=optional,
    )


def species() -> Definition:
    return p.text(
        "SPECIES", "Species to run", "Names with semicolons between them. Empty means all."
    )


def fields(parent: str = "OCCURRENCES", prefix: str = "") -> list[Definition]:
    """The columns and the CRS of a records parameter."""
    of = parent.capitalize()
    return [
        p.field(
            f"{prefix}SPECIES_FIELD",
            f"{of}: species column",
            "By default a column named species, else scientificName, in any case. "
            "With no such column all records are one species.",
            parent,
        ),
        p.flag(
            f"{prefix}ONE_SPECIES",
            f"{of}: all records are one species",
            "Read no species column, whatever the table has.",
        ),
        # A text, because a list of fields could not offer "none".
        p.text(
            f"{prefix}PRESENCE_FIELD",
            f"{of}: presence column, or none",
            "The column that tells presences from absences, with 1 and 0, yes and no, or counts. "
            "Write none if every row is a presence. By default a column with a usual name.",
        ),
        *(
            p.field(
                f"{prefix}{axis}_FIELD",
                f"{of}: {axis.lower()} column",
                f"The {word}. By default the layer's points, or a column with a usual name.",
                parent,
            )
            for axis, word in (("X", "longitude or easting"), ("Y", "latitude or northing"))
        ),
        p.crs(
            f"{prefix}CRS",
            f"{of}: CRS",
            "The CRS of the coordinates. By default the layer's own; failing that, WGS 84 if they "
            "can only be degrees, else that of the predictors.",
        ),
    ]


def encoding() -> Definition:
    return p.text(
        "ENCODING",
        "Encoding of text files",
        "Such as windows-1252, for species names with accents in a file that is not Unicode.",
    )


def read(job: Job, name: str, grid: Grid) -> Records | None:
    """OCCURRENCES or COLLECTIONS, placed on the grid, or None if unset."""
    if not job.has(name):
        return None
    table, chosen = job.inputs.tables[name]
    read = read_records(table, chosen, job.heartbeat)
    if (read.fate == Fate.ABSENT).all():
        if name == "OCCURRENCES":
            raise NicheCheckError(
                f"Every record in '{read.source}' is marked as an absence. To use them all the "
                "same, set the advanced parameter PRESENCE_FIELD to 'none'."
            )
        # Background points are often saved with a 0 beside each.
        read = read_records(table, replace(chosen, presence=NO_COLUMN), job.heartbeat)
    placed = read.placed(grid)
    diagnosis = read.diagnosis(grid) if placed.mostly_off_grid else ""
    if not (placed.fate == Fate.USED).any():
        raise NicheCheckError(f"{diagnosis} {placed.account()}".strip())
    if diagnosis:
        job.warn(diagnosis)
    return placed


def account(job: Job, label: str, settled: Records) -> None:
    """Account for the records, and raise if none is left."""
    if not (settled.fate == Fate.USED).any():
        raise NicheCheckError(
            f"No record is on a cell of the study area that has data. {settled.account()}"
        )
    job.note(f"{label}: {settled.account()}")
