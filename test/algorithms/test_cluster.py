"""Null tests on a real dask cluster on this machine."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from harness import home
from support import Log, by_species, refusal, run


def test_a_scheduler_that_does_not_answer_is_named(small, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(sys.modules["nichecheck.core.parallel.cluster"], "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert "No dask scheduler answers" in refusal(
            "nullmodeltest", **small, SCHEDULER=f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        )


def test_a_cluster_gives_the_local_numbers_even_if_a_worker_is_killed(small):
    distributed = pytest.importorskip("distributed")
    small |= {"SPECIES": None, "NULLS": ["area", "spatial"], "REPLICATES": 2999}
    local = by_species(run("nullmodeltest", **small)["OUTPUT"])
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        assert (
            by_species(run("nullmodeltest", **small, SCHEDULER=cluster.scheduler_address)["OUTPUT"])
            == local
        )
        victims, log = list(client.run(os.getpid).values())[:1], Log()
        log.progressChanged.connect(
            lambda done: done > 20 and victims and os.kill(victims.pop(), signal.SIGKILL)
        )
        assert (
            by_species(
                run("nullmodeltest", log, **small, SCHEDULER=cluster.scheduler_address)["OUTPUT"]
            )
            == local
        )
        assert not victims


@pytest.fixture
def own_cluster():
    """A scheduler and a worker in processes of their own, which nothing restarts."""
    distributed = pytest.importorskip("distributed")
    code = (
        "import distributed, sys; "
        "cluster = distributed.LocalCluster(n_workers=0, host='127.0.0.1', dashboard_address=None);"
        "print(cluster.scheduler_address, flush=True); sys.stdin.read()"
    )
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options["env"] = os.environ | {"PYTHONPATH": str(home() / "plugins")}
    processes = {"scheduler": subprocess.Popen([sys.executable, "-c", code], **options)}
    try:
        address = processes["scheduler"].stdout.readline().strip()
        worker = ["-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        worker += ["--no-nanny", "--no-dashboard", "--nthreads", "1"]
        processes["worker"] = subprocess.Popen([sys.executable, *worker], **options)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        yield address, processes
    finally:
        for process in processes.values():
            process.kill()
            process.communicate()


def stop_during_the_run(small, address, stop):
    """The message of a run during which `stop(log)` is called, and the seconds from then on."""
    log, stopped = Log(), []

    def stop_once(done):
        if done > 15 and not stopped:
            stopped.append(time.monotonic())
            stop(log)

    log.progressChanged.connect(stop_once)
    given = small | {"REPLICATES": 19_999, "SCHEDULER": address, "OUTPUT": "a.csv"}
    message = refusal("nullmodeltest", feedback=log, **given)
    assert not Path("a.csv").exists()
    return message, time.monotonic() - stopped[0]


@pytest.mark.parametrize(
    ("victim", "how", "cause"),
    [
        ("worker", "SIGKILL", "has no workers left"),
        ("scheduler", "SIGKILL", "Start it again"),
        ("scheduler", "SIGSTOP", "stopped answering"),
    ],
)
def test_a_cluster_that_dies_ends_the_run(small, own_cluster, monkeypatch, victim, how, cause):
    address, processes = own_cluster

    def stop(log):
        monkeypatch.setattr(sys.modules["nichecheck.core.parallel.cluster"], "PATIENCE_SECONDS", 1)
        processes[victim].send_signal(getattr(signal, how))

    message, seconds = stop_during_the_run(small, address, stop)
    assert cause in message
    assert seconds < 30


def test_a_cancel_does_not_wait_for_a_silent_scheduler(small, own_cluster):
    address, processes = own_cluster

    def stop(log):
        processes["scheduler"].send_signal(signal.SIGSTOP)
        threading.Timer(0.5, log.cancel).start()

    message, seconds = stop_during_the_run(small, address, stop)
    assert "Cancelled" in message
    assert seconds < 10
