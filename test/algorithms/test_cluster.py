"""Null tests on a real dask cluster on this machine."""

import os
import signal
import socket
import sys

import pytest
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
