"""What sampling a large training area does to the distance measures."""

from __future__ import annotations

from unittest.mock import patch

import data
import numpy as np
from nichecheck.core import AreaOfApplicability, Mop, Shape, training_from
from nichecheck.core.novelty import training as training_module
from nichecheck.core.novelty.neighbours import Neighbours
from novelty_truth import BIOCLIM

TRAINING_CELLS, PROJECTED_CELLS = 100_000, 2000
PAIRS = 2_000_000
"""So many random pairs give the mean distance between cells to about 0.05%."""


def unsampled(now: np.ndarray, later: np.ndarray) -> dict[type, tuple[np.ndarray, np.ndarray]]:
    """Each measure's scores and verdicts from every training cell."""
    training, rng = training_from(now), np.random.default_rng(0)
    outside = (training.moments.outside(later) < 0).any(axis=0)
    shape = Shape(training).score(later)
    now, later = map(training.moments.standardise, (now, later))
    search = Neighbours(now)
    first, second = rng.integers(now.shape[1], size=(2, PAIRS))
    unit = np.sqrt(sum((row[first] - row[second]) ** 2 for row in now)).mean()
    to_next, nearest = 2 * search.mean_distance(now, 2), search.mean_distance(later)
    lower, upper = np.percentile(to_next, [25, 75])
    return {
        Mop: (search.mean_distance(later, now.shape[1] // 100), outside),
        Shape: (shape.score, shape.novel),
        AreaOfApplicability: (nearest / unit, nearest > upper + 1.5 * (upper - lower)),
    }


def novelty_sampling() -> None:
    """From the north of Appalachia to random cells of the rest."""
    rows = []
    for predictors in (5, 19):
        layers = (data.DATA / f"appalachia/climate/bio_{n}.tif" for n in BIOCLIM[:predictors])
        now, rest = np.split(data.area(*layers).cells.values.T.astype(float), [TRAINING_CELLS], 1)
        later = np.random.default_rng(0).choice(rest, PROJECTED_CELLS, False, axis=1)
        for measure, (scores, novel) in unsampled(now, later).items():
            rows.append([measure.name, predictors])
            for held in (TRAINING_CELLS, TRAINING_CELLS // 10):
                with patch.object(training_module, "SAMPLE_CELLS", held):
                    found = measure(training_from(now)).score(later)
                # A cell with a twin in the training area has no relative error.
                ratios = found.score[scores > 0] / scores[scores > 0]
                errors = np.percentile(np.abs(ratios - 1), [50, 99])
                rows[-1] += [f"{share:.1%}" for share in (*errors, (found.novel != novel).mean())]
    columns = ["99th percentile", "verdicts changed"]
    header = ["all held: median error", *columns, "a tenth held: median error", *columns]
    data.print_table("Sampling the training area", ["measure", "predictors", *header], rows)
