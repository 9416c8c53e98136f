"""Spreading tasks over an executor, with steady progress and a quick way out."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

Progress = Callable[[float], None]
"""Takes the share that is done. It may raise, to cancel."""
POLL_SECONDS = 0.1

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


def ignore_progress(share: float) -> None:
    """The `Progress` of callers who want none."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a part of the work, which takes the whole from start to end."""
    return lambda share: progress(start + share * (end - start))


@contextmanager
def threads(count: int = 0) -> Iterator[Executor]:
    """A thread pool that is left at once on an error or a cancel. 0 means every core."""
    pool = ThreadPoolExecutor(count or os.cpu_count())
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_tasks(
    executor: Executor | None,
    work: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Iterable[Task],
    *,
    waiting: Callable[[], None] = lambda: None,
    ahead: int = 256,
) -> Iterator[Result]:
    """Yield `work(shared, task)` for each task, in order, with at most `ahead` of them under way.

    `waiting` is called several times a second. With no executor the work is done on this thread.
    """
    if executor is None:
        yield from (work(shared, task) for task in tasks)
        return
    pending: deque[Future[Result]] = deque()

    def oldest() -> Result:
        while not wait([pending[0]], POLL_SECONDS).done:
            waiting()
        return pending.popleft().result()

    try:
        for task in tasks:
            pending.append(executor.submit(work, shared, task))
            if len(pending) >= ahead:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        for future in pending:
            future.cancel()
