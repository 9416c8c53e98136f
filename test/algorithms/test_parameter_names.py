"""A parameter that an algorithm lacks is refused, and so is a run without scipy."""

import shlex
import sys
from pathlib import Path

import pytest
from harness import as_arguments
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
)
from support import PROJECTION_OUTPUTS, Log, plain, refusal, run


def algorithm_called(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"nichecheck:{name}")


@pytest.mark.parametrize(
    ("algorithm", "name", "message"),
    [
        ("nullmodeltest", "TEST_PERCENT", "has no parameter TEST_PERCENT. "),
        ("nullmodeltest", "replicates", "did you mean REPLICATES?"),
        ("maxentmap", "REGULARISATION", "did you mean REGULARIZATION?"),
        ("validatespecies", "SUMMARY", "did you mean maxentmap:SUMMARY?"),
    ],
)
def test_an_unknown_parameter_is_refused_and_a_close_one_is_named(small, algorithm, name, message):
    assert message in refusal(algorithm, **small, **{name: 5})


def test_the_command_line_refuses_it(qgis_process, small):
    given = as_arguments(small | {"OUTPUT": "a.csv", "REPLICATS": 19})
    done = qgis_process.call("run", "nichecheck:nullmodeltest", "--", *given)
    assert done.returncode == 1
    assert "no parameter REPLICATS" in done.stderr
    assert not Path("a.csv").exists()


def test_a_run_that_skips_the_check_refuses_it(small):
    given = {key: plain(value) for key, value in small.items()} | {"OUTPUT": "a.tif", "SED": 1}
    with pytest.raises(QgsProcessingException, match="did you mean SEED"):
        algorithm_called("maxentmap").run(given, QgsProcessingContext(), Log(), {}, False)


def test_what_qgis_passes_along_is_accepted(qgis_process, small):
    given = {key: plain(value) for key, value in small.items()}
    given |= {"PROJECTION": given["PREDICTORS"], "SPECIES": "Aus bus"}
    given |= {name: plain(Path(f"{name.partition(':')[0]}.tif")) for name in PROJECTION_OUTPUTS}
    run("checkprojection", **given, VERBOSE_LOG=True)
    Path("masknovel.tif").unlink()
    chain = algorithm_called("checkprojection")
    if hasattr(chain, "asQgisProcessCommand"):
        arguments = shlex.split(chain.asQgisProcessCommand(given, QgsProcessingContext())[0])[3:]
    else:
        arguments = [f"--{word}" for word in as_arguments(given)]
    settings = ["--distance_units=meters", "--area_units=m2", "--ellipsoid=EPSG:7030"]
    done = qgis_process.call("run", chain.id(), *settings, *arguments)
    assert done.returncode == 0, done.stderr
    assert Path("masknovel.tif").exists()


@pytest.mark.parametrize("algorithm", ["nullmodeltest", "purvmap"])
def test_a_missing_scipy_gives_one_message_before_the_work(small, monkeypatch, algorithm):
    monkeypatch.setitem(sys.modules, "scipy", None)
    log = Log()
    assert "pip install scipy" in refusal(algorithm, feedback=log, **small)
    assert not log.lines
