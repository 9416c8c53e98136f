"""Our speed as a ratio to a peer's, both on one core in the same run."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import data
import numpy as np
import peers
import processing
from harness import CHECKOUT
from nichecheck.core import (
    Pool,
    Protocol,
    Purv,
    SpatialPool,
    Study,
    fit_distribution,
    null_points,
    training_from,
)
from nichecheck.core.models.maxent.rules import feature_letters
from nichecheck.core.nulltests.critical_curve import PAPER_SIZES

SIZES = (6, 12, 20, 50, 90)
REPLICATES = 999
WARM_UP_FITS = 8
REPEATS = 15
SPATIAL_SETS = 40


@contextmanager
def one_core() -> Iterator[None]:
    """Hold this thread, and the threads and programs that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def seconds(
    work: Callable[..., object], *arguments: object, repeats: int = 1, **options: object
) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def run(algorithm: str, **parameters: object) -> dict[str, object]:
    """processing.run, with paths as texts and a temporary OUTPUT, which a chain lacks."""
    plain = json.loads(json.dumps(parameters, default=str))
    if not any(":" in name for name in plain):
        plain.setdefault("OUTPUT", "TEMPORARY_OUTPUT")
    return processing.run(f"nichecheck:{algorithm}", plain)


def jar_seconds(sizes: tuple[int, ...], after: Callable[[int], None] | None = None) -> np.ndarray:
    """The warmed-up jar's time for a random Borneo set of each size, with a call after each."""
    rng, cells = np.random.default_rng(0), data.area(*data.BORNEO).cells
    # A small fit after each one absorbs the pause.
    order = [50] * WARM_UP_FITS + [own for size in sizes for own in (size, 12)]
    timed = range(WARM_UP_FITS, len(order), 2)
    pauses = {number: partial(after, order[number]) for number in timed} if after else None
    fitted = peers.jar_fits(cells, [data.draw(rng, cells, size) for size in order], pauses=pauses)
    return np.array([fitted[number]["seconds"] for number in timed])


def fits() -> None:
    """One null fit on the Borneo grid: drawing the set, fitting it and taking its AUC."""
    from threadpoolctl import threadpool_limits

    rng, cells = np.random.default_rng(0), data.area(*data.BORNEO).cells
    pool, rows = SpatialPool(cells), []

    def elapid_fit(size: int) -> None:
        peers.elapid_fit(cells, data.draw(rng, cells, size), feature_letters("auto", size))

    def spatial_sets(size: int) -> None:
        pool.draw(rng, SPATIAL_SETS, data.draw(rng, cells, size))

    works, times = (_null_distribution(), elapid_fit, spatial_sets), []
    # All take turns, because a machine's speed drifts.
    with one_core(), threadpool_limits(1):
        jars = jar_seconds(
            SIZES * REPEATS, lambda size: times.append([seconds(work, size) for work in works])
        )
    medians = np.median(np.column_stack([jars, times]).reshape(REPEATS, len(SIZES), -1), axis=0)
    for size, (jar, whole, elapid, drawing) in zip(SIZES, medians.tolist()):
        ours = whole / REPLICATES
        ratios = [jar, round(jar / ours), elapid, round(elapid / ours)]
        rows.append(
            [size, feature_letters("auto", size), 1e3 * ours, *ratios, 1e3 * drawing / SPATIAL_SETS]
        )
    header = [
        "cells",
        "features",
        "ours, ms",
        "jar, s",
        "ratio",
        "elapid, s",
        "ratio",
        "drawing a spatial set, ms",
    ]
    data.print_table("One null fit", header, rows)


def with_each_blas(part: str) -> Iterator[tuple[str, str]]:
    """The name of each BLAS that Debian offers, and what a part prints in Debian's Python."""
    for name, folders in (("OpenBLAS", ["openblas-pthread"]), ("reference", ["blas", "lapack"])):
        found = [str(path) for folder in folders for path in Path("/usr/lib").glob(f"*/{folder}")]
        environment = {"LD_LIBRARY_PATH": ":".join(found), "PYTHONPATH": str(CHECKOUT / "scripts")}
        command = ["/usr/bin/python3", str(peers.HERE / "run.py"), part]
        if len(found) == len(folders):
            yield name, subprocess.check_output(command, env=environment, text=True)


def blas() -> None:
    """Null fits with each BLAS that Debian offers."""
    rows = [[name, *printed.split()] for name, printed in with_each_blas("own_fits")]
    header = ["BLAS", *(f"{size} cells" for size in SIZES), "two threads"]
    data.print_table("One null fit in Debian's Python, ms", header, rows)


def own_fits() -> None:
    """Our milliseconds per null fit at each size, and the gain from two threads, for `blas`."""
    work = _null_distribution()
    with one_core():
        times = [[seconds(work, size) for size in SIZES] for _ in range(REPEATS)]
    print(*(f"{1e3 * own / REPLICATES:.3g}" for own in np.median(times, axis=0)))
    one, two = _by_threads("nullauccurve", SIZES="50", REPLICATES=3000).T
    print(f"{np.median(one / two):.3g}")


def _null_distribution() -> Callable[[int], object]:
    cells = data.area(*data.BORNEO).cells
    study, pools = Study(cells), {"area": Pool(cells)}
    return lambda size: null_points(study, pools, [size], replicates=REPLICATES)


