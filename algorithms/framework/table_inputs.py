"""Table parameters, taken from the project for use on another thread."""

from __future__ import annotations

from pathlib import Path

from ...layers.records.records import Fields
from ...layers.records.tables import Table, is_text_file
from ...layers.records.text_layers import table_of
from .values import Values


def take_table(values: Values, name: str) -> tuple[Table, Fields]:
    """A table, and the columns that the user chose for it."""
    prefix = "" if name == "OCCURRENCES" else f"{name}_"
    fields = Fields()
    if values.defines(f"{prefix}X_FIELD"):
        species, x, y = (values.text(f"{prefix}{role}_FIELD") for role in ("SPECIES", "X", "Y"))
        fields = Fields(species, x, y, values.crs(f"{prefix}CRS"))
    encoding, layer = values.text("ENCODING"), values.reference(name)
    if is_text_file(layer):
        return Table(Path(layer).name, None, layer, encoding), fields
    return table_of(layer, values.source(name), fields, encoding)
