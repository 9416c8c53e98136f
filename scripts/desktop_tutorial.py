"""Inside the QGIS desktop: install nichecheck.zip, and follow docs/tutorial.md."""

import pyplugin_installer
from desktop_driver import HERE, photograph, project, run_from_dialog, start
from qgis import utils
from qgis.core import QgsProcessingOutputLayerDefinition
from qgis.gui import QgsProcessingToolboxTreeView
from qgis.PyQt.QtWidgets import QDockWidget

CLIMATE = ("rainfall", "seasonality", "summer_heat", "winter_cold")
DRAWN = {
    "exampledata": ["occurrences", "collections", "roads", "summer_heat"],
    "collectionbiastest": [],
    "nullmodeltest": ["Records with verdicts"],
    "maxentmap": ["Suitability"],
    "purvmap": ["Novel zones", "PURV"],
    "checkprojection": ["Novel zones", "Trusted suitability"],
    "recordstorichness": ["baseline (Species richness)"],
}
"""What each step adds to the map, from the top down."""


def layer(name):
    (found,) = project.mapLayersByName(name)
    return found.id()


def climate(ending=""):
    return [layer(name + ending) for name in CLIMATE]


def steps():
    """Each algorithm with what the reader fills in."""
    yield "exampledata", {"OUTPUT": str(HERE / "island")}
    today, later = {"PREDICTORS": climate()}, {"PROJECTION": climate("_2070")}
    records, collections = (
        {"OCCURRENCES": layer("occurrences")},
        {"COLLECTIONS": layer("collections")},
    )
    everything = today | records | collections | {"CATEGORICAL": [layer("soil")]}
    montanum = today | later | records | {"SPECIES": "Exemplum montanum"}
    points = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    yield "collectionbiastest", today | collections
    yield "nullmodeltest", everything | {"POINTS": points}
    yield "maxentmap", montanum | collections
    yield "purvmap", today | later
    yield "checkprojection", montanum
    scenarios = {"SCENARIOS": climate("_2070") + climate("_2070_hot"), "STATIC": "soil"}
    yield "recordstorichness", everything | scenarios


def photograph_toolbox():
    tree = utils.iface.mainWindow().findChild(QgsProcessingToolboxTreeView)
    tree.setFilterString("nichecheck")
    dock = utils.iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox")
    dock.setMinimumWidth(300)
    photograph("toolbox", ("Layers", "ProcessingToolbox"))


def rows(name, **wanted):
    """The rows of the highest table of that name, by species."""
    tables = (node.layer() for node in project.layerTreeRoot().findLayers())
    features = next(table for table in tables if table.name() == name).getFeatures()
    return {
        row["species"].removeprefix("Exemplum "): row
        for row in features
        if all(row[column] == value for column, value in wanted.items())
    }


def check(algorithm, run):
    """Fail unless a step gave what the tutorial says of it."""
    assert run["executed"], f"It failed: see {algorithm}-log.png."
    assert run["drawn"] == DRAWN[algorithm], run["drawn"]
    if algorithm in ("nullmodeltest", "recordstorichness"):
        significant = set(rows("Null-model test", significant=1))
        assert significant == {"montanum", "pluviale", "calcicola"}, significant
    if algorithm == "nullmodeltest":
        verdicts = rows("Null-model test")
        for species in ("vagans", "viarum"):
            assert verdicts[species]["area_p"] <= 0.05 < verdicts[species]["effort_p"], species
    if algorithm == "recordstorichness":
        hot = rows("Range change", scenario="future_hot")
        change = {species: row["change_percent"] for species, row in hot.items()}
        assert -60 < change["montanum"] < -40 < change["pluviale"] < -100 / 3, change
        assert change["calcicola"] > 0, change
        assert hot["calcicola"]["novel_km2"] > hot["calcicola"]["range_km2"] / 3


def tutorial():
    pyplugin_installer.instance().installFromZipFile(str(HERE / "nichecheck.zip"))
    found = {}
    for algorithm, parameters in steps():
        found[algorithm] = run_from_dialog(algorithm, parameters)
        check(algorithm, found[algorithm])
        if algorithm == "exampledata":
            photograph_toolbox()
    return found


start(tutorial)
