"""How often species with a known niche are found."""

from __future__ import annotations

import data
import numpy as np
from false_positives import rate, study_of, verdicts
from nichecheck import core
from nichecheck.core.nulltests.significance import compare
from nichecheck.core.nulltests.simulation import Experiment, Request, simulate


def niche(rng: np.random.Generator, effort: core.Pool, count: int, width: float) -> core.Cells:
    """A Gaussian niche on two random predictors, so many deviations wide, as collectors find it."""
    area = data.area(*data.BORNEO).cells.values
    columns = rng.choice(area.shape[1], 2, False)
    values = effort.cells.values[:, columns].astype(float)
    distances = (values - values[rng.integers(len(values))]) / area[:, columns].std(axis=0) / width
    suitability = np.exp(-(distances**2).sum(axis=1) / 2)
    return data.draw(rng, effort.cells, count, effort.weights * suitability + 1e-300)


def gain() -> None:
    """200 niches of each kind on Borneo's 20 layers, sampled with the real effort."""
    rng, area, rows = np.random.default_rng(0), data.area(*data.BORNEO), []
    for title, path in (("Macaranga", data.MACARANGA), ("mammals", data.MAMMALS)):
        pools = area.pools(*area.records(path))
        studies = [study_of(pools, correction) for correction in ("none", "effort")]
        for width, count in ((1, 12), (1, 30), (0.5, 12), (0.5, 30)):
            species = [niche(rng, pools["effort"], count, width) for _ in range(200)]
            found = [verdicts(study, species, {"effort": pools["effort"]}) for study in studies]
            rows.append([title, f"{width:g}", count, *map(rate, found)])
    header = ["effort", "niche width", "cells", "the paper's AUC", "corrected gain"]
    data.print_table("Niches found", header, rows)


def tuned() -> None:
    """150 such niches of 30 cells and width 1, with the mammals' effort and tuning by AUC."""
    rng, area, rows = np.random.default_rng(0), data.area(*data.BORNEO), []
    pools = area.pools(*area.records(data.MAMMALS))
    effort = pools["effort"]
    ids = np.array([niche(rng, effort, 30, 1).ids for _ in range(150)])
    sets = effort.cells.take(effort.cells.ids.searchsorted(ids))
    for correction in ("none", "effort"):
        for tuning in (None, core.Tuning("auc")):
            background = study_of(pools, correction).background
            study = core.Study(background, core.Method(tuning=tuning), correction=correction)
            # This statistic measures the gain and the training AUC of the same fits.
            experiment = Experiment(study, {"effort": effort}, "gain")
            (nulls,) = simulate(experiment, [Request("effort", 30, 299)], None, lambda _: None)
            observed = experiment.measured.compute(study.method, *study.training(sets))
            rows.append([correction, "auc" if tuning else "none"])
            for values, column in zip(observed.values.T[::-1], nulls.values.T[::-1]):
                rows[-1].append(rate([compare(one, column).p_value <= 0.05 for one in values]))
    data.print_table("Tuned models", ["BIAS_CORRECTION", "TUNE", "training AUC", "gain"], rows)


def clustered() -> None:
    """100 species of 20 cells of each kind on Borneo's 20 layers, with 39 replicates."""
    rng, area, rows = np.random.default_rng(0), data.area(*data.BORNEO), []
    study, altitude = core.Study(area.cells), area.cells.values[:, 0].astype(float)
    pools = {"area": core.Pool(area.cells), "spatial": core.SpatialPool(area.cells)}

    def by_altitude(weights: np.ndarray) -> list[core.Cells]:
        return [data.draw(rng, area.cells, 20, weights) for _ in range(100)]

    tests = [(null, statistic) for null in pools for statistic in ("training", "gain")]
    tests.insert(2, ("area", "withheld"))
    for title, species in {
        "blob, SD 8 cells": [data.blob(rng, area, 20, 8) for _ in range(100)],
        "blob, SD 18 cells": [data.blob(rng, area, 20, 18) for _ in range(100)],
        "only above 700 m": by_altitude(1.0 * (altitude > 700)),
        "bell curve at 1,200 m, SD 300 m": by_altitude(
            np.exp(-(((altitude - 1200) / 300) ** 2) / 2)
        ),
        "e times as likely per 500 m": by_altitude(np.exp(altitude / 500)),
    }.items():
        rows.append([title])
        for null, statistic in tests:
            options = {"replicates": 39 if null == "spatial" else 999, "statistic": statistic}
            rows[-1].append(rate(verdicts(study, species, {null: pools[null]}, **options)))
    data.print_table("Clustered species", ["species", *map(", ".join, tests)], rows)


PARTS = (gain, tuned, clustered)
