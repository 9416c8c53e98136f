"""The tables of the null-model tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ...core.models.species import OK
from ...core.nulltests.nulls import NULLS
from ...core.nulltests.simulation import Measured
from ...core.nulltests.species import SpeciesResult
from ...layers.output.vectors import Rows, point
from ...layers.records.records import Fate, Records

NullSets = tuple[str, int, "str | None", Measured]
"""A null, its number of cells, the species if the sets are its own, and the sets."""


def species_table(
    results: Sequence[SpeciesResult],
    nulls: Sequence[str],
    measures: Sequence[str] = ("auc",),
    records: Records | None = None,
) -> Rows:
    """A row per species. Measures beyond the AUC come after the standard columns."""
    extras = measures[1:]
    columns: dict[str, type] = {
        "species": str,
        "status": str,
        "records": int,
        "cells": int,
        "features": str,
        "auc": float,
    }
    columns |= {f"{null}_{part}": float for null in nulls for part in ("critical", "p", "ses")}
    columns |= {"decided_by": str, "p_value": float, "q_value": float, "significant": int}
    for measure in extras:
        columns[measure] = float
        columns |= {f"{null}_{measure}_{part}": float for null in nulls for part in ("p", "ses")}
    columns |= {"used_records": int, "failed_fits": int, "unconverged_fits": int}
    counts = records.counts() if records else {}

    def row(result: SpeciesResult) -> list[Any]:
        cells = {**vars(result), **result.observed, "species": result.name}
        cells["records"], cells["used_records"] = counts.get(result.name, (None, None))
        for null, against in result.nulls.items():
            cells[f"{null}_critical"] = against.critical
            for measure, comparison in against.comparisons.items():
                stem = f"{null}_{measure}" if measure in extras else null
                cells[f"{stem}_p"] = comparison.p_value
                cells[f"{stem}_ses"] = comparison.effect_size
        return [cells.get(column) for column in columns]

    return Rows(columns, map(row, results))


def verdict_counts(results: Sequence[SpeciesResult]) -> dict[str, Any]:
    """The numbers TESTED and SIGNIFICANT."""
    return {
        "TESTED": sum(result.status == OK for result in results),
        "SIGNIFICANT": sum(bool(result.significant) for result in results),
    }


def null_sets_of(results: Sequence[SpeciesResult], nulls: Sequence[str]) -> Iterator[NullSets]:
    """Each null distribution once."""
    for null in nulls:
        distinct = {
            (result.cells, result.name if NULLS[null].per_species else None): result.nulls[
                null
            ].sets
            for result in results
            if null in result.nulls
        }
        yield from ((null, *key, distinct[key]) for key in sorted(distinct))


def null_values_table(
    distributions: Iterable[NullSets], measures: Sequence[str] = ("auc",)
) -> Rows:
    """A row per random set."""
    columns: dict[str, type] = {"null": str, "cells": int, "species": str, "replicate": int}
    rows = (
        (*owner, replicate, *values)
        for *owner, sets in distributions
        for replicate, values in enumerate(sets.values.tolist(), 1)
    )
    return Rows(columns | dict.fromkeys(measures, float), rows)


def points_table(results: Sequence[SpeciesResult], records: Records) -> Rows:
    """Each record, with what became of it and its species' verdict."""
    tested: dict[str | None, Any] = {
        result.name: (result.verdict, result.p_value) for result in results
    }
    species = [(name, *tested.get(name, ("not tested", None))) for name in [*records.names, None]]
    fates = [fate.label for fate in Fate]
    columns = {
        "record": int,
        "species": str,
        "verdict": str,
        "p_value": float,
        "fate": str,
        "x": float,
        "y": float,
    }
    points = np.where(np.isfinite(records.points), records.points, np.nan)
    rows = (
        (number, *species[index], fates[fate], x, y, point(x, y))
        for number, (index, fate, (x, y)) in enumerate(
            zip(records.species, records.fate, map(np.ndarray.tolist, points)), 1
        )
    )
    return Rows(columns, rows, "Point", records.crs)
