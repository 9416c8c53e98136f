"""Layers whose file holds more than QGIS shows: rows after a stray quote, or further sheets."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from qgis.core import QgsFeatureSource, QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...core.errors import NicheCheckError
from ..crs import wkt_of
from .delimited import SEPARATORS, SPACE
from .filters import RowFilter
from .records import Fields
from .tables import Table, is_text_file


def table_of(
    layer: QgsVectorLayer,
    source: QgsFeatureSource,
    fields: Fields,
    encoding: str,
    row_filter: RowFilter,
    *,
    selected_only: bool,
) -> tuple[Table, Fields]:
    """The layer's file, with the layer's settings, where that is the same; else its features.

    This runs on the project's thread. It reads no rows, and the table does not touch the layer.
    """
    features, provider = Table(source.sourceName(), source), layer.dataProvider()
    uri = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path, member = str(uri.get("path") or ""), str(uri.get("vsiSuffix") or "").lstrip("/")
    if layer.isModified() or not path:
        return features, fields

    # A join or an expression adds columns that the file lacks.
    is_bare = layer.fields().count() == provider.fields().count()
    is_whole = is_bare and not layer.subsetString() and not selected_only
    declared = provider.encoding()
    encoding = encoding or ("" if declared in ("UTF-8", "System") else declared)
    file = Table(Path(path).name, None, path, encoding, member)
    if is_whole and _has_other_layers(layer):
        return replace(file, row_filter=row_filter), fields

    options = {key: unquote(value) for key, value in QUrlQuery(QUrl(layer.source())).queryItems()}
    if not (is_text_file(path) and _is_plain_text(layer, options)):
        return features, fields
    if not encoding and options.get("encoding", "UTF-8") not in ("UTF-8", "System"):
        file = replace(file, encoding=options["encoding"])
    fields = replace(
        fields,
        x=fields.x or options.get("xField", ""),
        y=fields.y or options.get("yField", ""),
        crs=fields.crs or wkt_of(layer.crs()),
    )
    # QGIS may have given the columns types, on which a filter's meaning depends.
    if is_whole and row_filter.keeps_all:
        return file, fields
    check = partial(_check_no_row_is_lost, file, layer.source(), layer.providerType())
    return replace(features, check=check), fields


def _has_other_layers(layer: QgsVectorLayer) -> bool:
    """Whether QGIS took the first of several sheets or layers because none was named."""
    return (
        layer.providerType() == "ogr"
        and "|" not in layer.source()
        and layer.storageType() != "GPX"  # Its first layer, the waypoints, is the one meant.
        and layer.dataProvider().subLayerCount() > 1
    )


def _is_plain_text(layer: QgsVectorLayer, options: dict[str, str]) -> bool:
    """Whether the layer is delimited text with a header, split as the file's reader splits it."""
    if layer.providerType() == "ogr":
        return layer.storageType() == "CSV" and not layer.isSpatial()
    return (
        (not layer.isSpatial() or "xField" in options)
        and options.get("useHeader", "yes").lower() == "yes"
        and options.get("type", "csv") == "csv"
        and options.get("delimiter", ",").replace("\\t", "\t") in (*SEPARATORS, SPACE)
        and options.get("quote", "") in ("", '"')
    )


def _check_no_row_is_lost(file: Table, source: str, provider: str) -> None:
    """A selection or a filter exists only in QGIS. It can be trusted if QGIS saw every row."""
    whole = QgsVectorLayer(source, file.name, provider, QgsVectorLayer.LayerOptions(False))
    whole.setSubsetString("")
    names = set(whole.fields().names())

    def check(part: Table) -> None:
        with part.open(lambda row: bool(names & set(row)), "the layer's columns") as (_, rows):
            count = sum(1 for _ in rows)
            if whole.featureCount() < count:
                raise NicheCheckError(
                    f"QGIS sees only {whole.featureCount():,} of the {count:,} rows, which a stray "
                    "quote can cause. Use the whole file with SPECIES, "
                    "or load it with no quote character."
                )

    file.read_one(check, lambda *_: True)
