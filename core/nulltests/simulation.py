"""Fitting observed and null sets in batches: the one path that both take."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError
from ..models.evaluation import STATISTICS
from ..models.libraries import TREE_ENGINES
from ..models.study import Study
from ..parallel.tasks import Progress, run_tasks
from ..sampling.cells import Cells
from ..sampling.pools import Pool
from .nulls import NULLS, in_order

PAIRED_FROM = 8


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
class Measured:
    """The statistic of each set of a request."""

    values: Floats
    """(sets, measures), NaN where the fit failed"""
    converged: Flags
    failure: str = ""
    """Why the first failed fit failed."""

    @property
    def auc(self) -> Floats:
        """The measure that decides."""
        return self.values[:, 0]

    @property
    def failed(self) -> int:
        """How many fits gave no value."""
        return int(np.isnan(self.auc).sum())

    @property
    def unconverged(self) -> int:
        """How many fits gave a value without reaching the optimum."""
        return int(np.sum(~self.converged & ~np.isnan(self.auc)))


@dataclass(frozen=True)
class Experiment:
    """What every task of a run shares."""

    study: Study
    pools: Mapping[str, Pool]
    statistic: str = "training"

    def __post_init__(self) -> None:
        check_statistic(self.statistic, self.study.method.engine)
        for null in self.nulls:
            self.study.background.check(self.pools[null].cells, f"The '{null}' pool")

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


def check_statistic(statistic: str, engine: str) -> None:
    """Raise unless the statistic can tell this engine's models from chance."""
    if statistic not in STATISTICS:
        raise NicheCheckError(
            f"The statistic is '{statistic}'. Choose from {', '.join(STATISTICS)}."
        )
    if engine in TREE_ENGINES and statistic == "training":
        raise NicheCheckError(
            f"The engine '{engine}' reaches a training AUC near 1 on any cells, so that cannot be "
            "tested. Choose the statistic 'withheld'."
        )


def simulate(
    experiment: Experiment,
    requests: Sequence[Request],
    executor: Executor | None,
    progress: Progress,
) -> list[Measured]:
    """Measure every request. Batches and their seeds depend on the request alone."""
    counts = sorted({request.cells for request in requests})
    limits.SET_CELLS.check(max(counts, default=0))
    # Asking prepares the engine, which can take seconds, so it too is left to the executor.
    sizes = dict(
        zip(
            counts,
            run_tasks(executor, _batch_size, experiment, counts, waiting=lambda: progress(0)),
        )
    )
    tasks, owners, costs = [], [], []
    for owner, request in enumerate(requests):
        size = sizes[request.cells]
        for replicates in _shares(request.replicates, size):
            tasks.append((request, replicates, size))
            owners.append(owner)
            costs.append(len(replicates) * np.sqrt(request.cells) / size)

    batches: list[list[Measured]] = [[] for _ in requests]
    done, total = 0.0, sum(costs)
    results = run_tasks(executor, _run, experiment, tasks, waiting=lambda: progress(done / total))
    for owner, cost, result in zip(owners, costs, results):
        batches[owner].append(result)
        done += cost
        progress(done / total)
    return [_join(of_request) for of_request in batches]


def draw_positions(experiment: Experiment, request: Request, start: int, size: int) -> Ints:
    """The batch of a null request that begins with replicate `start`, as positions in its pool."""
    null, like = str(request.null), request.like
    identity = like if isinstance(like, int) else zlib.crc32(like.ids.astype("<i8").tobytes())
    rng = np.random.default_rng(
        [experiment.study.method.seed, list(NULLS).index(null), identity, start]
    )
    return experiment.pools[null].draw(rng, size, like)


def tested_sets(experiment: Experiment, request: Request, count: int) -> Cells:
    """The first of the very sets that a null request measures."""
    size, count = _batch_size(experiment, request.cells), min(count, request.replicates)
    drawn = [draw_positions(experiment, request, start, size) for start in range(0, count, size)]
    return experiment.pools[str(request.null)].cells.take(np.vstack(drawn)[:count])


def _batch_size(experiment: Experiment, cells: int) -> int:
    return experiment.study.method.batch_size(experiment.study.background, cells)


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


def _run(experiment: Experiment, task: tuple[Request, range, int]) -> Measured:
    request, replicates, size = task
    if request.null is None and isinstance(request.like, Cells):
        return _measure(experiment, request.like.take(np.newaxis))
    # Drawing whole batches keeps each replicate the same when more are asked for.
    drawn = [draw_positions(experiment, request, start, size) for start in replicates[::size]]
    cells = experiment.pools[str(request.null)].cells
    return _measure(experiment, cells.take(np.vstack(drawn)[: len(replicates)]))


def _measure(experiment: Experiment, sets: Cells) -> Measured:
    statistic = STATISTICS[experiment.statistic]
    try:
        return Measured(
            *statistic.compute(experiment.study.method, experiment.study.background, sets)
        )
    except (ValueError, ArithmeticError, IndexError) as error:
        if len(sets.ids) > 1:
            singles = np.arange(len(sets.ids))[:, None]
            return _join([_measure(experiment, sets.take(single)) for single in singles])
        nothing = np.full((1, len(statistic.measures)), np.nan)
        return Measured(nothing, np.zeros(1, bool), f"{type(error).__name__}: {error}")


def _join(batches: list[Measured]) -> Measured:
    return Measured(
        np.concatenate([batch.values for batch in batches]),
        np.concatenate([batch.converged for batch in batches]),
        next((batch.failure for batch in batches if batch.failure), ""),
    )
