"""Clean and thin records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.arrays import Flags, Floats, Numbers
from ..core.errors import NicheCheckError
from ..core.sampling.thinning import distinct_places, thin
from ..layers import crs
from ..layers.output.vectors import Rows, point
from ..layers.records.records import Fate, Records
from ..layers.records.whole_rows import Details, WholeRows
from .framework import parameters as p
from .framework.base import PREPARATION, Algorithm
from .framework.job import Job
from .framework.outputs import Outputs
from .steps import procedure, records

POINTS = p.SourceType.TypeVectorPoint


class ThinRecords(Algorithm):
    ID = "thinrecords"
    TITLE = "Clean and thin records"
    GROUP = PREPARATION
    HELP = """Leaves out records that are too uncertain or too old, and thins the rest so that no
    two of a species are close on the ground.

    It keeps as many records as it can find room for, with all their columns. The choice does not
    depend on the order of the rows. Downloads from GBIF and iNaturalist need no editing.

    Thinning weakens the effect of uneven collecting, but does not remove it."""
    NUMBERS = {"KEPT": "Records kept", "LEFT_OUT": "Records left out"}

    def definitions(self) -> list[p.Definition]:
        return [
            records.occurrences(),
            p.number(
                "DISTANCE_KM",
                "Least distance (km)",
                "Between two kept records of a species, on the ground. "
                "0 removes only those at the very same place.",
                10.0,
                0,
            ),
            p.number(
                "MAX_UNCERTAINTY_M",
                "Highest uncertainty (m)",
                "Records whose coordinates are less certain are left out. 0 sets no limit.",
                0.0,
                0,
            ),
            p.number(
                "FROM_YEAR",
                "First year",
                "Older records are left out. 0 sets no limit.",
                0,
                0,
                2999,
            ),
            p.flag(
                "DROP_UNKNOWN",
                "Leave out records that a limit cannot judge",
                "Otherwise a record that gives no uncertainty, or no year, passes that limit.",
            ),
            *p.advanced(
                p.field(
                    "UNCERTAINTY_FIELD",
                    "Occurrences: uncertainty column",
                    "In metres. By default the columns of GBIF and iNaturalist.",
                    "OCCURRENCES",
                ),
                p.field(
                    "DATE_FIELD",
                    "Occurrences: date or year column",
                    "By default year, eventDate, observed_on or date.",
                    "OCCURRENCES",
                ),
                *records.fields(),
                records.encoding(),
                procedure.seed(),
            ),
            p.table_output("OUTPUT", "Thinned records", "With all their columns.", kind=POINTS),
            p.table_output(
                "REMOVED", "Removed records", "The others, each with its reason.", kind=POINTS
            ),
        ]

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        found = records.read_unplaced(job, "OCCURRENCES")
        wkt, places = _in_degrees(found)
        job.progress(0, 20)(1)
        table = WholeRows(*records.source(job, "OCCURRENCES"), found, job.heartbeat)
        found = found.leave_out(np.isnan(places[:, 0]), Fate.IMPOSSIBLE_COORDINATES)
        found = _thinned(job, _cleaned(job, found, places, table), places)
        kept = found.fate == Fate.USED
        if not kept.any():
            raise NicheCheckError(f"No record is left. {found.account()}")
        job.note(found.account())

        for name, which, end in (("OUTPUT", kept, 85), ("REMOVED", ~kept, 100)):
            if name in outputs:
                outputs.table(name, _rows(table, found, which, wkt, places, name == "REMOVED"))
            job.progress(0, end)(1)
        return {"KEPT": int(kept.sum()), "LEFT_OUT": int((~kept).sum())}


def _in_degrees(found: Records) -> tuple[str, Floats]:
    """The records' CRS, and their longitudes and latitudes, with NaN for those off the earth."""
    wkt = found.crs or crs.DEGREES
    places = crs.transform(found.points, wkt, crs.DEGREES)
    possible = (np.abs(places) <= (360, 90)).all(axis=1) & (places[:, 0] >= -181)
    used = found.fate == Fate.USED
    if np.sum(used & ~possible) > np.sum(used & possible):
        x, y = found.points[used & ~possible][0]
        raise NicheCheckError(
            f"Most coordinates in '{found.source}', such as x {x:.7g} and y {y:.7g}, are no place "
            f"in {crs.crs_name(wkt)}. Set the advanced parameter CRS, or check which column is x."
        )
    return wkt, np.where(possible[:, None], places, np.nan)


