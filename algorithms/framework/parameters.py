"""Short ways to declare parameters, each with its help."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

Definition = Any
SourceType = QgsProcessing.SourceType


def helped(definition: Definition, help_: str) -> Definition:
    """The definition, with its help."""
    definition.setHelp(help_)
    return definition


def advanced(*definitions: Definition) -> list[Definition]:
    """The definitions, folded away in the dialog."""
    for definition in definitions:
        definition.setFlags(definition.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return list(definitions)


def layers(
    name: str, label: str, help_: str, *, optional: bool = False, kind: Any = SourceType.TypeRaster
) -> Definition:
    """Several layers."""
    return helped(QgsProcessingParameterMultipleLayers(name, label, kind, optional=optional), help_)


def raster(name: str, label: str, help_: str, *, optional: bool = False) -> Definition:
    """One raster layer."""
    return helped(QgsProcessingParameterRasterLayer(name, label, optional=optional), help_)


def polygons(name: str, label: str, help_: str) -> Definition:
    """An optional polygon layer."""
    kinds = [SourceType.TypeVectorPolygon]
    return helped(QgsProcessingParameterFeatureSource(name, label, kinds, optional=True), help_)


def table(name: str, label: str, help_: str, *, optional: bool = False) -> Definition:
    """A point layer, a table, or the path of a text file."""
    definition = QgsProcessingParameterFeatureSource(
        name, label, [SourceType.TypeVector], optional=optional
    )
    definition.setMetadata({"table": True})
    return helped(definition, help_)


def field(name: str, label: str, help_: str, parent: str) -> Definition:
    """An optional column of a table."""
    return helped(QgsProcessingParameterField(name, label, None, parent, optional=True), help_)


def crs(name: str, label: str, help_: str) -> Definition:
    """An optional CRS."""
    return helped(QgsProcessingParameterCrs(name, label, optional=True), help_)


def text(name: str, label: str, help_: str, default: str | None = None) -> Definition:
    """A text, which may be left empty if it has no default."""
    return helped(QgsProcessingParameterString(name, label, default, optional=not default), help_)


def flag(name: str, label: str, help_: str, *, default: bool = False) -> Definition:
    """A tick box."""
    return helped(QgsProcessingParameterBoolean(name, label, default), help_)


def number(
    name: str, label: str, help_: str, default: float, least: float, most: float | None = None
) -> Definition:
    """A number, which is whole if its default is an int."""
    kinds = QgsProcessingParameterNumber.Type
    kind = kinds.Integer if isinstance(default, int) else kinds.Double
    definition = QgsProcessingParameterNumber(name, label, kind, default, minValue=least)
    if most is not None:
        definition.setMaximum(most)
    return helped(definition, help_)


def choice(
    name: str, label: str, help_: str, words: Sequence[str], *, several: bool = False
) -> Definition:
    """One word, by default the first; or several, by default none."""
    definition = QgsProcessingParameterEnum(
        name, label, list(words), several, None if several else words[0], several, True
    )
    return helped(definition, help_)


def threads() -> Definition:
    """THREADS, which the job itself reads."""
    return number(
        "THREADS",
        "Threads",
        "0 means every core that QGIS allows. The results are the same.",
        0,
        0,
        1024,
    )


def raster_output(name: str, label: str, help_: str, *, by_default: bool = False) -> Definition:
    """A GeoTIFF. Only OUTPUT is required."""
    return helped(
        QgsProcessingParameterRasterDestination(name, label, None, *_wanted(name, by_default)),
        help_,
    )


def table_output(
    name: str,
    label: str,
    help_: str,
    *,
    by_default: bool = False,
    kind: Any = SourceType.TypeVector,
) -> Definition:
    """A table or a vector layer. Only OUTPUT is required."""
    return helped(
        QgsProcessingParameterFeatureSink(name, label, kind, None, *_wanted(name, by_default)),
        help_,
    )


def report(subject: str, help_: str) -> Definition:
    """The HTML report."""
    definition = QgsProcessingParameterFileDestination(
        "REPORT", f"{subject} report", "HTML files (*.html)", None, True, True
    )
    return helped(definition, f"One self-contained HTML page. {help_}")


def _wanted(name: str, by_default: bool) -> tuple[bool, bool]:
    return name != "OUTPUT", by_default or name == "OUTPUT"
