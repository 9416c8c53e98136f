"""One run of an algorithm: its parameter values, its log and its progress."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
)

from ...core.errors import CancelledError
from ...core.parallel.tasks import Progress, run_tasks, stage, threads
from ...reports.page import WARNING
from .inputs import Inputs
from .values import Values

MOST_THREADS = 6
"""Each holds a block in memory, and more would only wait for the one thread that reads."""
Task = TypeVar("Task")
Result = TypeVar("Result")


class Job(Values):
    """It may run on a worker thread, so it reads layers only through `inputs`."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        inputs: Inputs,
    ) -> None:
        super().__init__(algorithm, parameters, context)
        self.inputs, self._feedback = inputs, feedback
        self.notes: list[str] = []
        """What the report must say about the inputs and the run."""

    def note(self, text: str) -> None:
        """Tell the log and the report."""
        self.notes.append(text)
        self._feedback.pushInfo(text)

    def warn(self, text: str) -> None:
        """Tell the log, prominently, and the report."""
        self.notes.append(WARNING + text)
        self._feedback.pushWarning(text)

    def say(self, text: str) -> None:
        """Tell only the log."""
        self._feedback.pushInfo(text)

    def heartbeat(self) -> None:
        """Raise if the user has cancelled."""
        if self._feedback.isCanceled():
            raise CancelledError

    def progress(self, start: float, end: float) -> Progress:
        """The progress of a stage that takes the bar from one percentage to another."""

        def report(percent: float) -> None:
            self._feedback.setProgress(max(percent, self._feedback.progress()))
            self.heartbeat()

        return stage(report, start, end)

    @property
    def thread_count(self) -> int:
        """THREADS, or as many as QGIS allows."""
        allowed = getattr(self.context, "maximumThreads", QgsApplication.maxThreads)()
        chosen = self.integer("THREADS") if self.defines("THREADS") else 0
        return chosen or (allowed if allowed > 0 else os.cpu_count() or 1)

    def threads(self) -> AbstractContextManager[Executor]:
        """The run's thread pool."""
        return threads(self.thread_count)

    def in_order(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Do large tasks on the run's threads, with only a few of them in memory at a time."""
        ahead = min(self.thread_count, MOST_THREADS) + 1
        with self.threads() as executor:
            yield from run_tasks(
                executor,
                lambda _, task: work(task),
                None,
                tasks,
                waiting=self.heartbeat,
                ahead=ahead,
            )

    def cancellable(self, work: Callable[[], Result]) -> Result:
        """Do one long step on another thread, so that a cancel need not wait for it."""
        with threads(1) as executor:
            return next(
                run_tasks(executor, lambda *_: work(), None, [None], waiting=self.heartbeat)
            )
