"""The files and tables behind a run's input parameters, which no output may replace."""

from __future__ import annotations

import os
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
)

from ...layers.sources import Source, file_sources, layer_sources
from .values import Values, items_of


def input_sources(values: Values) -> list[Source]:
    """Of an algorithm or a chain. Only the project's thread may ask."""
    found = []
    for definition in values.algorithm.parameterDefinitions():
        raster = takes_rasters(definition)
        for item in layers_or_paths(values, definition):
            if isinstance(item, str):
                found += file_sources(item.partition("|")[0], raster=raster)
            else:
                found += layer_sources(item, raster=raster)
    return found


def layers_or_paths(values: Values, definition: Any) -> list[QgsMapLayer | str]:
    """What an input parameter was given. Any other parameter has nothing."""
    name = definition.name()
    if definition.type() == "file" and values.has(name):
        return [values.algorithm.parameterAsFile(values.parameters, name, values.context)]
    if definition.type() in ("source", "raster", "multilayer") and values.has(name):
        return _resolved(values.parameters[name], values.context)
    return []


def takes_rasters(definition: Any) -> bool:
    """Whether a parameter is one raster or several."""
    if definition.type() == "multilayer":
        return bool(definition.layerType() == QgsProcessing.SourceType.TypeRaster)
    return bool(definition.type() == "raster")


def _resolved(value: Any, context: QgsProcessingContext) -> list[QgsMapLayer | str]:
    if isinstance(value, (list, tuple)):
        return [found for item in items_of(value) for found in _resolved(item, context)]
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        return _resolved(value.source, context)
    if isinstance(value, QgsProperty):
        return _resolved(value.value(context.expressionContext())[0], context)
    if isinstance(value, QgsMapLayer):
        return [value]
    # A file is not loaded here: QGIS would scan all of a CSV, and take a netCDF file for a mesh.
    is_file = os.path.isfile(str(value))
    return [QgsProcessingUtils.mapLayerFromString(str(value), context, not is_file) or str(value)]
