"""Each output keeps its own style, and the user keeps theirs."""

import gc
from pathlib import Path

import processing
import pytest
from nichecheck.algorithms.framework.loading import Styler
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from support import climate, plain, refusal, run, write_layers


@pytest.fixture
def novel(small):
    return {"PREDICTORS": small["PREDICTORS"], "PROJECTION": write_layers("later", climate(1))}


def renderer(file):
    layer = (QgsRasterLayer if file.endswith(".tif") else QgsVectorLayer)(plain(Path(file)))
    return layer.renderer().type()


@pytest.mark.parametrize("change", ["saved by QGIS", "edited by hand"])
def test_a_users_style_is_kept(novel, change):
    run("messmap", **novel, OUTPUT="a.tif")
    if change == "saved by QGIS":
        QgsRasterLayer("a.tif").saveNamedStyle(plain(Path("a.qml")))
    else:
        Path("a.qml").write_text(Path("a.qml").read_text().replace("#67001f", "#000000"))
    mine = Path("a.qml").read_bytes()
    assert "'a.qml' was not written by NicheCheck" in run("messmap", **novel, OUTPUT="a.tif")["log"]
    assert Path("a.qml").read_bytes() == mine


@pytest.mark.parametrize("signed", [True, False])
def test_our_earlier_style_is_renewed(novel, signed):
    run("messmap", **novel, OUTPUT="a.tif")
    if not signed:
        Path("a.qml").write_text(Path("a.qml").read_text().partition("<!--")[0])
    assert renderer("a.tif") == "singlebandpseudocolor"
    run("purvmap", **novel, CLASSES="a.tif")
    assert renderer("a.tif") == "paletted"


def test_a_table_does_not_keep_the_style_of_the_layer_that_it_replaces(small):
    run("nullmodeltest", **small, REPLICATES=19, POINTS="a.gpkg")
    assert Path("a.qml").exists()
    run("nullmodeltest", **small, REPLICATES=19, OUTPUT="a.gpkg")
    assert not Path("a.qml").exists()


@pytest.mark.parametrize("together", [True, False])
def test_a_raster_and_a_geopackage_of_one_stem_each_have_their_style(novel, together):
    run("purvmap", **novel, OUTPUT="purv.tif")
    for _ in range(2):
        run("purvmap", **novel, OUTPUT="purv.tif" if together else "b.tif", ZONES="purv.gpkg")
    assert renderer("purv.tif") == "singlebandpseudocolor"
    assert renderer("purv.gpkg") == "categorizedSymbol"


def test_a_style_that_the_user_stored_in_a_geopackage_is_kept(novel):
    run("purvmap", **novel, OUTPUT="purv.tif", ZONES="purv.gpkg")
    layer = QgsVectorLayer(plain(Path("purv.gpkg")))
    layer.saveStyleToDatabase("mine", "", True, "")
    assert len(layer.listStylesInDatabase()[1]) == 2
    assert "layer_styles" in refusal("purvmap", **novel, ZONES="purv.gpkg")


def test_post_processors_do_not_pile_up(novel):
    given = {key: plain(value) for key, value in novel.items()}
    given["OUTPUT"] = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
    for _ in range(4):
        context = QgsProcessingContext()
        result = processing.run("nichecheck:messmap", given, context=context)["OUTPUT"]
        assert context.layerToLoadOnCompletionDetails(result).postProcessor() in Styler.alive
        del context
        gc.collect()
    assert len(Styler.alive) == 1
