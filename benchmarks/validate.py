"""Usage: make validate [ARGS="part ..."]. Agreement with maxent.jar, and the tests' error rates."""

from __future__ import annotations

import sys

import harness

harness.link_package()

import data  # noqa: E402
import novelty_truth  # noqa: E402
import numpy as np  # noqa: E402
import peers  # noqa: E402
from nichecheck import core  # noqa: E402
from nichecheck.core.parallel.tasks import threads  # noqa: E402
from thinning import thinning  # noqa: E402


def agreement() -> None:
    """Real, random and narrow species on three areas, fitted by both programs."""
    rng, rows = np.random.default_rng(0), []
    for name, layers, records, features in (
        ("Appalachia, 20 layers", data.APPALACHIA, data.DIAPENSIACEAE, "auto"),
        ("Appalachia, 5 layers", data.PAPER_FIVE, data.DIAPENSIACEAE, "auto"),
        ("Appalachia, 5 layers", data.PAPER_FIVE, data.DIAPENSIACEAE, "lqhpt"),
        ("Appalachia, 2 layers", data.PAPER_FIVE[:2], data.DIAPENSIACEAE, "auto"),
        ("Brazil, 4 layers", data.BRAZIL, data.DATA / "brazil/myrcia_hatschbachii.csv", "auto"),
    ):
        area = data.area(*layers)
        study = core.Study(core.sample_cells(area.cells, 10_000, 1), core.Method(features=features))
        sets = [cells for cells in area.recorded(records).values() if len(cells) >= 5]
        sets += [
            data.draw(rng, area.cells, size) for size in (5, 8, 12, 15, 20, 30, 50, 100, 300) * 3
        ]
        sets += [blob(rng, area, size, 25) for size in (8, 12, 20, 60) * 2]
        gaps = []
        for cells, jar in zip(sets, peers.jar_fits(study.background.cells, sets, features)):
            ours = core.fit_distribution(study, cells, core.Protocol(importance=False)).summary
            gaps.append(
                [
                    ours["auc"] - float(jar["Training AUC"]),
                    ours["gain"] - float(jar["Regularized training gain"]),
                ]
            )
        auc, gain = np.transpose(gaps)
        rows.append(
            [
                name,
                features,
                len(sets),
                *(
                    f"{gap:.4f}"
                    for gap in (abs(auc).mean(), abs(auc).max(), gain.min(), gain.max())
                ),
            ]
        )
    data.print_table(
        "Ours minus the jar's",
        ["area", "features", "sets", "mean AUC gap", "largest", "lowest gain gap", "highest"],
        rows,
    )

    borneo, future = data.area(*data.BORNEO), data.area(*data.BORNEO_FUTURE).cells
    species, study, rows = borneo.recorded(data.MACARANGA), core.Study(borneo.cells), []
    for (name, cells), jar in zip(
        species.items(), peers.jar_fits(borneo.cells, list(species.values()), projection=future)
    ):
        ours = core.fit_distribution(study, cells, core.Protocol(importance=False)).predict(
            future.values
        )[0]
        rows.append([name, f"{np.corrcoef(ours, jar['projection'])[0, 1]:.4f}"])
    data.print_table(
        "Cloglog maps of Borneo's future", ["species", "correlation with the jar's"], rows
    )


def blob(rng: np.random.Generator, area: data.Area, count: int, deviation: float) -> core.Cells:
    """A species with no niche: a Gaussian cloud, so many cells wide, around a random cell."""
    places = area.cells.places / area.transform[1]
    distances = ((places - places[rng.integers(len(places))]) ** 2).sum(axis=1)
    return data.draw(rng, area.cells, count, np.exp(-distances / (2 * deviation**2)))


def significant(
    study: core.Study, species: list[core.Cells], pools: dict[str, core.Pool], **options: object
) -> str:
    with threads() as executor:
        results = core.null_model_test(
            study, dict(enumerate(species)), pools, executor=executor, **options
        )
    return f"{np.mean([result.significant for result in results]):.1%}"


def calibration() -> None:
    """600 random species of 6 to 40 cells, each tested against the null that it came from."""
    rng, rows = np.random.default_rng(0), []
    for name, layers, records in (
        ("Borneo", data.BORNEO, data.MACARANGA),
        ("Appalachia", data.APPALACHIA, data.DIAPENSIACEAE),
    ):
        area = data.area(*layers)
        study = core.Study(core.sample_cells(area.cells, 10_000, 1))
        ids, effort = np.unique(
            np.concatenate([own.ids for own in area.recorded(records).values()]), return_counts=True
        )
        collected = area.cells.take(area.cells.ids.searchsorted(ids))
        pools = {
            "area": core.Pool(area.cells),
            "collections": core.Pool(collected),
            "effort": core.Pool(collected, effort),
        }
        for statistic in ("training", "withheld"):
            rows.append([name, statistic])
            for null, pool in pools.items():
                species = [
                    data.draw(rng, pool.cells, size, pool.weights)
                    for size in (6, 12, 20, 28, 40) * 120
                ]
                rows[-1].append(significant(study, species, {null: pool}, statistic=statistic))
    data.print_table(
        "False positives at 5%", ["area", "statistic", "area", "collections", "effort"], rows
    )


def power() -> None:
    """200 species of 20 cells of each kind on Borneo, with 99 replicates."""
    rng, area, rows = np.random.default_rng(0), data.area(*data.BORNEO), []
    study, altitude = core.Study(area.cells), area.cells.values[:, 0].astype(float)
    pools = {"area": core.Pool(area.cells), "spatial": core.SpatialPool(area.cells)}
    kinds = {
        "blob, SD 8 cells": lambda: blob(rng, area, 20, 8),
        "blob, SD 18 cells": lambda: blob(rng, area, 20, 18),
        "only above 1,000 m": lambda: data.draw(rng, area.cells, 20, 1.0 * (altitude > 1000)),
        "only above 700 m": lambda: data.draw(rng, area.cells, 20, 1.0 * (altitude > 700)),
        "bell curve at 1,200 m, SD 300 m": lambda: data.draw(
            rng, area.cells, 20, np.exp(-(((altitude - 1200) / 300) ** 2) / 2)
        ),
        "e times as likely per 500 m": lambda: data.draw(
            rng, area.cells, 20, np.exp(altitude / 500)
        ),
    }
    for name, make in kinds.items():
        species = [make() for _ in range(200)]
        tests = [("area", "training"), ("area", "withheld"), ("spatial", "training")]
        rows.append(
            [
                name,
                *(
                    significant(
                        study, species, {null: pools[null]}, replicates=99, statistic=statistic
                    )
                    for null, statistic in tests
                ),
            ]
        )
    data.print_table(
        "Called significant at 5%", ["species", "area", "area, withheld", "spatial"], rows
    )


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (agreement, calibration, power, novelty_truth.novelty, thinning)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
