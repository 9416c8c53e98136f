"""Critical AUC by number of cells: Figure 1 of Raes & ter Steege (2007)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from .. import limits
from ..errors import NicheCheckError
from ..models.evaluation import Measured
from ..models.study import Study
from ..parallel.tasks import Progress, ignore_progress
from ..sampling.pools import Pool
from .significance import check_replicates, critical_value
from .simulation import Experiment, simulate
from .species import SpeciesResult, judge, with_q_values

PAPER_SIZES = (*range(5, 31), *range(35, 51, 5), *range(60, 101, 10))
BENDS_FROM = 8
"""A segment with this many sizes gets a second-degree term."""
SLACK = 0.01
"""Two programs may differ by this share of cells along a coast."""


@dataclass(frozen=True)
class CurvePoint:
    """One null at one size. `sets` is None where the size is more than half the pool."""

    null: str
    cells: int
    features: str
    sets: Measured | None
    critical: float = np.nan
    fitted: float = np.nan


@dataclass(frozen=True)
class FittedModel:
    """A model that was fitted elsewhere."""

    name: str
    cells: int
    auc: float
    background: float | None = None
    """Its number of background points, where maxent.jar gave it."""

    @property
    def is_testable(self) -> bool:
        """Whether null sets of its size can be fitted."""
        return 2 <= self.cells <= limits.SET_CELLS.most


def check_backgrounds(models: Sequence[FittedModel], study: Study, size: int) -> None:
    """Raise if a model's number of background points cannot be that of the study.

    The jar counts the presences that it adds, and each repeat of a row. From a bias file it draws
    `size` points with replacement.
    """
    cells = study.background.cells
    ours = {len(cells)}
    if study.correction == "effort":
        ours |= {int(cells.counted.sum()), size}
    for model in models:
        if model.background is not None and not any(
            count * (1 - SLACK) <= model.background <= count * (1 + SLACK) + model.cells
            for count in ours
        ):
            raise NicheCheckError(
                f"'{model.name}' was fitted with {model.background:,.0f} background points, but "
                f"the background here has {len(cells):,} cells, so its AUC cannot be compared with "
                "these null models. If Maxent had a background file, give it as COLLECTIONS; if "
                "it had a bias file, give that as COLLECTION_RASTER; with either, set "
                "BIAS_CORRECTION to 'effort'. Otherwise give the PREDICTORS, STUDY_AREA and "
                "BACKGROUND of that run."
            )


def null_points(
    study: Study,
    pools: Mapping[str, Pool],
    sizes: Sequence[int],
    *,
    replicates: int = 999,
    alpha: float = 0.05,
    executor: Executor | None = None,
    progress: Progress = ignore_progress,
) -> list[CurvePoint]:
    """The null distributions that `null_model_test` would use, ordered by null and size."""
    check_replicates(replicates, alpha)
    experiment = Experiment(study, pools)
    wanted = [(null, int(size)) for null in experiment.nulls for size in sorted(set(sizes))]
    requests = [experiment.request(null, size, replicates) for null, size in wanted]
    results = iter(simulate(experiment, list(filter(None, requests)), executor, progress))
    points = []
    for (null, size), request in zip(wanted, requests):
        sets = next(results) if request else None
        critical = critical_value(sets.deciding, alpha) if sets else np.nan
        points.append(CurvePoint(null, size, study.method.describe(size), sets, critical))
    return points


def segments(points: Sequence[CurvePoint]) -> list[list[CurvePoint]]:
    """Runs of points with one null and one choice of feature classes."""
    runs = groupby(points, lambda point: (point.null, point.features, point.sets is None))
    return [list(run) for _, run in runs]


def fit_curve(points: Sequence[CurvePoint]) -> list[CurvePoint]:
    """The points with a least-squares polynomial in log(cells) fitted to each segment."""
    fitted = []
    for segment in segments(points):
        size = np.log([point.cells for point in segment])
        curve = np.array([point.critical for point in segment])
        if len(segment) > 2 and segment[0].sets:
            curve = np.polyval(np.polyfit(size, curve, 1 + (len(segment) >= BENDS_FROM)), size)
        fitted += [replace(p, fitted=min(float(at), 1)) for p, at in zip(segment, curve)]
    return fitted


def judge_models(
    models: Sequence[FittedModel],
    points: Sequence[CurvePoint],
    pools: Mapping[str, Pool],
    alpha: float,
) -> list[SpeciesResult]:
    """Judge each model against the null sets of its own size, which `points` must include."""
    results = []
    for model in models:
        of_size = [point for point in points if point.cells == model.cells]
        result = SpeciesResult(
            model.name, model.cells, "too few or too many cells", observed={"auc": model.auc}
        )
        if of_size:
            nulls = {point.null: point.sets for point in of_size if point.sets}
            result = judge(replace(result, features=of_size[0].features), nulls, pools, alpha)
        results.append(result)
    return with_q_values(results)
