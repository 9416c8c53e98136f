"""An executor on a dask.distributed cluster that the user runs."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from ..dependencies import require
from ..errors import NicheCheckError

CONNECT_SECONDS = 5
RETRIES = 2
_held: dict[str, Any] = {}
"""On a worker, what the tasks of each run share."""


class ClusterExecutor(Executor):
    """Submits `work(shared, task)`, and sends `shared` to each worker only once.

    It travels as a worker plugin, so a worker that joins or restarts later gets it too.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False, retries=RETRIES)
        self._sent: dict[int, tuple[str, Any]] = {}

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        shared, task = arguments
        if id(shared) not in self._sent:
            name = f"nichecheck-{uuid.uuid4().hex}"
            self._client.register_plugin(_plugin(name, shared), name=name)
            self._sent[id(shared)] = name, shared
        future: Future[Any] = self._executor.submit(_run, work, self._sent[id(shared)][0], task)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._executor.shutdown(wait=False)
        for name, _ in self._sent.values():
            self._client.unregister_worker_plugin(name)


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Connect to a scheduler, and check that its workers can do the work."""
    distributed = require("distributed", "distributed", "SCHEDULER")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NicheCheckError(
            f"No dask scheduler answers at SCHEDULER '{address}' ({error}). Start one with "
            "'dask scheduler' and give its address, or leave SCHEDULER empty."
        ) from error
    with client, ClusterExecutor(client) as executor:
        # A lambda travels as code, so it also runs where this package is missing.
        package = __name__.partition(".")[0]
        found = client.run(lambda: bool(__import__("importlib.util").util.find_spec(package)))
        if not found:
            raise NicheCheckError(f"The cluster at '{address}' has no workers. Start some.")
        if not all(found.values()):
            raise NicheCheckError(
                f"Not every worker at '{address}' can import '{package}'. Install the same "
                "version there with pip; see docs/python.md."
            )
        yield executor


def _plugin(name: str, shared: Any) -> Any:
    from distributed import WorkerPlugin

    class Holder(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            _hold(name, shared)

        def teardown(self, worker: Any) -> None:
            _hold(name, None)

    return Holder()


def _hold(name: str, shared: Any) -> None:
    if shared is None:
        _held.pop(name, None)
    else:
        _held[name] = shared


def _run(work: Callable[[Any, Any], Any], name: str, task: Any) -> Any:
    return work(_held[name], task)
