"""Inside the QGIS desktop: run each dialog, and open the chains in the modeler."""

import json
import os
import threading
import traceback
from pathlib import Path

import processing
from processing.modeler.ModelerDialog import ModelerDialog
from qgis import utils
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProject
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QAction, QDockWidget, QTabWidget

HERE = Path.cwd()
project = QgsProject.instance()


def pause(milliseconds, until=None):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    if until:
        until.connect(loop.quit)
    loop.exec()


def ids(*names):
    return [project.mapLayersByName(name)[0].id() for name in names]


def run_from_dialog(algorithm, parameters):
    """Press Run, and describe the layers that it loads."""
    from nichecheck.algorithms.framework.job import Job

    before, threads, progress = set(project.mapLayers()), set(), Job.progress
    Job.progress = lambda *given: threads.add(threading.get_ident()) or progress(*given)
    dialog = processing.createAlgorithmDialog(f"nichecheck:{algorithm}", parameters)
    dialog.resize(980, 720)
    dialog.show()
    pause(300)
    dialog.grab().save(str(HERE / f"{algorithm}-dialog.png"))
    QTimer.singleShot(0, dialog.runButton().click)
    pause(120_000, dialog.algorithmFinished)
    pause(300)
    dialog.findChild(QTabWidget).setCurrentIndex(1)
    dialog.grab().save(str(HERE / f"{algorithm}-log.png"))
    executed = dialog.wasExecuted()
    dialog.close()
    Job.progress = progress

    loaded = [layer for key, layer in project.mapLayers().items() if key not in before]
    for dock in utils.iface.mainWindow().findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")
    pause(200)
    utils.iface.mapCanvas().zoomToFullExtent()
    utils.iface.messageBar().clearWidgets()
    pause(700)
    utils.iface.mainWindow().grab().save(str(HERE / f"{algorithm}-result.png"))
    layers = {layer.name(): layer.renderer() and layer.renderer().type() for layer in loaded}
    if algorithm != "exampledata":
        project.removeMapLayers([layer.id() for layer in loaded])
    on_worker = bool(threads) and threading.get_ident() not in threads
    return {"executed": executed, "on_worker": on_worker, "layers": layers}


def refusal_in_dialog(algorithm, parameters):
    """Press Run, and return the text of the box that stops it."""
    dialog, texts = processing.createAlgorithmDialog(f"nichecheck:{algorithm}", parameters), []
    dialog.show()

    def read_box():
        box = QgsApplication.activeModalWidget()
        if box:
            texts.append(box.text())
            box.accept()

    timer = QTimer(timeout=read_box)
    timer.start(100)
    dialog.runButton().click()
    timer.stop()
    dialog.close()
    return "".join(texts)


def open_in_modeler(path):
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(path))
    dialog = ModelerDialog.create(model)
    dialog.resize(1360, 760)
    dialog.show()
    pause(300)
    dialog.findChild(QAction, "mActionZoomToItems").trigger()
    pause(300)
    dialog.grab().save(str(HERE / f"{path.stem}-model.png"))
    dialog.hide()
    return model.validate()[0]


def tour():
    utils.loadPlugin("nichecheck")
    utils.startPlugin("nichecheck")
    utils.iface.mainWindow().resize(1200, 740)
    found = {"exampledata": run_from_dialog("exampledata", {"OUTPUT": str(HERE / "island")})}
    climate = ("rainfall", "seasonality", "summer_heat", "winter_cold")
    now = {"PREDICTORS": ids(*climate)}
    later = now | {"PROJECTION": ids(*(f"{name}_2070" for name in climate))}
    records = {"OCCURRENCES": ids("occurrences")[0]}
    collections = {"COLLECTIONS": ids("collections")[0], "REPLICATES": 99}
    one = records | {"SPECIES": "Exemplum montanum"}
    for layer in project.layerTreeRoot().findLayers():
        layer.setItemVisibilityChecked(layer.name() in ("summer_heat", "roads"))
        layer.setExpanded(False)
    classes = {"CLASSES": str(HERE / "classes.tif")}
    processing.run("nichecheck:purvmap", later | classes | {"OUTPUT": "TEMPORARY_OUTPUT"})

    for algorithm, parameters in {
        "collectionbiastest": now | collections,
        "nullmodeltest": now
        | records
        | collections
        | {"CATEGORICAL": ids("soil"), "POINTS": "TEMPORARY_OUTPUT"},
        "nullauccurve": now | {"REPLICATES": 19},
        "nearbycells": now | {"LAYERS": ids("roads")},
        "maxentmap": later | one,
        "purvmap": later,
        "messmap": later,
        "exdetmap": later,
        "masknovel": classes | {"INPUT": ids("rainfall")[0]},
        "validatespecies": now | one | collections,
        "checkprojection": later | one,
    }.items():
        found[algorithm] = run_from_dialog(algorithm, parameters)
    clash = {"collectionbiastest:BIAS": str(HERE / "island/occurrences.gpkg")}
    if "the input" not in refusal_in_dialog("validatespecies", now | one | collections | clash):
        raise RuntimeError("The dialog let a chain overwrite the input of a later step.")
    models = Path(os.environ["QGIS_PLUGINPATH"], "nichecheck/algorithms/models")
    valid = [open_in_modeler(path) for path in sorted(models.glob("*.model3"))]
    utils.unloadPlugin("nichecheck")
    unloaded = QgsApplication.processingRegistry().providerById("nichecheck") is None
    return {"runs": found, "valid_models": valid, "unloaded": unloaded}


def main():
    try:
        (HERE / "tour.json").write_text(json.dumps(tour(), indent=1))
    except Exception:
        traceback.print_exc()
        os._exit(1)
    # A normal exit would ask whether to save the project.
    os._exit(0)


QTimer.singleShot(1500, main)
