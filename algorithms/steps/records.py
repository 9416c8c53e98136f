"""Tables of records, read and placed on a grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.errors import NicheCheckError
from ...core.sampling.geography import earth_centred
from ...layers.grid import Grid
from ...layers.records.reading import read_records
from ...layers.records.records import NO_COLUMN, SUFFIXES, Fate, Fields, Records
from ...layers.records.tables import Table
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
        *([] if prefix else [_name_suffix()]),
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


def _name_suffix() -> Definition:
    return p.choice(
        "NAME_SUFFIX",
        "Occurrences: a capitalised word after the species is",
        "author joins Aus bus Borneo with Aus bus, and label keeps them apart. "
        "auto drops what is plainly an author, and stops the run where it cannot tell.",
        SUFFIXES,
    )


def encoding() -> Definition:
    return p.text(
        "ENCODING",
        "Encoding of text files",
        "Such as windows-1252, for species names with accents in a file that is not Unicode.",
    )


def source(job: Job, name: str) -> tuple[Table, Fields]:
    """OCCURRENCES or COLLECTIONS, and how the user wants it read."""
    table, chosen = job.inputs.tables[name]
    # For the effort, the populations of a species count as one either way.
    return table, chosen if chosen.prefix else replace(chosen, suffix=job.text("NAME_SUFFIX"))


def read_unplaced(job: Job, name: str) -> Records:
    """The records of OCCURRENCES or COLLECTIONS, in their own CRS."""
    table, chosen = source(job, name)
    read = read_records(table, chosen, job.heartbeat)
    if not (read.fate == Fate.ABSENT).all():
        return read
    if name == "OCCURRENCES":
        raise NicheCheckError(
            f"Every record in '{read.source}' is marked as an absence. To use them all the "
            "same, set the advanced parameter PRESENCE_FIELD to 'none'."
        )
    # Background points are often saved with a 0 beside each.
    return read_records(table, replace(chosen, presence=NO_COLUMN), job.heartbeat)


def read(job: Job, name: str, grid: Grid) -> Records | None:
    """OCCURRENCES or COLLECTIONS, placed on the grid, or None if unset."""
    if not job.has(name):
        return None
    read = read_unplaced(job, name)
    placed = read.placed(grid)
    diagnosis = read.diagnosis(grid) if placed.mostly_off_grid else ""
    if not (placed.fate == Fate.USED).any():
        raise NicheCheckError(f"{diagnosis} {placed.account()}".strip())
    if diagnosis:
        job.warn(diagnosis)
    _note_uncertainty(job, placed, grid)
    return placed


def _note_uncertainty(job: Job, placed: Records, grid: Grid) -> None:
    used = placed.fate == Fate.USED
    metres = placed.uncertainty_m[used]
    if np.isnan(metres).all() or not grid.crs:
        return
    half = np.array([[-0.5, 0], [0.5, 0]]) * grid.cell_width
    edges = earth_centred(grid.to_degrees(np.median(placed.points[used], axis=0) + half))
    width = 1000 * float(np.linalg.norm(edges[1] - edges[0]))
    vague, unknown = np.count_nonzero(metres > width), np.count_nonzero(np.isnan(metres))
    advice = " 'Clean and thin records' can leave them out." if vague else ""
    job.note(
        f"Of the {len(metres):,} records of '{placed.source}' on the rasters, {unknown:,} give no "
        f"uncertainty and {vague:,} are less certain than a cell is wide ({width:,.0f} m).{advice}"
    )


def account(job: Job, label: str, settled: Records) -> None:
    """Account for the records, and raise if none is left."""
    if not (settled.fate == Fate.USED).any():
        raise NicheCheckError(
            f"No record is on a cell of the study area that has data. {settled.account()}"
        )
    is_chosen_from = label == "Occurrences" and job.defines("SPECIES")
    chosen = settled.select(job.text("SPECIES")) if is_chosen_from else []
    job.note(f"{label}: {settled.account(chosen)}")
