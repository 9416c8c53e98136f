"""Inside the QGIS desktop: run each dialog, and open the chains in the modeler."""

from pathlib import Path

import manual
import processing
from desktop_driver import HERE, pause, project, run_from_dialog, start
from processing.modeler.ModelerDialog import ModelerDialog
from qgis import utils
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QAction

PLUGIN = manual.DOCS.parent


def value_of(text, definition):
    """A word of a command, with a file of the island as its layer if that is loaded."""
    if definition.isDestination():
        return str(HERE / text)
    if definition.type() == "boolean":
        return text.lower() in ("true", "1", "yes")
    if not (HERE / text).exists():
        return text
    loaded = project.mapLayersByName(Path(text).stem)
    names = {str(HERE / text), str((HERE / text).with_suffix(".gpkg"))}
    return next((layer.id() for layer in loaded if layer.source() in names), str(HERE / text))


def parameters_of(name, words, *, outputs):
    """A command's words as parameters. Without its outputs, a dialog keeps its own."""
    algorithm = QgsApplication.processingRegistry().algorithmById(f"nichecheck:{name}")
    parameters = {}
    for key, _, text in (word.partition("=") for word in words):
        definition = algorithm.parameterDefinition(key)
        if definition.type() == "multilayer" or getattr(definition, "allowMultiple", bool)():
            parameters.setdefault(key, []).append(value_of(text, definition))
        elif outputs or not definition.isDestination():
            parameters[key] = value_of(text, definition)
    return parameters


def example_of(algorithm):
    """The values of the algorithm's first command on its page, once those before it have run."""
    for name, words in manual.commands(manual.page(algorithm)):
        if name == algorithm:
            return parameters_of(name, words, outputs=False)
        processing.run(f"nichecheck:{name}", parameters_of(name, words, outputs=True))
    raise LookupError(f"The page of {algorithm} has no command for it.")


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


def manual_from_dialog(algorithm):
    """Press Help, and return the text that appears."""
    from nichecheck.algorithms.framework.manual import ManualWindow

    dialog = processing.createAlgorithmDialog(f"nichecheck:{algorithm}", {})
    dialog.show()
    dialog.buttonBox().helpRequested.emit()
    pause(300)
    dialog.close()
    window = utils.iface.mainWindow().findChild(ManualWindow)
    window.grab().save(str(HERE / "manual.png"))
    text = window.browser.toPlainText() if window.isVisible() else ""
    window.close()
    return text


def tour():
    utils.loadPlugin("nichecheck")
    utils.startPlugin("nichecheck")
    found = {"exampledata": run_from_dialog("exampledata", {"OUTPUT": str(HERE / "island")})}
    for algorithm in QgsApplication.processingRegistry().providerById("nichecheck").algorithms():
        if algorithm.name() not in found:
            found[algorithm.name()] = run_from_dialog(
                algorithm.name(), example_of(algorithm.name())
            )
            project.layerTreeRoot().removeChildren(0, len(project.layerTreeRoot().children()) - 1)
    clash = {"collectionbiastest:BIAS": str(HERE / "island/occurrences.gpkg")}
    if "the input" not in refusal_in_dialog(
        "validatespecies", example_of("validatespecies") | clash
    ):
        raise RuntimeError("The dialog let a chain overwrite the input of a later step.")
    valid = {path.stem: open_in_modeler(path) for path in PLUGIN.glob("algorithms/models/*.model3")}
    page = manual_from_dialog("validatespecies")
    utils.unloadPlugin("nichecheck")
    unloaded = QgsApplication.processingRegistry().providerById("nichecheck") is None
    return {"runs": found, "valid_models": valid, "page": page, "unloaded": unloaded}


start(tour)
