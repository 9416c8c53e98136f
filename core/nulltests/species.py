"""The null-model AUC test of Raes & ter Steege (2007)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Floats
from ..models.evaluation import STATISTICS
from ..models.species import OK, status_by_size
from ..models.study import Study
from ..parallel.tasks import Progress, ignore_progress
from ..sampling.cells import Cells
from ..sampling.pools import Pool
from ..sampling.spatial import pairwise_km
from .nulls import NULLS, in_order
from .significance import Comparison, check_replicates, compare, critical_auc, q_values
from .simulation import Experiment, Measured, Request, simulate, tested_sets


@dataclass(frozen=True)
class NullResult:
    """A species against one null."""

    sets: Measured
    critical: float
    comparisons: dict[str, Comparison]
    """By measure."""


@dataclass(frozen=True)
class SpeciesResult:
    """One species' test. The verdict is None unless the status is OK."""

    name: str
    cells: int
    status: str
    features: str | None = None
    observed: dict[str, float] = field(default_factory=dict)
    """By measure."""
    nulls: dict[str, NullResult] = field(default_factory=dict)
    failed_fits: int = 0
    unconverged_fits: int = 0
    decided_by: str | None = None
    p_value: float | None = None
    q_value: float | None = None
    significant: bool | None = None
    own_fit: Measured | None = None
    """The fit of the species' own cells."""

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
    statistic: str = "training",
    executor: Executor | None = None,
    progress: Progress = ignore_progress,
) -> list[SpeciesResult]:
    """Test each species against random sets of as many cells from each pool.

    `pools` is keyed by names out of `NULLS`, and the last of those decides. Species with equally
    many cells share their null sets, unless the pool imitates each species.
    """
    check_replicates(replicates, alpha)
    experiment = Experiment(study, pools, statistic)
    fewest = max(min_cells, STATISTICS[statistic].fewest_cells)

    requests: dict[object, Request] = {}
    keys: dict[str, dict[str, object]] = {}
    for name, cells in species.items():
        study.background.check(cells, f"The species '{name}'")
        if status_by_size(len(cells), fewest) == OK:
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
            results.append(SpeciesResult(name, len(cells), status_by_size(len(cells), fewest)))

    return with_q_values(results)


def clustering(
    experiment: Experiment, cells: Cells, replicates: int, sets: int
) -> tuple[Floats, Floats]:
    """The pairwise ground distances of a species, and of its first so many `spatial` null sets."""
    tested = tested_sets(experiment, Request("spatial", cells, replicates), sets)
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
    compared = {}
    for null, sets in nulls.items():
        comparisons = {
            measure: compare(value, column, lower_is_better=measure == "omission")
            for (measure, value), column in zip(result.observed.items(), sets.values.T)
        }
        compared[null] = NullResult(sets, critical_auc(sets.auc, alpha), comparisons)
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
    p_value = compared[deciding].comparisons["auc"].p_value
    return replace(
        result, status=OK, decided_by=deciding, p_value=p_value, significant=p_value <= alpha
    )


def _observed(experiment: Experiment, name: str, cells: int, fit: Measured) -> SpeciesResult:
    features = experiment.study.method.describe(cells)
    result = SpeciesResult(
        name,
        cells,
        OK,
        features,
        own_fit=fit,
        failed_fits=fit.failed,
        unconverged_fits=fit.unconverged,
    )
    if fit.failed:
        return replace(
            result, status=f"the fit failed: {fit.failure or 'its scores are not finite'}"
        )
    measures = STATISTICS[experiment.statistic].measures
    return replace(result, observed=dict(zip(measures, fit.values[0].tolist())))
