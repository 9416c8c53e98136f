"""Naming and styling the results that QGIS loads when a run ends."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
)
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from .values import Values

LAYER_HINTS = {
    "sink": QgsProcessingUtils.LayerHint.Vector,
    "rasterDestination": QgsProcessingUtils.LayerHint.Raster,
}


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a result as it loads, since Processing ignores the sidecar then."""

    alive: set[Styler] = set()
    """QGIS does not keep the Python side of a post-processor from being collected."""

    def __init__(self, style: str) -> None:
        super().__init__()
        self._style = style
        # A context deletes its post-processors when it goes.
        Styler.alive.difference_update([own for own in list(Styler.alive) if sip.isdeleted(own)])
        Styler.alive.add(self)

    def postProcessLayer(self, layer: QgsMapLayer, *_: object) -> None:
        document = QDomDocument()
        document.setContent(self._style)
        layer.importNamedStyle(document, QgsMapLayer.StyleCategory.Symbology)
        layer.triggerRepaint()


def prepare_loading(values: Values, name: str, result: str, style: str) -> None:
    """Have an output named, styled and loaded, if the user asked for it to be loaded."""
    given, context = values.parameters[name], values.context
    definition = values.algorithm.parameterDefinition(name)
    hint = LAYER_HINTS.get(definition.type())
    project = isinstance(given, QgsProcessingOutputLayerDefinition) and given.destinationProject
    if project and hint is not None and not context.willLoadLayerOnCompletion(result):
        title = given.destinationName or definition.description()
        context.addLayerToLoadOnCompletion(
            result, QgsProcessingContext.LayerDetails(title, project, name, hint)
        )
    if context.willLoadLayerOnCompletion(result):
        details = context.layerToLoadOnCompletionDetails(result)
        # A temporary raster would be called after its file: OUTPUT.
        details.forceName = Path(result).stem == name
        if style:
            details.setPostProcessor(Styler(style))
