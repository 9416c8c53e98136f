"""Naming, styling and ordering the results that QGIS loads when a run ends."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from .layer_tree import Group, Rank, move_to_top, switch_off, take_bands
from .values import Values

LAYER_HINTS = {
    "sink": QgsProcessingUtils.LayerHint.Vector,
    "rasterDestination": QgsProcessingUtils.LayerHint.Raster,
}
_RUNS = itertools.count()


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a result as it loads, since Processing ignores the sidecar then, and places it."""

    alive: set[Styler] = set()
    """QGIS does not keep the Python side of a post-processor from being collected."""

    def __init__(self, style: str, group: Group, rank: Rank, superseded: str = "") -> None:
        super().__init__()
        self._style, self.group, self._rank, self._superseded = style, group, rank, superseded
        # A context deletes its post-processors when it goes.
        Styler.alive.difference_update(list(filter(sip.isdeleted, list(Styler.alive))))
        Styler.alive.add(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, _: object
    ) -> None:
        if self._style:
            document = QDomDocument()
            document.setContent(self._style)
            layer.importNamedStyle(document, QgsMapLayer.StyleCategory.Symbology)
            layer.triggerRepaint()
        if not layer.project() or layer.project().layerTreeRoot().findLayer(layer) is None:
            return
        if self._style and isinstance(layer, QgsRasterLayer) and layer.bandCount() > 1:
            take_bands(layer, self.group, self._rank)
        elif len(context.layersToLoadOnCompletion()) > 1:
            self.group.take(layer, self._rank)
        else:
            move_to_top(layer)
        if self._superseded:
            switch_off(layer.project(), self._superseded)


def prepare_loading(
    values: Values,
    results: Mapping[str, str],
    styles: Mapping[str, str],
    superseded: Mapping[str, str],
) -> None:
    """Have the outputs that the user wants loaded named, styled and stacked as they are listed."""
    context, group, run = values.context, Group(values.algorithm.displayName()), next(_RUNS)
    for number, definition in enumerate(values.algorithm.destinationParameterDefinitions()):
        name, hint = definition.name(), LAYER_HINTS.get(definition.type())
        if name not in results:
            continue
        given, result = values.parameters[name], results[name]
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
            # In a chain, the results of a later step lie above those of an earlier one.
            rank = (-run, number)
            details.setPostProcessor(
                Styler(styles.get(name, ""), group, rank, superseded.get(name, ""))
            )


def load_file(context: QgsProcessingContext, path: Path, styler: Styler) -> None:
    """Have a file of a folder output loaded under its own name, if there is a project."""
    if context.project():
        details = QgsProcessingContext.LayerDetails(path.stem, context.project())
        details.forceName = True
        context.addLayerToLoadOnCompletion(str(path), details)
        context.layerToLoadOnCompletionDetails(str(path)).setPostProcessor(styler)


def gather(
    context: QgsProcessingContext, results: Iterable[str], title: str, labels: Mapping[str, str]
) -> None:
    """Put a chain's results in one group. QGIS would name them by the keys of `labels`."""
    group = Group(title)
    for result in results:
        details = context.layerToLoadOnCompletionDetails(result)
        details.name = labels.get(details.name, details.name)
        if isinstance(styler := details.postProcessor(), Styler):
            styler.group = group
