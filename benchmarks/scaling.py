"""Usage: PYTHONPATH=scripts python3 benchmarks/scaling.py. How null fits gain from threads.

It needs neither QGIS nor the real data, so it runs on any machine with numpy and scipy.
"""

from __future__ import annotations

import os
import sys
import time

import harness

harness.link_package()

import numpy as np  # noqa: E402
from nichecheck import core  # noqa: E402
from nichecheck.core.parallel.tasks import threads  # noqa: E402
from scipy.ndimage import gaussian_filter  # noqa: E402

JOBS = {
    "12 cells, 20 predictors": (12, 20, None, 3000),
    "50 cells, 20 predictors": (50, 20, None, 900),
    "46 cells, 6 predictors, tuned": (46, 6, core.Tuning("auc"), 150),
}
"""Cells, predictors, tuning, and replicates for each thread."""


def landscape(predictors: int) -> core.Cells:
    """10,000 cells of smooth, correlated layers, in whole numbers as WorldClim has them."""
    rng = np.random.default_rng(0)
    factors = gaussian_filter(rng.normal(size=(6, 100, 100)), (0, 6, 6)).reshape(6, -1)
    values = factors.T @ rng.normal(size=(6, predictors)) * 400
    values = np.round(values + rng.normal(0, 4, values.shape)).astype(np.float32)
    return core.Cells(np.arange(10_000), values, np.indices((100, 100)).reshape(2, -1).T / 10)


def main(counts: list[int]) -> None:
    print("job | ms per set on one thread | " + " | ".join(f"{count} threads" for count in counts))
    for title, (size, predictors, tuning, replicates) in JOBS.items():
        cells = landscape(predictors)
        study, pools = core.Study(cells, core.Method(tuning=tuning)), {"area": core.Pool(cells)}
        core.null_points(study, pools, [size], replicates=19)
        times = []
        for count in (1, *counts):
            with threads(count) as executor:
                started, sets = time.perf_counter(), replicates * max(count, 3)
                core.null_points(study, pools, [size], replicates=sets, executor=executor)
                times.append((time.perf_counter() - started) / sets)
        gains = " | ".join(f"{times[0] / seconds:.1f}" for seconds in times[1:])
        print(f"{title} | {1e3 * times[0]:.3g} | {gains}", flush=True)


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [n for n in (2, 4, 8, 16) if n <= (os.cpu_count() or 1)])
