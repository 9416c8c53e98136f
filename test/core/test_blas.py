"""The BLAS has one thread during fits, and its own number afterwards."""

import subprocess
import sys

import harness
import pytest

SCRIPT = """
import sys
import numpy as np
import threadpoolctl
if sys.argv[1] == "without":
    sys.modules["threadpoolctl"] = None
from nichecheck import core
from nichecheck.core.models.maxent.engine import Maxent

def counts():
    found = threadpoolctl.threadpool_info()
    return {own["num_threads"] for own in found if own["filepath"] in used}

used = [own["filepath"] for own in threadpoolctl.threadpool_info() if own["user_api"] == "blas"]
fit, during = Maxent.fit, set()
Maxent.fit = lambda *given: during.update(counts()) or fit(*given)
area = core.Cells(np.arange(99), np.random.default_rng(0).normal(size=(99, 2)))
with threadpoolctl.threadpool_limits(2):
    core.null_points(core.Study(area), {"area": core.Pool(area)}, [9], replicates=19)
    print(during, counts())
"""


@pytest.mark.parametrize("threadpoolctl", ["with", "without"])
def test_numpys_blas_has_one_thread_during_fits(threadpoolctl):
    pytest.importorskip("threadpoolctl")
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT, threadpoolctl], cwd=harness.home() / "plugins", text=True
    )
    assert printed == "{1} {2}\n"