def threads() -> None:
    """One thread against two in turn, inside QGIS."""
    jobs = {
        f"{replicates:,} sets of {size}": (
            "nullauccurve",
            {"SIZES": str(size), "REPLICATES": replicates},
        )
        for size, replicates in ((6, 30_000), (12, 30_000), (20, 6000), (50, 6000))
    }
    jobs["15 species, area null"] = ("nullmodeltest", {"OCCURRENCES": data.MACARANGA})
    one = {"OCCURRENCES": data.MACARANGA, "SPECIES": "Macaranga auriculata"}
    jobs["29 cells, withheld"] = ("nullmodeltest", one | {"STATISTIC": "withheld"})
    rows = []
    for name, (algorithm, given) in jobs.items():
        times = _by_threads(algorithm, **given)
        lowest, middle, highest = np.quantile(times[:, 0] / times[:, 1], [0, 0.5, 1])
        rows.append([name, *np.median(times, axis=0), middle, f"{lowest:.2f} to {highest:.2f}"])
    data.print_table("Threads", ["job", "one, s", "two, s", "ratio", "its range"], rows)


def _by_threads(algorithm: str, **given: object) -> np.ndarray:
    """Five pairs of times on Borneo, with one thread and then with two."""
    work = partial(run, algorithm, PREDICTORS=data.BORNEO, **given)
    return np.array([[seconds(work, THREADS=count) for count in (1, 2)] for _ in range(5)])


def paper() -> None:
    """The experiment of Raes & ter Steege, and the jar's time for it as projected from a sample."""
    given = {"PREDICTORS": data.BORNEO, "COLLECTIONS": data.MACARANGA}
    ours = seconds(run, "nullauccurve", **given, NULLS=["area", "collections"]) + seconds(
        run, "collectionbiastest", **given
    )
    with one_core():
        *curve, bias = jar_seconds((*PAPER_SIZES, 364)).tolist()
    jar = (2 * sum(curve) + bias) * REPLICATES
    row = [f"{(2 * len(curve) + 1) * REPLICATES:,}", os.cpu_count(), ours, jar / 3600]
    data.print_table(
        "The paper's experiment",
        ["null fits", "our cores", "ours, s", "jar on one core, hours"],
        [row],
    )


def purv() -> None:
    """The computing alone, and the whole run from layer files to a raster file."""
    rows = []
    with tempfile.TemporaryDirectory() as folder, one_core():
        for name, layers, (west, south, east, north) in (
            ("5, a box", data.PAPER_FIVE, (-84, 35, -83, 36)),
            ("5, all cells", data.PAPER_FIVE, (-100, 20, -60, 50)),
            ("10, a box", data.APPALACHIA[:10], (-84, 35, -83, 36)),
        ):
            ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
            box = Path(folder, f"{name}.geojson")
            box.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
            *theirs, novel = peers.in_r_environment(
                "Rscript", peers.HERE / "purv.R", box, *layers
            ).split()

            cells = data.area(*layers).cells
            values = np.ascontiguousarray(cells.values.T, float)
            inside = ((cells.places > (west, south)) & (cells.places < (east, north))).all(axis=1)
            given = {"PREDICTORS": layers, "TRAINING_AREA": box, "THREADS": 1}
            found = round(run("purvmap", **given)["PURV_NOVEL_SHARE"] * len(cells))
            ours = (
                seconds(_score, values[:, inside], values, repeats=5),
                seconds(run, "purvmap", **given, repeats=5),
            )
            each = 1e9 / len(cells) / (len(layers) * (len(layers) - 1))
            rows.append([name, f"{found:,} / {int(novel):,}"])
            for own, other in zip(ours, map(float, theirs)):
                rows[-1] += [own * each, round(other * each), round(other / own)]
    header = [
        "predictors, training area",
        "novel cells, ours / R's",
        "computing: ours",
        "R",
        "ratio",
        "whole run: ours",
        "R",
        "ratio",
    ]
    data.print_table("PURV on Appalachia, in ns per cell and pair", header, rows)


def _score(training: np.ndarray, projection: np.ndarray) -> None:
    Purv(training_from(training), list(map(str, range(len(training))))).score(projection)


def projection() -> None:
    """Cloglog suitability of 188,480 cells from a fitted model."""
    from threadpoolctl import threadpool_limits

    borneo, rows = data.area(*data.BORNEO), []
    values = np.tile(data.area(*data.BORNEO_FUTURE).cells.values, (20, 1))
    with one_core(), threadpool_limits(1):
        for name in ("Macaranga umbrosa", "Macaranga lowii"):
            cells = borneo.recorded(data.MACARANGA)[name]
            letters = feature_letters("auto", len(cells))
            models = (
                fit_distribution(Study(borneo.cells), cells, Protocol()),
                peers.elapid_fit(borneo.cells, cells, letters),
            )
            ours, theirs = (
                1e9 * seconds(model.predict, values, repeats=5) / len(values) for model in models
            )
            rows.append([letters, ours, round(theirs), theirs / ours])
    data.print_table("Projection", ["features", "ours, ns per cell", "elapid, ns", "ratio"], rows)
