"""Inside the QGIS desktop: press a dialog's buttons, and take pictures in the working folder."""

import json
import os
import threading
import traceback
from pathlib import Path

import processing
from qgis import utils
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QEventLoop, Qt, QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QTabWidget

HERE = Path.cwd()
project = QgsProject.instance()


def pause(milliseconds, until=None):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    if until:
        until.connect(loop.quit)
    loop.exec()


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
    pause(600_000, dialog.algorithmFinished)
    pause(300)
    dialog.findChild(QTabWidget).setCurrentIndex(1)
    dialog.grab().save(str(HERE / f"{algorithm}-log.png"))
    executed = dialog.wasExecuted()
    dialog.close()
    Job.progress = progress

    utils.iface.mapCanvas().zoomToFullExtent()
    photograph(f"{algorithm}-result")
    loaded = [layer for key, layer in project.mapLayers().items() if key not in before]
    view = utils.iface.layerTreeView()
    return {
        "executed": executed,
        "on_worker": bool(threads) and threading.get_ident() not in threads,
        "layers": {layer.name(): layer.renderer() and layer.renderer().type() for layer in loaded},
        "top": project.layerTreeRoot().children()[0].name(),
        "drawn": [layer.name() for layer in utils.iface.mapCanvas().layers() if layer in loaded],
        "legend_open": view.isExpanded(view.currentIndex()),
    }


def photograph(name, panels=("Layers",)):
    """Save a picture of the main window."""
    for dock in utils.iface.mainWindow().findChildren(QDockWidget):
        dock.setVisible(dock.objectName() in panels)
    utils.iface.messageBar().clearWidgets()
    pause(900)
    utils.iface.mainWindow().grab().save(str(HERE / f"{name}.png"))


def start(work):
    """Once QGIS is up, do the work, save what it returns as found.json, and exit."""

    def main():
        try:
            window = utils.iface.mainWindow()
            window.resize(1280, 760)
            window.resizeDocks(
                [window.findChild(QDockWidget, "Layers")], [330], Qt.Orientation.Horizontal
            )
            (HERE / "found.json").write_text(json.dumps(work(), indent=1))
        except Exception:
            traceback.print_exc()
            os._exit(1)
        # A normal exit would ask whether to save the project.
        os._exit(0)

    QTimer.singleShot(1500, main)
