"""Each algorithm's page lists its own parameters, and its example runs."""

import shutil

import manual
import pytest
from qgis.core import QgsApplication

ALGORITHMS = {
    algorithm.name(): algorithm
    for algorithm in QgsApplication.processingRegistry().providerById("nichecheck").algorithms()
}


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_page_has_all_of_its_algorithms_parameters_and_no_others(name):
    algorithm, text = ALGORITHMS[name], manual.page_with_groups(name)
    definitions = [*algorithm.parameterDefinitions(), *algorithm.outputDefinitions()]
    names = {item.name() for item in definitions if not item.name().startswith("CHILD_")}
    assert {key for key in names if f"`{key}`" not in text} == set()
    assert manual.tabled_names(text) - names == set()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_pages_commands_run_beside_the_example_island(name, island, qgis_process):
    shutil.copytree(island, "island")
    commands = manual.commands(manual.page(name))
    assert name in dict(commands)
    for algorithm, words in commands:
        done = qgis_process.call("run", f"nichecheck:{algorithm}", "--", *words)
        assert done.returncode == 0, done.stderr
