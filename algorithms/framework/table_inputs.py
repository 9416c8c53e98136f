"""Table parameters, taken from the project for use on another thread."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsExpressionContext

from ...layers.records.filters import NO_LIMIT, RowFilter
from ...layers.records.records import NO_COLUMN, Fields
from ...layers.records.tables import Table, is_text_file
from ...layers.records.text_layers import table_of
from .values import Values


def take_table(values: Values, name: str) -> tuple[Table, Fields]:
    """A table, and the columns that the user chose for it."""
    fields = _fields(values, "" if name == "OCCURRENCES" else f"{name}_")
    encoding, layer = values.text("ENCODING"), values.reference(name)
    # Only a QgsProcessingFeatureSourceDefinition has these, and the filter only from QGIS 3.32.
    given = values.parameters[name]
    row_filter = RowFilter(
        getattr(given, "filterExpression", ""),
        getattr(given, "featureLimit", NO_LIMIT),
        QgsExpressionContext(values.context.expressionContext()),
    )
    if is_text_file(layer):
        return Table(Path(layer).name, None, layer, encoding, row_filter=row_filter), fields
    selected_only = getattr(given, "selectedFeaturesOnly", False)
    source = values.source(name)
    return table_of(layer, source, fields, encoding, row_filter, selected_only=selected_only)


def _fields(values: Values, prefix: str) -> Fields:
    if not values.defines(f"{prefix}X_FIELD"):
        return Fields()
    species, x, y, presence = (
        values.text(f"{prefix}{role}_FIELD") for role in ("SPECIES", "X", "Y", "PRESENCE")
    )
    if values.flag(f"{prefix}ONE_SPECIES"):
        species = NO_COLUMN
    return Fields(species, x, y, values.crs(f"{prefix}CRS"), presence, prefix)