def _cleaned(job: Job, found: Records, places: Floats, table: WholeRows) -> Records:
    """Apply the limits. Of a species' records at one place, the most certain and recent stays."""
    metres, year = job.number("MAX_UNCERTAINTY_M"), job.integer("FROM_YEAR")
    strict = "UNCERTAINTY_FIELD" if metres else "", "DATE_FIELD" if year else ""
    details = table.details(job.text("UNCERTAINTY_FIELD"), job.text("DATE_FIELD"), strict)
    job.progress(0, 35)(1)
    if metres:
        values = _required(job, found, details.uncertainty_m, "uncertainty", strict[0])
        found = found.leave_out(values > metres, Fate.TOO_UNCERTAIN)
        found = found.leave_out(
            np.isnan(values) & job.flag("DROP_UNKNOWN"), Fate.UNCERTAINTY_UNKNOWN
        )
    if year:
        values = _required(job, found, details.year, "year", strict[1])
        found = found.leave_out(values < year, Fate.TOO_OLD)
        found = found.leave_out(np.isnan(values) & job.flag("DROP_UNKNOWN"), Fate.YEAR_UNKNOWN)
    used = found.fate == Fate.USED
    preferences = [values[used] for values in _preferences(details)]
    used[used] = distinct_places(places[used], found.species[used], preferences)
    return found.leave_out(~used, Fate.DUPLICATE)


def _required(job: Job, found: Records, values: Floats | None, what: str, parameter: str) -> Floats:
    """The values that a limit judges."""
    if values is None:
        raise NicheCheckError(
            f"'{found.source}' has no column that is known to give the {what}. "
            f"Name one in the advanced parameter {parameter}, or set that limit to 0."
        )
    unknown = np.count_nonzero(np.isnan(values[found.fate == Fate.USED]))
    if unknown and not job.flag("DROP_UNKNOWN"):
        job.warn(f"{unknown:,} records give no {what}, and pass unless DROP_UNKNOWN is on.")
    return values


def _preferences(details: Details) -> Iterator[Numbers]:
    """Lower is better, and an unknown value is worst."""
    for values, sign in ((details.uncertainty_m, 1), (details.year, -1)):
        if values is not None:
            yield np.nan_to_num(sign * values, nan=np.inf)
    yield details.digest


def _thinned(job: Job, found: Records, places: Floats) -> Records:
    used = found.fate == Fate.USED
    km, seed, progress = job.number("DISTANCE_KM"), job.integer("SEED"), job.progress(35, 70)
    used[used] = thin(places[used], found.species[used], km, seed=seed, progress=progress)
    return found.leave_out(~used, Fate.TOO_CLOSE)


def _rows(
    table: WholeRows, found: Records, which: Flags, wkt: str, places: Floats, with_reason: bool
) -> Rows:
    """A layer's points get coordinate columns if it has none, since a CSV holds no geometry."""
    added = [] if table.has_coordinate_columns else ["decimalLongitude", "decimalLatitude"]
    columns = table.columns(*added, *(["reason"] if with_reason else []))
    columns.update(dict.fromkeys(list(columns)[len(table.header) :][: len(added)], float))
    reasons = [[fate.label] if with_reason else [] for fate in Fate]
    rows = (
        [
            *cells,
            *places[at, : len(added)],
            *reasons[found.fate[at]],
            point(*found.points[at].tolist()),
        ]
        for cells, at in zip(table.rows(which), np.flatnonzero(which).tolist())
    )
    return Rows(columns, rows, "Point", wkt)
