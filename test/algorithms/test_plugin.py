"""The plugin as a newcomer gets it: installed, listed, helped and run in the desktop."""

import configparser
import doctest
import importlib
import importlib.metadata
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import desktop
import pytest
from harness import CHECKOUT, QgisProcess, home, modules_with_examples
from qgis.core import QgsApplication, QgsProcessingParameterDefinition
from qgis.PyQt.QtCore import QUrl
from support import by_species

ALGORITHMS = {
    algorithm.name(): algorithm
    for algorithm in QgsApplication.processingRegistry().providerById("nichecheck").algorithms()
}


def python(code, folder):
    """What a fresh Python prints, with a folder first on its path."""
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(folder)!r}); {code}"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def clone():
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    subprocess.run(["git", "clone", "--quiet", CHECKOUT.as_uri(), "cloned/nichecheck"], check=True)
    return Path("cloned/nichecheck").absolute()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_has_help_and_few_essential_parameters(name):
    algorithm = ALGORITHMS[name]
    definitions = algorithm.parameterDefinitions()
    inputs = [given for given in definitions if not given.isDestination()]
    essential = [
        given
        for given in inputs
        if not given.flags() & QgsProcessingParameterDefinition.Flag.FlagAdvanced
    ]
    assert len(algorithm.shortHelpString()) > 100
    assert all(definition.help() for definition in definitions)
    assert len(essential) <= 7
    assert len(inputs) < len(definitions)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_help_panel_links_to_its_page(name):
    url = ALGORITHMS[name].helpUrl()
    assert Path(QUrl(url).toLocalFile()).samefile(CHECKOUT / f"docs/algorithms/{name}.md")
    assert f'href="{url}"' in ALGORITHMS[name].shortHelpString()


def test_every_algorithm_file_and_chain_is_listed():
    folder = CHECKOUT / "algorithms"
    files = {path.stem for path in [*folder.glob("*.py"), *folder.glob("models/*.model3")]}
    assert files - {"__init__", "provider"} == set(ALGORITHMS)


@pytest.mark.parametrize("module", modules_with_examples("layers"))
def test_docstring_examples(module):
    results = doctest.testmod(importlib.import_module(module))
    assert results.attempted
    assert not results.failed


def test_loading_imports_no_heavy_library():
    code = (
        "from qgis.core import QgsApplication; application = QgsApplication([], False); "
        "import nichecheck; "
        "plugin = nichecheck.classFactory(None); plugin.initGui(); plugin.unload(); "
        "print(*sys.modules)"
    )
    loaded = python(code, home() / "plugins").split()
    assert "nichecheck.algorithms.purvmap" in loaded
    assert not {"scipy", "matplotlib", "sklearn", "elapid", "distributed"} & set(loaded)


def test_the_version_is_the_same_everywhere():
    metadata = configparser.ConfigParser()
    metadata.read(CHECKOUT / "metadata.txt", encoding="utf-8")
    version = re.escape(metadata["general"]["version"])
    for name, pattern in (
        ("pyproject.toml", f'version = "{version}"'),
        ("CITATION.cff", f"version: {version}"),
        ("CHANGELOG.md", f"## {version}"),
    ):
        assert re.search(pattern, (CHECKOUT / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("source", ["zip", "git"])
def test_an_installed_copy_runs_the_main_job(clone, example, island, source):
    plugins = clone.parent
    if source == "zip":
        subprocess.run(["make", "--silent", "zip"], cwd=clone, check=True)
        plugins = Path("unzipped").absolute()
        with zipfile.ZipFile(clone / "build/nichecheck.zip") as archive:
            archive.extractall(plugins)
            names = archive.namelist()
        assert {"nichecheck/LICENSE", "nichecheck/docs/algorithms/purvmap.md"} <= set(names)
        assert not [
            name
            for name in names
            if not name.startswith("nichecheck/") or re.search(r"/\.|/test/|\.pyc$", name)
        ]
    QgisProcess(plugins).run(
        "nullmodeltest",
        **example,
        COLLECTIONS=island / "collections.csv",
        REPLICATES=39,
        OUTPUT="a.csv",
        REPORT="a.html",
    )
    assert by_species("a.csv")["Exemplum montanum"]["significant"] == "1"


def test_the_core_installs_with_pip_and_runs_its_documented_example_without_qgis(clone):
    tools = {tool.metadata["Name"]: tool.version for tool in importlib.metadata.distributions()}
    if "pip" not in tools or int(tools.get("setuptools", "0").partition(".")[0]) < 71:
        pytest.skip("building offline needs pip and setuptools 71")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, f"git+{clone.as_uri()}"], check=True
    )
    check = (
        f"import doctest; print(doctest.testfile({str(CHECKOUT / 'docs/python.md')!r}, "
        "False).failed)"
    )
    assert (
        python(
            f"sys.modules['qgis'] = sys.modules['osgeo'] = None; {check}", Path("site").absolute()
        )
        == "0\n"
    )


def test_every_dialog_runs_in_the_desktop(tmp_path):
    if not shutil.which("xvfb-run"):
        pytest.skip("Xvfb is not installed")
    found = desktop.tour(tmp_path)
    runs = found["runs"]
    chains = {path.stem for path in CHECKOUT.glob("algorithms/models/*.model3")}
    assert set(runs) == set(ALGORITHMS)
    assert all(run["executed"] and run["layers"] for run in runs.values())
    # QGIS 3.22 keeps every model on the main thread.
    assert {name for name, run in runs.items() if not run["on_worker"]} <= chains
    assert runs["purvmap"]["layers"] == {
        "PURV": "singlebandpseudocolor",
        "MESS": "singlebandpseudocolor",
        "Novel zones": "categorizedSymbol",
    }
    assert runs["exampledata"]["drawn"] == ["occurrences", "collections", "roads", "summer_heat"]
    assert runs["purvmap"]["drawn"] == ["Novel zones", "PURV"]
    assert runs["checkprojection"]["drawn"] == ["Novel zones", "Trusted suitability"]
    assert runs["purvmap"]["legend_open"]
    assert runs["checkprojection"]["top"] == "Check a projection"
    assert "maxentmap:SUITABILITY" in found["page"]
    assert found["valid_models"] == dict.fromkeys(chains, True)
    assert found["unloaded"]
