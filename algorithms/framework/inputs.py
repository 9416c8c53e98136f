"""What a run needs of its input layers, taken on the thread that owns the project."""

from __future__ import annotations

from .command import provenance_of
from .input_sources import input_sources, takes_rasters
from .map_inputs import take_features, take_rasters
from .table_inputs import take_table
from .values import Values


class Inputs:
    """By parameter name. An unset parameter has an empty list, or no table."""

    def __init__(self, values: Values) -> None:
        self.rasters, self.features, self.tables = {}, {}, {}
        self.sources = input_sources(values)
        self.provenance = provenance_of(values)
        for definition in values.algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if definition.metadata().get("table"):
                if values.has(name):
                    self.tables[name] = take_table(values, name)
            elif takes_rasters(definition):
                self.rasters[name] = take_rasters(values, name)
            elif kind in ("source", "multilayer"):
                self.features[name] = take_features(values, name)
