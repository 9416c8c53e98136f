"""The files and tables behind a run's input parameters, which no output may replace."""

from __future__ import annotations

import os
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
)

from ...layers.sources import Source, file_sources, layer_sources
from .values import Values


def input_sources(values: Values) -> list[Source]:
    """Of an algorithm or a chain. Only the project's thread may ask."""
    found = []
    for definition in values.algorithm.parameterDefinitions():
        name = definition.name()
        if definition.type() in ("source", "raster", "multilayer", "file") and values.has(name):
            found += _sources(values.parameters[name], values, takes_rasters(definition))
    return found


def takes_rasters(definition: Any) -> bool:
    """Whether a parameter is one raster or several."""
    if definition.type() == "multilayer":
        return bool(definition.layerType() == QgsProcessing.SourceType.TypeRaster)
    return bool(definition.type() == "raster")


def _sources(value: Any, values: Values, raster: bool) -> list[Source]:
    if isinstance(value, (list, tuple)):
        return [source for item in value for source in _sources(item, values, raster)]
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        return _sources(value.source, values, raster)
    if isinstance(value, QgsProperty):
        return _sources(value.value(values.context.expressionContext())[0], values, raster)
    if isinstance(value, QgsMapLayer):
        return layer_sources(value, raster=raster)
    # A file is not loaded here: QGIS would scan all of a CSV, and take a netCDF file for a mesh.
    is_file = os.path.isfile(str(value))
    layer = QgsProcessingUtils.mapLayerFromString(str(value), values.context, not is_file)
    if layer:
        return layer_sources(layer, raster=raster)
    return file_sources(str(value).partition("|")[0], raster=raster)
