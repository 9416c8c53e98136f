"""Usage: make jar-answers. Writes what maxent.jar gives on the example island, for the tests."""

import csv

import harness

harness.link_package()

import numpy as np  # noqa: E402
import peers  # noqa: E402
from generated import island_cases  # noqa: E402
from nichecheck.core import Cells  # noqa: E402

SETTINGS = (("auto", 1), ("lq", 0.5), ("h", 2), ("lqhpt", 1))
COLUMNS = {
    "cells": "#Training samples",
    "iterations": "Iterations",
    "auc": "Training AUC",
    "gain": "Regularized training gain",
    "entropy": "Entropy",
    "min_presence": "Minimum training presence Cloglog threshold",
    "p10_presence": "10 percentile training presence Cloglog threshold",
    "max_sss": "Maximum training sensitivity plus specificity Cloglog threshold",
    "max_sss_area": "Maximum training sensitivity plus specificity area",
}


def main() -> None:
    species, backgrounds = island_cases()
    with (harness.CHECKOUT / "test/data/jar_island.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["background", "features", "regularization", "species", *COLUMNS])
        for name, cells in backgrounds.items():
            # The jar knows no weights, so a cell's row is repeated.
            values = np.repeat(cells.values, cells.counted.astype(int), axis=0)
            repeated = Cells(np.arange(len(values)), values)
            for features, multiplier in SETTINGS:
                fits = peers.jar_fits(
                    repeated, [*species.values()], features, multiplier=multiplier
                )
                writer.writerows(
                    [name, features, multiplier, one, *map(fit.get, COLUMNS.values())]
                    for one, fit in zip(species, fits)
                )


if __name__ == "__main__":
    main()
