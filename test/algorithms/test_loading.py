"""What the Layers panel holds after a run."""

from pathlib import Path

import numpy as np
import processing
import pytest
from nichecheck.algorithms.framework.layer_tree import MOST_BANDS
from qgis.core import QgsLayerTreeGroup, QgsProject, QgsRasterLayer, QgsSettings
from support import centres, climate, plain, run, write, write_layers, write_records


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def load(algorithm, outputs, **parameters):
    given = {key: plain(value) for key, value in parameters.items()}
    given |= dict.fromkeys(outputs, "TEMPORARY_OUTPUT")
    processing.runAndLoadResults(f"nichecheck:{algorithm}", given)


def outline(node):
    """Names from the top down. A group has its members, and a star marks what is switched off."""
    name = node.name() + ("" if node.itemVisibilityChecked() else "*")
    is_group = isinstance(node, QgsLayerTreeGroup)
    return {name: [outline(child) for child in node.children()]} if is_group else name


def test_a_chain_shows_its_last_map_under_readable_names(project, small):
    project.addMapLayer(QgsRasterLayer(str(write("earlier.tif", climate()[0])), "earlier"))
    outputs = ["maxentmap:SUITABILITY", "maxentmap:SUMMARY", "masknovel:TRUSTED"]
    outputs += ["purvmap:PURV", "purvmap:MESS", "purvmap:ZONES"]
    later = write_layers("later", climate(1))
    load("checkprojection", outputs, **small, PROJECTION=later, SPECIES="Aus bus")
    results = ["Novel zones", "Trusted suitability", "PURV*", "MESS*", "Suitability*"]
    assert outline(project.layerTreeRoot())[""] == [
        {"Check a projection": [*results, "Model summary"]},
        "earlier",
    ]
    assert len(project.mapLayers()) == 7


def test_each_species_gets_a_layer_up_to_a_limit(project, small):
    rng = np.random.default_rng(0)
    records = [
        (f"Aus {number:02}", *xy)
        for number in range(MOST_BANDS + 1)
        for xy in centres(rng.integers((0, 32), (30, 40), (12, 2)))
    ]
    small["OCCURRENCES"] = write_records("many.csv", records)
    load("maxentmap", ["OUTPUT", "BINARY"], **small)
    (group,) = project.layerTreeRoot().children()
    assert [(node.name(), node.isVisible()) for node in group.children()] == [
        ("Suitability (the first 30 of 31 bands)", True),
        ("Predicted presence (the first 30 of 31 bands)", False),
    ]
    for bands in group.children():
        layers = [node.layer() for node in bands.children()]
        assert [layer.renderer().usesBands() for layer in layers] == [[i + 1] for i in range(30)]
        assert [layer.name()[:6] for layer in layers] == [f"Aus {i:02}" for i in range(30)]
    bands = group.children()[0]
    bands.children()[4].setItemVisibilityChecked(True)
    assert [layer.name() for layer in group.checkedLayers()] == ["Aus 04 (Suitability)"]


def test_the_users_group_for_results_is_kept(project, small):
    setting = "Processing/Configuration/RESULTS_GROUP_NAME"
    project.layerTreeRoot().addGroup("Mine")
    QgsSettings().setValue(setting, "Mine")
    try:
        load("messmap", ["OUTPUT"], PREDICTORS=small["PREDICTORS"], PROJECTION=small["PREDICTORS"])
    finally:
        QgsSettings().remove(setting)
    assert outline(project.layerTreeRoot())[""] == [{"Mine": ["MESS"]}]


@pytest.mark.parametrize("form", ["cloglog", "raw"])
def test_a_masked_map_keeps_the_scale_of_the_whole_one(small, form):
    later = write_layers("later", climate(1))
    run("maxentmap", **small, PROJECTION=later, OUTPUT_FORMAT=form, OUTPUT="whole.tif")
    run("purvmap", PREDICTORS=small["PREDICTORS"], PROJECTION=later, CLASSES="classes.tif")
    run("masknovel", INPUT=Path("whole.tif"), CLASSES=Path("classes.tif"), OUTPUT="masked.tif")
    assert Path("masked.qml").read_text() == Path("whole.qml").read_text()


def test_the_whole_map_does_not_show_through_a_masked_one(project, small):
    later = write_layers("later", climate(1))
    run("purvmap", PREDICTORS=small["PREDICTORS"], PROJECTION=later, CLASSES="classes.tif")
    project.addMapLayer(QgsRasterLayer(str(write("earlier.tif", climate()[0])), "earlier"))
    load("maxentmap", ["OUTPUT"], **small, PROJECTION=later)
    whole, _ = project.layerTreeRoot().checkedLayers()
    load("masknovel", ["OUTPUT"], INPUT=whole.id(), CLASSES=Path("classes.tif"))
    drawn = [layer.name() for layer in project.layerTreeRoot().checkedLayers()]
    assert drawn == ["Aus bus (Trusted suitability)", "earlier"]
