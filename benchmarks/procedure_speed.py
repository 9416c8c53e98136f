"""What tuning, weights and weak penalties cost, on one core."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import data
import numpy as np
import peers
from nichecheck import core
from nichecheck.core.nulltests.simulation import Experiment, Request, simulate
from ratios import one_core, seconds

CELLS = 46
WARM_UP_FITS = 3
REPEATS = 5


def per_set(study: core.Study, pool: core.Pool, cells: int, sets: int, null: str = "area") -> float:
    """The seconds of one null set, drawn and measured by the default statistic."""
    experiment = Experiment(study, {null: pool}, "auto")
    return seconds(simulate, experiment, [Request(null, cells, sets)], None, lambda _: None) / sets


def tuning() -> None:
    """20 candidates on four blocks and on all cells, for random sets on six Borneo layers."""
    rng, cells = np.random.default_rng(0), data.area(*data.BORNEO_SIX).cells
    grid, pool = core.Tuning("auc"), core.Pool(cells)
    method = core.Method(tuning=grid)
    study = core.Study(cells, method)
    # What is left of the background, and of a set, without the south-western block.
    rest = cells.take((cells.places > np.median(cells.places, axis=0)).any(axis=1))

    def tune() -> None:
        method.fit(core.Study(cells, method).training_of(data.draw(rng, cells, CELLS)))

    def compare() -> None:
        core.compare_candidates(core.Study(cells, method), "", data.draw(rng, cells, CELLS))

    def jar_mean(background: core.Cells, size: int, count: int, *settings: object) -> float:
        sets = [data.draw(rng, background, size) for _ in range(WARM_UP_FITS + count)]
        fits = peers.jar_fits(background, sets, settings[0], multiplier=settings[1])
        return float(np.mean([fit["seconds"] for fit in fits[WARM_UP_FITS:]]))

    works = {
        "a null set": partial(per_set, study, pool, CELLS, 333),
        "a species, with preparation": partial(seconds, tune, repeats=3),
        "the same, with every measure of `tunemodels`": partial(seconds, compare, repeats=3),
    }
    jar, times = 0.0, []
    with one_core():
        # We take turns with the jar, because a machine's speed drifts.
        for features in grid.features:
            for multiplier in grid.multipliers:
                jar += 4 * jar_mean(rest, CELLS * 3 // 4, 4, features, multiplier)
                jar += jar_mean(cells, CELLS, 2, features, multiplier)
            times.append([work() for work in works.values()])
    rows = [
        [title, f"{ours:.3g}", f"{jar:.1f}", f"{jar / ours:,.0f}"]
        for title, ours in zip(works, np.median(times, axis=0))
    ]
    data.print_table("Tuning", ["tuning", "ours, s", "jar, s", "ratio"], rows)


def costs() -> None:
    """A null fit of 30 cells at other settings, as a multiple of the default's time."""
    columns = []
    for layers in (data.BORNEO_SIX, data.BORNEO):
        area = data.area(*layers)
        cells, effort = area.cells, area.pools(*area.records(data.MACARANGA))["effort"]
        pool = core.Pool(cells)
        by_area = core.Pool(replace(cells, weights=np.cos(np.radians(cells.places[:, 1]))))
        weighted = core.Study(by_area.background(10_000, 1))
        corrected = core.Study(effort.background(10_000, 1), correction="effort")
        even = core.Study(cells)
        works = {
            "default, in ms": partial(per_set, even, pool, 30, 999),
            "weighted by ground area": partial(per_set, weighted, by_area, 30, 999),
            "corrected for effort": partial(per_set, corrected, effort, 30, 999, "effort"),
        }
        for multiplier in (0.5, 0.25, 0.1):
            study = core.Study(even.background, core.Method(regularization=multiplier))
            works[f"multiplier {multiplier}"] = partial(per_set, study, pool, 30, 96)
        with one_core():
            times = np.array([[work() for work in works.values()] for _ in range(REPEATS)])
        columns.append([1e3 * np.median(times[:, 0]), *np.median(times / times[:, :1], axis=0)[1:]])
    header = ["null fit", "6 predictors", "20 predictors"]
    data.print_table("Costs", header, [list(row) for row in zip(works, *columns)])
