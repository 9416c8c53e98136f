"""The tables of the null-model tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.models.evaluation import STATISTICS, Measured
from ...core.models.study import OK
from ...core.nulltests.nulls import NULLS
from ...core.nulltests.species import SpeciesResult
from ...layers.output.vectors import Rows, point
from ...layers.records.records import Fate, Records
from .procedure import settings_cells

NullSets = tuple[str, int, "str | None", Measured]
"""A null, its number of cells, the species if the sets are its own, and the sets."""


def species_table(
    results: Sequence[SpeciesResult],
    nulls: Sequence[str],
    statistic: str = "training",
    records: Records | None = None,
) -> Rows:
    """A row per species. Measures beyond the deciding one come after the standard columns."""
    extras = STATISTICS[statistic].measures[1:]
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
    columns |= {"statistic": str, "observed": float, "regularization": float, "predictors": str}
    if STATISTICS[statistic].validates:
        columns["model_features"] = str
    counts = records.counts() if records else {}

    def row(result: SpeciesResult) -> list[Any]:
        cells = {**vars(result), **result.observed, "species": result.name}
        cells |= {"statistic": statistic, "observed": result.statistic}
        if model := result.model:
            cells |= settings_cells(model) | {"features": result.features}
            cells["model_features"] = model.features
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
    """A row per random set. The AUC comes first, whichever measure decides."""
    order = sorted(range(len(measures)), key=lambda index: measures[index] != "auc")
    columns: dict[str, type] = {"null": str, "cells": int, "species": str, "replicate": int}
    rows = (
        (*owner, replicate, *values)
        for *owner, sets in distributions
        for replicate, values in enumerate(sets.values[:, order].tolist(), 1)
    )
    return Rows(columns | {measures[index]: float for index in order}, rows)


def verdict_points(results: Sequence[SpeciesResult], records: Records) -> Rows:
    """Each record, with its species' verdict."""
    tested: dict[str | None, Any] = {
        result.name: (result.verdict, result.p_value) for result in results
    }
    columns = {"verdict": str, "p_value": float}
    return points_table(records, columns, lambda _, name: tested.get(name, ("not tested", None)))


def points_table(
    records: Records,
    columns: Mapping[str, type],
    cells_of: Callable[[int, str | None], Sequence[Any]],
) -> Rows:
    """Each record with what became of it, and further columns from its position and species."""
    names, fates = [*records.names, None], [fate.label for fate in Fate]
    points = np.where(np.isfinite(records.points), records.points, np.nan)
    rows = (
        (at + 1, names[index], *cells_of(at, names[index]), fates[fate], x, y, point(x, y))
        for at, (index, fate, (x, y)) in enumerate(
            zip(records.species, records.fate, map(np.ndarray.tolist, points))
        )
    )
    every = {"record": int, "species": str, **columns, "fate": str, "x": float, "y": float}
    return Rows(every, rows, "Point", records.crs)
