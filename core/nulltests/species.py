"""The null-model test of Raes & ter Steege (2007), for any procedure and statistic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats
from ..models.evaluation import Measured
from ..models.fitted_sets import Settings
from ..models.study import OK, Study
from ..parallel.tasks import Progress, ignore_progress
from ..sampling.cells import Cells
from ..sampling.pools import Pool
from ..sampling.spatial import pairwise_km
from .nulls import NULLS, in_order
from .significance import (
    Comparison,
    check_replicates,
    compare,
    critical_value,
    q_values,
    too_many_failed,
)
from .simulation import Experiment, Request, null_sets, simulate

CHANCE_AUC = 0.5


@dataclass(frozen=True)
class NullResult:
    """A species against one null."""

    sets: Measured
    critical: float
    comparisons: dict[str, Comparison]
    """By measure, the deciding one first."""

    @property
    def p_value(self) -> float:
        """That of the deciding measure."""
        return next(iter(self.comparisons.values())).p_value


@dataclass(frozen=True)
class SpeciesResult:
    """One species' test. The verdict is None unless the status is OK."""

    name: str
    cells: int
    status: str
    features: str | None = None
    """The classes of the fits that were tested, with commas between those of unlike folds."""
    observed: dict[str, float] = field(default_factory=dict)
    """By measure, the deciding one first."""
    nulls: dict[str, NullResult] = field(default_factory=dict)
    failed_fits: int = 0
    unconverged_fits: int = 0
    decided_by: str | None = None
    p_value: float | None = None
    q_value: float | None = None
    significant: bool | None = None
    observed_fit: Measured | None = None
    """The fit of the species' own cells."""

    @property
    def statistic(self) -> float | None:
        """The value of the deciding measure."""
        return next(iter(self.observed.values()), None)

    @property
    def model(self) -> Settings | None:
        """The settings of the model of all its cells."""
        return self.observed_fit.model if self.observed_fit else None

    @property
    def verdict(self) -> str:
        """In words."""
        return {True: "significant", False: "not significant", None: "not tested"}[self.significant]


def null_model_test(
    study: Study,
    species: Mapping[str, Cells],
    pools: Mapping[str, Pool],
    *,
    replicates: int = 999,
    alpha: float = 0.05,
    min_cells: int = 5,
    statistic: str = "auto",
    executor: Executor | None = None,
    progress: Progress = ignore_progress,
) -> list[SpeciesResult]:
    """Test each species against random sets of as many cells from each pool.

    `pools` is keyed by names out of `NULLS`, and the last of those decides. Species with equally
    many cells share their null sets, unless the pool imitates each species.
    """
    check_replicates(replicates, alpha)
    experiment = Experiment(study, pools, statistic)
    fewest = max(min_cells, experiment.measured.fewest_cells)

    requests: dict[object, Request] = {}
    keys: dict[str, dict[str, object]] = {}
    statuses = {}
    for name, cells in species.items():
        study.background.check(cells, f"The species '{name}'")
        statuses[name] = study.status(cells, fewest)
        if statuses[name] == OK:
            keys[name] = {}
            requests[name] = Request(None, cells)
            for null in experiment.nulls:
                if request := experiment.request(null, cells, replicates):
                    keys[name][null] = key = (null, name if NULLS[null].per_species else len(cells))
                    requests[key] = request
    measured = dict(
        zip(requests, simulate(experiment, list(requests.values()), executor, progress))
    )

    results = []
    for name, cells in species.items():
        if name in keys:
            result = _observed(experiment, name, len(cells), measured[name])
            nulls = {null: measured[key] for null, key in keys[name].items()}
            results.append(judge(result, nulls, pools, alpha) if result.observed else result)
        else:
            results.append(SpeciesResult(name, len(cells), statuses[name]))

    return with_q_values(results)


def clustering(
    experiment: Experiment, cells: Cells, replicates: int, sets: int
) -> tuple[Floats, Floats]:
    """The pairwise ground distances of a species, and of its first so many `spatial` null sets."""
    tested = null_sets(experiment, Request("spatial", cells), range(min(sets, replicates)))
    return pairwise_km(cells), pairwise_km(tested)


def with_q_values(results: Sequence[SpeciesResult]) -> list[SpeciesResult]:
    """The results, with false discovery rates among those that have a verdict."""
    p_values = [result.p_value for result in results if result.status == OK]
    rates = iter(q_values(np.array(p_values)).tolist())
    return [
        replace(result, q_value=next(rates)) if result.status == OK else result
        for result in results
    ]


def judge(
    result: SpeciesResult, nulls: Mapping[str, Measured], pools: Mapping[str, Pool], alpha: float
) -> SpeciesResult:
    """Give a verdict on the observed measures. `nulls` lacks the pools that are too small."""
    compared = {null: _against(result.observed, sets, alpha) for null, sets in nulls.items()}
    result = replace(
        result,
        nulls=compared,
        failed_fits=result.failed_fits + sum(sets.failed for sets in nulls.values()),
        unconverged_fits=result.unconverged_fits + sum(sets.unconverged for sets in nulls.values()),
    )

    deciding = in_order(pools)[-1]
    if deciding not in nulls:
        status = (
            f"no verdict: its {result.cells} cells are "
            f"more than half of the {pools[deciding].size} "
            f"in the '{deciding}' pool, so null sets would be nearly the same cells"
        )
        return replace(result, status=status)
    if too_many_failed((sets := nulls[deciding]).deciding):
        status = f"no verdict: {sets.failed} of the {len(sets.values)} null fits failed"
        return replace(result, status=f"{status} ({sets.failure or 'scores are not finite'})")
    p_value = compared[deciding].p_value
    significant = p_value <= alpha and result.observed["auc"] > CHANCE_AUC
    return replace(result, status=OK, decided_by=deciding, p_value=p_value, significant=significant)


def _against(observed: Mapping[str, float], sets: Measured, alpha: float) -> NullResult:
    comparisons = {
        measure: compare(value, column, lower_is_better=measure == "omission")
        for (measure, value), column in zip(observed.items(), sets.values.T)
    }
    deciding, critical = next(iter(observed)), critical_value(sets.deciding, alpha)
    # A model that ranks no better than a coin must not pass because the null models do worse.
    if observed["auc"] <= CHANCE_AUC:
        comparison = comparisons[deciding]
        comparisons[deciding] = replace(comparison, p_value=max(comparison.p_value, 0.5))
    if deciding == "auc":
        critical = max(critical, CHANCE_AUC)
    return NullResult(sets, critical, comparisons)


def _observed(experiment: Experiment, name: str, cells: int, fit: Measured) -> SpeciesResult:
    result = SpeciesResult(
        name, cells, OK, observed_fit=fit, failed_fits=fit.failed, unconverged_fits=fit.unconverged
    )
    if fit.failed:
        return replace(
            result, status=f"the fit failed: {fit.failure or 'its scores are not finite'}"
        )
    features = sorted({settings.features for settings in fit.settings}, key=lambda x: (len(x), x))
    observed = dict(zip(experiment.measured.measures, fit.values[0].tolist()))
    return replace(result, features=",".join(features), observed=observed)
