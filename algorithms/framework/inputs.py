"""What a run needs of its input layers, taken on the thread that owns the project."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessing

from .map_inputs import take_features, take_rasters
from .table_inputs import take_table
from .values import Values


class Inputs:
    """By parameter name. An unset parameter has an empty list, or no table."""

    def __init__(self, values: Values) -> None:
        self.rasters, self.features, self.tables = {}, {}, {}
        self.layers: list[Any] = []
        for definition in values.algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if kind == "source" and values.has(name):
                self.layers.append(values.reference(name))
            elif kind in ("raster", "multilayer"):
                self.layers += values.layers(name)
            if definition.metadata().get("table"):
                if values.has(name):
                    self.tables[name] = take_table(values, name)
            elif _takes_rasters(definition):
                self.rasters[name] = take_rasters(values, name)
            elif kind in ("source", "multilayer"):
                self.features[name] = take_features(values, name)


def _takes_rasters(definition: Any) -> bool:
    if definition.type() == "multilayer":
        return bool(definition.layerType() == QgsProcessing.SourceType.TypeRaster)
    return bool(definition.type() == "raster")
