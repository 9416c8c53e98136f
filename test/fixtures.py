"""Starts QGIS, for the folders of tests that need it."""

from pathlib import Path

import harness
import pytest

harness.start_qgis()

from support import climate, run, two_species, write_layers, write_records  # noqa: E402


@pytest.fixture(scope="session")
def island(tmp_path_factory):
    """The folder of the example data."""
    return Path(run("exampledata", OUTPUT=tmp_path_factory.mktemp("island"))["OUTPUT"])


@pytest.fixture
def example(island):
    """The example's predictors and occurrences, as parameters."""
    return {
        "PREDICTORS": sorted(island.glob("current/*.tif")),
        "OCCURRENCES": island / "occurrences.csv",
    }


@pytest.fixture
def small():
    """Three layers of 30 by 40 cells and two species, as parameters."""
    return {
        "PREDICTORS": write_layers("now", climate()),
        "OCCURRENCES": write_records("records.csv", two_species()),
    }


@pytest.fixture(scope="session")
def qgis_process():
    return harness.QgisProcess()
