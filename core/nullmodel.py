"""The null-model AUC test of Raes & ter Steege (2007)."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

import numpy as np

from . import limits
from .cells import Cells
from .pools import Pool
from .running import Progress, ignore_progress
from .significance import Comparison, check_replicates, compare, critical_auc, q_values
from .simulation import Experiment, Measured, Request, simulate
from .statistics import STATISTICS
from .study import Study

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


def too_few_cells(cells: int, fewest: int) -> str | None:
    """The status of a species that is too small to model, or None."""
    if not cells:
        return "no usable record in the study area"
    return f"too few cells: {cells}, and {fewest} are needed" if cells < fewest else None


def too_many_cells(cells: int, null: str, pool: Pool) -> str:
    """The status of a species that would take up most of the deciding pool."""
    return (
        f"no verdict: its {cells} cells are more than half of the {pool.size} in the '{null}' "
        "pool, so null sets would be nearly the same cells"
    )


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
    keys: dict[str, dict[str | None, object]] = {}
    for name, cells in species.items():
        if fewest <= len(cells) <= limits.SET_CELLS.most:
            keys[name] = {None: name}
            requests[name] = Request(None, cells)
            for null in experiment.nulls:
                if request := experiment.request(null, cells, replicates):
                    keys[name][null] = key = (null, name if pools[null].per_species else len(cells))
                    requests[key] = request
    measured = dict(zip(requests, simulate(experiment, list(requests.values()), executor, progress)))

    results = []
    for name, cells in species.items():
        if name in keys:
            own = {null: measured[key] for null, key in keys[name].items()}
            results.append(_judge(experiment, name, len(cells), own, alpha))
        else:
            too_large = f"too many cells: the limit is {limits.SET_CELLS.most:,}"
            status = too_few_cells(len(cells), fewest) or too_large
            results.append(SpeciesResult(name, len(cells), status))

    tested = [index for index, result in enumerate(results) if result.status == OK]
    for index, q_value in zip(tested, q_values(np.array([results[i].p_value for i in tested]))):
        results[index] = replace(results[index], q_value=float(q_value))
    return results


def _judge(
    experiment: Experiment, name: str, cells: int, measured: dict[str | None, Measured], alpha: float
) -> SpeciesResult:
    own = measured[None]
    result = SpeciesResult(
        name,
        cells,
        f"the fit failed: {own.failure or 'its scores are not finite'}",
        experiment.study.engine.describe(cells),
        failed_fits=sum(sets.failed for sets in measured.values()),
        unconverged_fits=sum(sets.unconverged for sets in measured.values()),
    )
    if own.failed:
        return result

    observed = dict(zip(STATISTICS[experiment.statistic].measures, own.values[0].tolist()))
    nulls = {}
    for null, sets in measured.items():
        if null is not None:
            comparisons = {
                measure: compare(value, column, lower_is_better=measure == "omission")
                for (measure, value), column in zip(observed.items(), sets.values.T)
            }
            nulls[null] = NullResult(sets, critical_auc(sets.auc, alpha), comparisons)
    result = replace(result, observed=observed, nulls=nulls)

    deciding = experiment.nulls[-1]
    if deciding not in nulls:
        return replace(result, status=too_many_cells(cells, deciding, experiment.pools[deciding]))
    p_value = nulls[deciding].comparisons["auc"].p_value
    return replace(
        result, status=OK, decided_by=deciding, p_value=p_value, significant=p_value <= alpha
    )
