"""An executor on a dask.distributed cluster that the user runs."""

from __future__ import annotations

import asyncio
import threading
import uuid
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import Any

from ..dependencies import require
from ..errors import NicheCheckError

CONNECT_SECONDS = 5
PATIENCE_SECONDS = 15.0
"""How long the scheduler may be silent, or have no worker. A worker restarts in less."""
POLL_SECONDS = 0.5
CLOSE_SECONDS = 2
RETRIES = 2
_held: dict[str, Any] = {}
"""On a worker, what the tasks of each run share."""


class ClusterExecutor(Executor):
    """Submits `work(shared, task)`, and sends `shared` to each worker only once.

    It travels as a worker plugin, so a worker that joins or restarts later gets it too.
    Every call to dask is made on the client's event loop, so a dead cluster blocks no caller.
    """

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._sent: dict[int, tuple[str, Any, Awaitable[Any]]] = {}
        self._lost: asyncio.Future[str] | None = None

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        return self._start(self._unless_lost(lambda: self._compute(work, *arguments)))

    def on_every_worker(self, function: Callable[[], Any]) -> list[Any]:
        """What a function returns on each worker."""

        async def ask() -> list[Any]:
            answers = await asyncio.wait_for(self._client.run(function), PATIENCE_SECONDS)
            return list(answers.values())

        return list(self._start(self._unless_lost(ask)).result())

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        closing = threading.Thread(target=self._close, daemon=True)
        closing.start()
        closing.join(CLOSE_SECONDS)

    def _start(self, coroutine: Any) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)

    async def _compute(self, work: Callable[..., Any], shared: Any, task: Any) -> Any:
        if id(shared) not in self._sent:
            name = f"nichecheck-{uuid.uuid4().hex}"
            sending = self._client.register_plugin(_plugin(name, shared), name=name)
            self._sent[id(shared)] = name, shared, asyncio.ensure_future(sending)
        name, _, sending = self._sent[id(shared)]
        await asyncio.shield(sending)
        return await self._client.submit(_run, work, name, task, pure=False, retries=RETRIES)

    async def _unless_lost(self, start: Callable[[], Any]) -> Any:
        """The result of a call, or an error as soon as the cluster is known to be gone."""
        from distributed import KilledWorker

        lost = self._lost = self._lost or asyncio.ensure_future(self._watch())
        call = asyncio.ensure_future(start())
        try:
            await asyncio.wait([call, lost], return_when=asyncio.FIRST_COMPLETED)
            if not call.done():
                raise self._error(lost.result())
            if call.cancelled():
                raise self._error("dropped the work")
            return call.result()
        except KilledWorker:
            raise self._error("lost each worker that tried one task, perhaps for memory") from None
        except (OSError, asyncio.TimeoutError):
            raise self._error("stopped answering") from None
        except Exception:
            # Once the scheduler is gone, dask raises errors of many kinds.
            if self._client.status != "running":
                raise self._error("stopped answering") from None
            raise
        finally:
            call.cancel()

    async def _watch(self) -> str:
        """Return only when the cluster can do no more work, with the reason."""
        idle_seconds = 0.0
        while idle_seconds < PATIENCE_SECONDS:
            await asyncio.sleep(POLL_SECONDS)
            try:
                workers = await asyncio.wait_for(self._client.nthreads(), PATIENCE_SECONDS)
            except Exception:
                return "stopped answering"
            idle_seconds = 0 if workers else idle_seconds + POLL_SECONDS
        return "has no workers left"

    def _error(self, reason: str) -> NicheCheckError:
        return NicheCheckError(
            f"The dask cluster at '{self._address}' {reason}. Start it again, or leave SCHEDULER "
            "empty to run on this computer."
        )

    def _close(self) -> None:
        async def free_workers() -> None:
            if self._lost:
                self._lost.cancel()
            for name, *_ in self._sent.values():
                await self._client.unregister_worker_plugin(name)

        # There is nothing to free on a cluster that is gone.
        with suppress(Exception):
            self._start(free_workers()).result(PATIENCE_SECONDS)
        self._client.close()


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
    with ClusterExecutor(client, address) as executor:
        # A lambda travels as code, so it also runs where this package is missing.
        package = __name__.partition(".")[0]
        found = executor.on_every_worker(
            lambda: bool(__import__("importlib.util").util.find_spec(package))
        )
        if not found:
            raise NicheCheckError(f"The cluster at '{address}' has no workers. Start some.")
        if not all(found):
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
