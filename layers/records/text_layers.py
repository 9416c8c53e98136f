"""Layers that QGIS made from text files, in which a stray quote may have cost it rows."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from qgis.core import QgsFeatureSource, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...core.errors import NicheCheckError
from ..crs import wkt_of
from ..sources import file_of
from .records import Fields
from .tables import Table, is_text_file


def table_of(
    layer: QgsVectorLayer, source: QgsFeatureSource, fields: Fields, encoding: str
) -> tuple[Table, Fields]:
    """The layer's file, with the layer's settings, where that is the same; else its features."""
    features, path = Table(source.sourceName(), source), file_of(layer)
    options = {key: unquote(value) for key, value in QUrlQuery(QUrl(layer.source())).queryItems()}
    has_columns = not layer.isSpatial() or ("xField" in options and "xyDms" not in options)
    is_plain = (
        options.get("useHeader", "yes").lower() == "yes" and options.get("type", "csv") == "csv"
    )
    if not (is_text_file(path) and has_columns and is_plain) or layer.isModified():
        return features, fields

    own = options.get("encoding") or layer.dataProvider().encoding()
    file = Table(
        Path(path).name, None, path, encoding or ("" if own in ("UTF-8", "System") else own)
    )
    fields = replace(
        fields,
        x=fields.x or options.get("xField", ""),
        y=fields.y or options.get("yField", ""),
        crs=fields.crs or wkt_of(layer.crs()),
    )
    # A join or an expression adds columns that the file lacks.
    is_bare = layer.fields().count() == layer.dataProvider().fields().count()
    if is_bare and not layer.subsetString() and source.featureCount() == layer.featureCount():
        return file, fields

    # A selection or a filter exists only in QGIS. It can be trusted if QGIS saw every row.
    whole = layer.clone()
    whole.setSubsetString("")
    column = layer.fields().names()[1]
    with file.open(lambda row: column in row, "the layer's columns") as (_, rows):
        count = sum(any(row) for row in rows)
        if whole.featureCount() < count:
            raise NicheCheckError(
                f"QGIS sees only {whole.featureCount():,} of the {count:,} rows, which a stray "
                "quote can cause. Use the whole file with SPECIES, "
                "or load it with no quote character."
            )
    return features, fields
