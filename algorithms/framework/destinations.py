"""Where the outputs of an algorithm or a chain go, checked before any work."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)

from ...core.errors import NicheCheckError
from ...layers.output.claims import Claims
from ...layers.output.formats import (
    DATABASES,
    FORMATS,
    POINTS,
    RASTER_SUFFIXES,
    SHAPES,
    TABLE,
    suffixes_for,
)
from ...layers.sources import table_in
from ...reports.drawing import check_matplotlib
from .values import Values

# ogr: and databases, but not a Windows drive.
PROVIDER = re.compile(r"(\w\w+):(.*)", re.DOTALL)
CONTENTS = {
    QgsProcessing.SourceType.TypeVector: TABLE,
    QgsProcessing.SourceType.TypeVectorPoint: POINTS,
}


@dataclass
class Destinations:
    """The outputs that were asked for, by parameter name."""

    files: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    in_memory: list[str] = field(default_factory=list)
    in_database: list[str] = field(default_factory=list)
    tables: dict[str, tuple[Path, str]] = field(default_factory=dict)
    """A GeoPackage, and the one table of it that is written."""

    @property
    def sinks(self) -> list[str]:
        """The tables that have no file of their own. Those that a cancel can undo come first."""
        return [*self.in_memory, *self.tables, *self.in_database]


def claim_destinations(values: Values, claims: Claims) -> Destinations:
    """Refuse any output that cannot be written, or whose writing would lose something."""
    found = Destinations()
    definitions = values.algorithm.destinationParameterDefinitions()
    # Folders go first, since other outputs may lie in them.
    for definition in sorted(definitions, key=lambda output: output.type() != "folderDestination"):
        name, kind = definition.name(), definition.type()
        text = destination_text(values, name)
        if not text:
            continue
        if kind == "sink" and text.startswith(("memory:", QgsProcessing.TEMPORARY_OUTPUT)):
            found.in_memory.append(name)
        elif kind == "sink" and not sink_file(text):
            _claim_table(name, text, claims, found)
        elif kind == "folderDestination":
            found.folders[name] = _path(values, name, text)
            claims.folder(name, Path(found.folders[name]))
        else:
            found.files[name] = _path(values, name, sink_file(text) if kind == "sink" else text)
            _check_format(definition, Path(found.files[name]))
            claims.file(name, Path(found.files[name]))
    if any(name.endswith("REPORT") for name in found.files):
        check_matplotlib()
    return found


def destination_text(values: Values, name: str) -> str:
    """An output's destination as it was given, or an empty text."""
    value = values.parameters[name] if values.has(name) else ""
    value = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
    if isinstance(value, QgsProperty):
        value = value.valueAsString(values.context.expressionContext())[0]
    return str(value or "")


def _path(values: Values, name: str, text: str) -> str:
    """The text, with a temporary output given its place."""
    algorithm = values.algorithm
    is_layer = algorithm.parameterDefinition(name).type() in ("sink", "rasterDestination")
    resolve = algorithm.parameterAsOutputLayer if is_layer else algorithm.parameterAsFileOutput
    return str(resolve({name: text}, name, values.context))


def sink_file(text: str) -> str:
    """The file that a sink replaces as a whole, or an empty text."""
    match = PROVIDER.fullmatch(text)
    if not match:
        return text
    uri = QgsDataSourceUri(match[2])
    return str(uri.database() or match[2]) if match[1] == "ogr" and not uri.table() else ""


def _claim_table(name: str, text: str, claims: Claims, found: Destinations) -> None:
    provider, _, connection = text.partition(":")
    place, table = table_in(QgsDataSourceUri(connection))
    in_file = provider in ("ogr", "spatialite")
    place = str(Path(place).resolve()) if in_file else place
    if provider == "ogr":
        known = FORMATS.get(Path(place).suffix.lower())
        if not (known and known.driver in DATABASES):
            raise NicheCheckError(f"{name} cannot be a table inside '{place}'. Use a .gpkg.")
        found.tables[name] = Path(place), table
    else:
        found.in_database.append(name)
    claims.table(name, place, table, in_file=in_file)


def _check_format(definition: Any, path: Path) -> None:
    name, suffix = definition.name(), path.suffix.lower()
    if definition.type() == "rasterDestination" and suffix not in RASTER_SUFFIXES:
        raise NicheCheckError(f"{name} is written as a GeoTIFF, so '{path.name}' must end in .tif.")
    if definition.type() == "sink":
        content = CONTENTS.get(definition.dataType(), SHAPES)
        if suffix not in suffixes_for(content):
            raise NicheCheckError(
                f"{name} is {content}, so it cannot be written as '{path.name}'. End the name "
                f"in one of {', '.join(suffixes_for(content))}."
            )
