"""One run of an algorithm: its parameter values, its log and its progress."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from qgis.core import (
    QgsApplication,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProperty,
)

from ..core.errors import CancelledError, NicheCheckError
from ..core.running import Progress, run_tasks, stage, threads
from ..layers.crs import wkt_of
from ..layers.records import Fields
from ..layers.tables import Table, is_text_file
from ..layers.text_layers import table_of
from ..reports.page import WARNING

MOST_THREADS = 6
"""Each holds a block in memory, and more would only wait for the one thread that reads."""
Task = TypeVar("Task")
Result = TypeVar("Result")


class Job:
    """An unset parameter reads as its default, and an undefined one as something empty."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self._feedback = feedback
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
        return self.integer("THREADS") or (allowed if allowed > 0 else os.cpu_count() or 1)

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

    def has(self, name: str) -> bool:
        """Whether the user gave a value."""
        value = self.parameters.get(name)
        return value is not None and str(value) not in ("", "NULL", "[]", "['']")

    def _get(self, kind: str, name: str, otherwise: Any) -> Any:
        if self.algorithm.parameterDefinition(name) is None:
            return otherwise
        given = {name: self.parameters[name]} if self.has(name) else {}
        return getattr(self.algorithm, f"parameterAs{kind}")(given, name, self.context)

    def text(self, name: str) -> str:
        """A string, a field's name or a choice."""
        return str(self._get("String", name, "") or "").strip()

    def words(self, name: str) -> list[str]:
        """Several choices."""
        value = self.parameters.get(name)
        listed = ",".join(map(str, value)) if isinstance(value, list) else self.text(name)
        return [word.strip() for word in listed.split(",") if word.strip()]

    def integer(self, name: str) -> int:
        """A whole number."""
        return int(self._get("Int", name, 0))

    def number(self, name: str) -> float:
        """Any number."""
        return float(self._get("Double", name, 0))

    def flag(self, name: str) -> bool:
        """A tick box."""
        return bool(self._get("Boolean", name, False))

    def layers(self, name: str) -> list[Any]:
        """The layers of a parameter that takes one or several."""
        if not self.has(name):
            return []
        value = self.parameters[name]
        layers = list(self._get("LayerList", name, []))
        if len(layers) < (len(value) if isinstance(value, list) else 1):
            raise NicheCheckError(f"Not every layer of {name} could be opened: {value}")
        return layers

    def source(self, name: str) -> Any:
        """The features of a vector parameter, or None if it is unset."""
        if not self.has(name):
            return None
        source = self._get("Source", name, None)
        if source is None:
            raise NicheCheckError(self.algorithm.invalidSourceError(self.parameters, name))
        return source

    def reference(self, name: str) -> Any:
        """A vector parameter's layer, or its path if it is a text file that is not a layer."""
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        if isinstance(value, QgsMapLayer):
            return value
        layer = QgsProcessingUtils.mapLayerFromString(
            str(value), self.context, not is_text_file(value)
        )
        return layer or value

    def table(self, name: str, prefix: str = "") -> tuple[Table, Fields]:
        """A table, and the columns that were chosen for it in parameters with this prefix."""
        crs = wkt_of(self._get("Crs", f"{prefix}CRS", None)) if self.has(f"{prefix}CRS") else ""
        species, x, y = (self.text(f"{prefix}{role}_FIELD") for role in ("SPECIES", "X", "Y"))
        encoding, layer = self.text("ENCODING"), self.reference(name)
        if is_text_file(layer):
            return Table(Path(layer).name, None, layer, encoding), Fields(species, x, y, crs)

        return table_of(layer, self.source(name), Fields(species, x, y, crs), encoding)
