"""The null-model AUC test of Raes & ter Steege (2007)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from .. import limits
from ..models.evaluation import STATISTICS
from ..models.study import Study
from ..parallel.tasks import Progress, ignore_progress
from ..sampling.cells import Cells
from ..sampling.pools import NULLS, Pool
from .significance import Comparison, check_replicates, compare, critical_auc, q_values
from .simulation import Experiment, Measured, Request, simulate

OK = "ok"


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
    own: Measured | None = None
    """The fit of the species' own cells."""

    @property
    def verdict(self) -> str:
        """In words."""
        return {True: "significant", False: "not significant", None: "not tested"}[self.significant]


def too_few_cells(cells: int, fewest: int) -> str | None:
    """The status of a species that is too small to model, or None."""
    if not cells:
        return "no usable record in the study area"
    return f"too few cells: {cells}, and {fewest} are needed" if cells < fewest else None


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
        if fewest <= len(cells) <= limits.SET_CELLS.most:
            keys[name] = {}
            requests[name] = Request(None, cells)
            for null in experiment.nulls:
                if request := experiment.request(null, cells, replicates):
                    keys[name][null] = key = (null, name if pools[null].per_species else len(cells))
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
            too_large = f"too many cells: the limit is {limits.SET_CELLS.most:,}"
            status = too_few_cells(len(cells), fewest) or too_large
            results.append(SpeciesResult(name, len(cells), status))

    return with_q_values(results)


def with_q_values(results: Sequence[SpeciesResult]) -> list[SpeciesResult]:
    """The results, with false discovery rates among those that have a verdict."""
    rates = iter(q_values(np.array([own.p_value for own in results if own.status == OK])).tolist())
    return [replace(own, q_value=next(rates)) if own.status == OK else own for own in results]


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

    deciding = max(pools, key=NULLS.index)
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


def _observed(experiment: Experiment, name: str, cells: int, own: Measured) -> SpeciesResult:
    features = experiment.study.engine.describe(cells)
    result = SpeciesResult(
        name, cells, OK, features, own=own, failed_fits=own.failed, unconverged_fits=own.unconverged
    )
    if own.failed:
        return replace(
            result, status=f"the fit failed: {own.failure or 'its scores are not finite'}"
        )
    measures = STATISTICS[experiment.statistic].measures
    return replace(result, observed=dict(zip(measures, own.values[0].tolist())))
