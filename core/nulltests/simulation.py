"""Fitting observed and null sets in batches: the one path that both take."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..models.engine import NUMERICAL_FAILURES
from ..models.evaluation import STATISTICS, Measured, Statistic, statistic_for
from ..models.study import Study
from ..parallel.tasks import Progress, run_tasks
from ..sampling.cells import Cells
from ..sampling.pools import Pool
from .nulls import NULLS, check_nulls, in_order

PAIRED_FROM = 8
SETS_PER_DRAW = 32
"""Sets are drawn so many at a time, however they are fitted. Changing it changes every result."""


@dataclass(frozen=True)
class Request:
    """Sets to measure: `replicates` drawn from a null, or with no null the cells themselves."""

    null: str | None
    like: Cells | int
    replicates: int = 1

    @property
    def cells(self) -> int:
        """The size of each set."""
        return self.like if isinstance(self.like, int) else len(self.like)


@dataclass(frozen=True)
class Experiment:
    """What every task of a run shares."""

    study: Study
    pools: Mapping[str, Pool]
    statistic: str = "training"

    def __post_init__(self) -> None:
        statistic = statistic_for(self.statistic, self.study.method.engine, self.study.correction)
        object.__setattr__(self, "statistic", statistic)
        check_nulls(self.pools, self.study.correction)
        for null in self.nulls:
            self.study.background.check(self.pools[null].cells, f"The '{null}' pool")

    @property
    def measured(self) -> Statistic:
        """What is measured on each set."""
        return STATISTICS[self.statistic]

    @property
    def nulls(self) -> list[str]:
        """The nulls in order. The last one decides."""
        return in_order(self.pools)

    def request(self, null: str, like: Cells | int, replicates: int) -> Request | None:
        """Null sets like these cells, or None if they would take more than half the pool."""
        request = Request(null, like, replicates)
        if 2 * request.cells > self.pools[null].size:
            return None
        return request if NULLS[null].per_species else Request(null, request.cells, replicates)


def simulate(
    experiment: Experiment,
    requests: Sequence[Request],
    executor: Executor | None,
    progress: Progress,
) -> list[Measured]:
    """Measure every request."""
    counts = sorted({request.cells for request in requests})
    limits.SET_CELLS.check(max(counts, default=0))
    # Asking prepares the engine, which can take seconds, so it too is left to the executor.
    asked = run_tasks(executor, _batch_size, experiment, counts, waiting=lambda: progress(0))
    sizes = dict(zip(counts, asked))
    shares = [
        (index, replicates)
        for index, request in enumerate(requests)
        for replicates in _shares(request.replicates, sizes[request.cells])
    ]
    # Taking the requests in turn keeps the pace even, so that the time can be told early.
    shares.sort(key=lambda share: share[1].start)
    tasks = [(requests[index], replicates) for index, replicates in shares]
    costs = [len(run) * request.cells**0.5 / sizes[request.cells] for request, run in tasks]

    batches: list[list[Measured]] = [[] for _ in requests]
    done, total = 0.0, sum(costs)
    results = run_tasks(executor, _run, experiment, tasks, waiting=lambda: progress(done / total))
    for (index, _), cost, result in zip(shares, costs, results):
        batches[index].append(result)
        done += cost
        progress(done / total)
    return [Measured.join(of_request) for of_request in batches]


def null_sets(experiment: Experiment, request: Request, replicates: range) -> Cells:
    """The sets with these numbers. Each depends on the seed, the null, its size and its number."""
    null, like = str(request.null), request.like
    identity = like if isinstance(like, int) else zlib.crc32(like.ids.astype("<i8").tobytes())
    pool, seeds = experiment.pools[null], [experiment.study.method.seed, zlib.crc32(null.encode())]
    drawn = [
        pool.draw(np.random.default_rng([*seeds, identity, block]), SETS_PER_DRAW, like)
        for block in range(replicates[0] // SETS_PER_DRAW, replicates[-1] // SETS_PER_DRAW + 1)
    ]
    return pool.cells.take(np.vstack(drawn)[replicates[0] % SETS_PER_DRAW :][: len(replicates)])


def _batch_size(experiment: Experiment, cells: int) -> int:
    return experiment.study.batch_size(cells, validated=experiment.measured.validates)


def _shares(replicates: int, size: int) -> list[range]:
    """The replicates of each task.

    Two batches at once need the interpreter lock less often, which suits the other threads. Short
    requests and the last batches go singly, so that progress is steady and threads end together.
    A small remainder joins the last task.

    >>> [len(share) for share in _shares(999, 96)], [len(share) for share in _shares(999, 256)]
    ([192, 192, 192, 192, 96, 135], [256, 256, 256, 231])
    """
    batches = -(-replicates // size)
    paired = (batches - 2) // 2 * 2 * size if batches >= PAIRED_FROM else 0
    singles = range(paired, max(replicates - size // 2, 1), size)
    edges = [*range(0, paired, 2 * size), *singles, replicates]
    return list(map(range, edges, edges[1:]))


def _run(experiment: Experiment, task: tuple[Request, range]) -> Measured:
    request, replicates = task
    if request.null is None and isinstance(request.like, Cells):
        return _measure(experiment, request.like.take(np.newaxis), is_species=True)
    return _measure(experiment, null_sets(experiment, request, replicates), is_species=False)


def _measure(experiment: Experiment, sets: Cells, *, is_species: bool) -> Measured:
    study, statistic = experiment.study, experiment.measured
    try:
        # A species' own figures are published, so its fits go on to the very optimum.
        parts = list(study.training(sets, precise=is_species))
        measured = Measured.join([statistic.compute(study.method, data) for data in parts])
        if not is_species:
            return measured
        if statistic.validates:
            return replace(measured, model=study.method.fit(parts[0]).settings(0))
        return replace(measured, model=measured.settings[0])
    except NUMERICAL_FAILURES as error:
        if len(sets.ids) > 1:
            singles = map(sets.take, np.arange(len(sets.ids))[:, None])
            return Measured.join([_measure(experiment, one, is_species=False) for one in singles])
        nothing = np.full((1, len(statistic.measures)), np.nan)
        return Measured(nothing, np.zeros(1, bool), failure=f"{type(error).__name__}: {error}")
