"""The collection-bias test of Raes & ter Steege (2007): all collection cells as one species."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Floats
from ..errors import NicheCheckError
from ..models.evaluation import Measured
from ..models.study import Study
from ..parallel.tasks import Progress, ignore_progress
from ..sampling.cells import Cells
from ..sampling.pools import Pool
from .significance import Comparison, check_replicates, compare, critical_value, too_many_failed
from .simulation import Experiment, Request, simulate

LARGEST_ADDITION = 0.1
"""The most cells to add to a sampled background, as a share of it."""
FEWEST_TESTED = 100


@dataclass(frozen=True)
class BiasResult:
    """The collection cells against random cells of the area."""

    tested: Cells
    observed: Measured
    nulls: Measured
    critical: float
    comparison: Comparison
    biased: bool

    @property
    def auc(self) -> float:
        """The AUC of the model of the collection cells."""
        return float(self.observed.deciding[0])


@dataclass(frozen=True)
class PredictorBias:
    """How the collection cells differ from the area in one predictor."""

    mean_shift: float
    """In standard deviations of the area; NaN for classes."""
    distance: float
    """Kolmogorov-Smirnov; for classes, the largest difference in a class's share."""
    range_share: float
    """The share of the area's range, or of its classes, that was sampled."""


def collection_bias_test(
    study: Study,
    collections: Pool,
    area: Pool,
    *,
    replicates: int = 999,
    alpha: float = 0.05,
    executor: Executor | None = None,
    progress: Progress = ignore_progress,
) -> BiasResult:
    """Test whether the collection cells differ in environment from random cells of the area."""
    check_replicates(replicates, alpha)
    if not 2 <= collections.size < area.size:
        raise NicheCheckError(
            f"The collections cover {collections.size:,} of the {area.size:,} cells. The test "
            "needs at least 2 cells with collections, and some cells without."
        )
    tested, pool = _cells_to_test(study, collections.cells, area)
    requests = [Request(None, tested), Request("area", len(tested), replicates)]
    observed, nulls = simulate(Experiment(study, {"area": pool}), requests, executor, progress)
    if observed.failed:
        raise NicheCheckError(f"The collection cells could not be fitted. {observed.failure}")
    if too_many_failed(nulls.deciding):
        raise NicheCheckError(f"{nulls.failed} of the null fits failed. {nulls.failure}")
    comparison = compare(observed.deciding[0], nulls.deciding)
    critical = critical_value(nulls.deciding, alpha)
    return BiasResult(tested, observed, nulls, critical, comparison, comparison.p_value <= alpha)


def _cells_to_test(study: Study, collections: Cells, area: Pool) -> tuple[Cells, Pool]:
    """Many cells added to a sampled background would make it look like the collections."""
    background = study.background.cells
    most = max(int(LARGEST_ADDITION * len(background)), FEWEST_TESTED)
    chosen = np.arange(len(collections))
    inside = np.flatnonzero(background.holds(collections.ids))
    if len(inside) == len(chosen) or (len(chosen) > most and len(inside) >= FEWEST_TESTED):
        # Among the sampled cells too, a large one is more likely to be visited.
        in_area = area.cells.take(np.flatnonzero(background.holds(area.cells.ids)))
        chosen, area, most = inside, Pool(in_area), limits.SET_CELLS.most
    elif len(chosen) > most:
        # In a vast area the background holds too few of them, so a small sample stands in.
        most = max(most // 3, FEWEST_TESTED)
    chosen = np.random.default_rng(study.method.seed).permutation(chosen)[:most]
    return collections.take(np.sort(chosen)), area


def predictor_bias(
    collected: Floats, area: Floats, weights: Floats | None = None, *, categorical: bool = False
) -> PredictorBias:
    """Compare one predictor's values. `weights` are those of the area's cells.

    >>> predictor_bias(np.array([2.0, 3.0]), np.array([-1.0, 0.0, 2.0, 3.0])).range_share
    0.25
    """
    order = np.argsort(area)
    collected, area = np.sort(collected).astype(np.float64), area[order].astype(np.float64)
    shares = np.ones(len(area)) if weights is None else weights[order].astype(np.float64)
    shares /= shares.sum()
    levels = np.union1d(collected, area)
    gaps = collected.searchsorted(levels, "right") / len(collected)
    gaps -= np.r_[0, shares.cumsum()][area.searchsorted(levels, "right")]
    if categorical:
        distance = np.abs(np.diff(gaps, prepend=0)).max()
        return PredictorBias(np.nan, float(distance), len(np.unique(collected)) / len(levels))
    if len(levels) == 1:
        return PredictorBias(0.0, 0.0, 1.0)
    mean = shares @ area
    shift = (collected.mean() - mean) / (np.sqrt(shares @ (area - mean) ** 2) or np.nan)
    share = np.ptp(collected) / np.ptp(levels)
    return PredictorBias(float(shift), float(np.abs(gaps).max()), float(share))
