"""The distance measures: their speed beside scipy's k-d tree, and on large projections."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

import data
import numpy as np
from harness import QgisProcess
from nichecheck.core import AreaOfApplicability, Mop, Shape, training_from
from ratios import one_core, seconds, with_each_blas
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist
from workloads import in_process, write_layers

PREDICTOR_SETS = ((1, 4, 12, 15, 17), range(1, 20))
REPEATS = 5


def tree_mop(training: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """This and the next two take standardised (cells, predictors) values."""
    return cKDTree(training).query(projection, round(len(training) / 100))[0].mean(axis=1)


def tree_shape(training: np.ndarray, projection: np.ndarray) -> np.ndarray:
    variances, vectors = np.linalg.eigh(np.cov(training.T))
    real = variances > 1e-10
    axes = vectors[:, real] / np.sqrt(variances[real])
    nearest = cKDTree(training @ axes).query(projection @ axes)[0]
    return 100 * nearest / np.linalg.norm(training @ axes, axis=1).mean()


def tree_aoa(training: np.ndarray, projection: np.ndarray) -> np.ndarray:
    tree = cKDTree(training)
    tree.query(training, 2)  # The search that the threshold needs.
    return tree.query(projection)[0] / pdist(training).mean()


def distances() -> None:
    """From Borneo's present to its future, on one core, from arrays to scores."""
    rows = []
    for numbers in PREDICTOR_SETS:
        now, later = (
            data.area(
                *(data.DATA / f"borneo/{time}/bio{number}_borneo.asc" for number in numbers)
            ).cells.values.astype(float)
            for time in ("current", "future")
        )
        for measure, by_tree in (
            (Mop, tree_mop),
            (Shape, tree_shape),
            (AreaOfApplicability, tree_aoa),
        ):
            rows.append([measure.name, len(numbers), *_race(measure, by_tree, now, later)])
    header = ["measure", "predictors", "ours, s", "cKDTree, s", "ratio", "largest relative gap"]
    data.print_table("Distance measures on Borneo", header, rows)


def _race(measure, by_tree, now: np.ndarray, later: np.ndarray) -> list[float]:
    def ours() -> np.ndarray:
        return measure(training_from(now.T)).score(later.T).score

    def theirs() -> np.ndarray:
        mean, spread = now.mean(axis=0), now.std(axis=0, ddof=1)
        return by_tree((now - mean) / spread, (later - mean) / spread)

    with one_core():
        gap = np.abs(ours() / theirs() - 1).max()
        # They take turns, because a machine's speed drifts.
        times = [(seconds(ours), seconds(theirs)) for _ in range(REPEATS)]
    our_time, their_time = np.median(times, axis=0).tolist()
    return [our_time, their_time, their_time / our_time, float(gap)]


def distance_blas() -> None:
    """The same in Debian's Python, with each BLAS that it offers."""
    for name, table in with_each_blas("distances"):
        print(f"\nBLAS: {name}{table}")


def distance_memory() -> None:
    """Whole runs with a report, on ever larger projections. It needs 2 GB of disk."""
    qgis, rows = QgisProcess(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs = {"OUTPUT": "distance.tif", "NOVEL": "novel.tif", "REPORT": "report.html"}
        given = {output: folder / file for output, file in outputs.items()}
        given["PREDICTORS"] = write_layers(folder / "training", 5, 100)
        for side in (707, 2236, 7072):
            given["PROJECTION"] = write_layers(folder / str(side), 5, side)
            for method in ("mop", "shape"):
                measured = in_process(qgis, "distancemap", given | {"METHOD": method})
                rows.append([f"`{method}`", f"{side**2 / 1e6:.2g}M", *measured])
    data.print_table(
        f"Distance maps of 5 predictors and 10,000 training cells, on {os.cpu_count()} cores",
        ["method", "projection cells", "qgis_process, s", "peak MB"],
        rows,
    )
