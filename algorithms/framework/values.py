"""The values of an algorithm's parameters."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsRasterLayer,
)

from ...core.errors import NicheCheckError
from ...layers.crs import wkt_of
from ...layers.rasters.files import is_netcdf
from ...layers.records.tables import is_text_file


def items_of(value: Any) -> list[Any]:
    """One value or several. A model that joins lists nests them, and passes unset ones along."""
    if isinstance(value, (list, tuple)):
        return [item for part in value for item in items_of(part)]
    return [] if value is None or str(value) in ("", "NULL") else [value]


class Values:
    """An unset parameter reads as its default. One that the algorithm lacks is a KeyError."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context

    def defines(self, name: str) -> bool:
        """Whether the algorithm has this parameter."""
        return self.algorithm.parameterDefinition(name) is not None

    def has(self, name: str) -> bool:
        """Whether the user gave a value."""
        if not self.defines(name):
            raise KeyError(f"'{self.algorithm.name()}' has no parameter {name}")
        return bool(items_of(self.parameters.get(name)))

    def _get(self, kind: str, name: str) -> Any:
        given = {name: self.parameters[name]} if self.has(name) else {}
        return getattr(self.algorithm, f"parameterAs{kind}")(given, name, self.context)

    def text(self, name: str) -> str:
        """A string, a field's name or a choice."""
        return str(self._get("String", name) or "").strip()

    def words(self, name: str) -> list[str]:
        """Several choices."""
        value = self.parameters.get(name) if self.has(name) else None
        listed = ",".join(map(str, value)) if isinstance(value, list) else self.text(name)
        return [word.strip() for word in listed.split(",") if word.strip()]

    def names(self, name: str) -> list[str]:
        """Names that were typed with commas, semicolons or line breaks between them."""
        return [
            part.strip() for part in re.split(r"[,;\n]", ",".join(self.words(name))) if part.strip()
        ]

    def integer(self, name: str) -> int:
        """A whole number."""
        return int(self._get("Int", name))

    def number(self, name: str) -> float:
        """Any number."""
        return float(self._get("Double", name))

    def flag(self, name: str) -> bool:
        """A tick box."""
        return bool(self._get("Boolean", name))

    def crs(self, name: str) -> str:
        """A CRS as WKT, or an empty text if it is unset."""
        return wkt_of(self._get("Crs", name)) if self.has(name) else ""

    def layers(self, name: str) -> list[Any]:
        """The layers of a parameter that takes one or several.

        A netCDF file that is not loaded stays a path. QGIS would open most as tables, and would
        pad one that is cut short with zeros.
        """
        if not self.has(name):
            return []
        layers = []
        for item in items_of(self.parameters[name]):
            if is_netcdf(item):
                loaded = QgsProcessingUtils.mapLayerFromString(item, self.context, False)
                found = [loaded if isinstance(loaded, QgsRasterLayer) else item]
            else:
                found = list(self.algorithm.parameterAsLayerList({name: item}, name, self.context))
            if not found:
                raise NicheCheckError(f"Not every layer of {name} could be opened: {item}")
            layers += found
        return layers

    def source(self, name: str) -> Any:
        """The features of a vector parameter, or None if it is unset."""
        if not self.has(name):
            return None
        source = self._get("Source", name)
        if source is None:
            raise NicheCheckError(self.algorithm.invalidSourceError(self.parameters, name))
        return source

    def reference(self, name: str) -> Any:
        """A vector parameter's layer, or its path if it is a text file that is not a layer."""
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        if isinstance(value, QgsMapLayer):
            return value
        layer = QgsProcessingUtils.mapLayerFromString(
            str(value), self.context, not is_text_file(value)
        )
        return layer or value
