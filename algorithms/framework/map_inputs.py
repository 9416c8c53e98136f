"""Raster and geometry parameters, taken from the project for use on another thread."""

from __future__ import annotations

from typing import Any

import numpy as np
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ...core.errors import NicheCheckError
from ...layers.areas.geometries import Features, features_of
from ...layers.crs import wkt_of
from ...layers.rasters.bands import Raster
from ...layers.rasters.files import is_netcdf
from .values import Values


def take_rasters(values: Values, name: str) -> list[Raster]:
    """The layers of a raster parameter."""
    return [
        Raster(item) if isinstance(item, str) else _raster(item) for item in values.layers(name)
    ]


def take_features(values: Values, name: str) -> list[Features]:
    """The features of each layer of a vector parameter."""
    if values.algorithm.parameterDefinition(name).type() != "source":
        return [_features(layer, name) for layer in values.layers(name)]
    source = values.source(name)
    if source is None:
        return []
    ids = None
    if isinstance(values.parameters[name], QgsProcessingFeatureSourceDefinition):
        # Only the source knows which features a selection, a filter or a limit leaves.
        request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry)
        ids = [feature.id() for feature in features_of(source, request)]
    given = {name: values.reference(name)}
    return [
        _features(values.algorithm.parameterAsVectorLayer(given, name, values.context), name, ids)
    ]


def without_netcdf(value: Any) -> Any:
    """A layer parameter's value for QGIS to check, which cannot open every netCDF path."""
    if isinstance(value, list):
        return [without_netcdf(item) for item in value]
    return QgsRasterLayer() if is_netcdf(value) else value


def _raster(layer: Any) -> Raster:
    if layer.providerType() != "gdal":
        raise NicheCheckError(
            f"Layer '{layer.name()}' is not a raster file. Export it as a GeoTIFF first."
        )
    provider, numbers = layer.dataProvider(), range(1, layer.bandCount() + 1)
    marked = {
        number: [
            (np.nan_to_num(span.min(), nan=-np.inf), np.nan_to_num(span.max(), nan=np.inf))
            for span in provider.userNoDataValues(number)
        ]
        for number in numbers
    }
    ignored = frozenset(
        number
        for number in numbers
        if provider.sourceHasNoDataValue(number) and not provider.useSourceNoDataValue(number)
    )
    return Raster(layer.source(), layer.name(), wkt_of(layer.crs()), marked, ignored)


def _features(layer: Any, name: str, ids: list[int] | None = None) -> Features:
    if not isinstance(layer, QgsVectorLayer):
        raise NicheCheckError(f"{name} takes only vector layers.")
    if not layer.isSpatial():
        raise NicheCheckError(
            f"Layer '{layer.name()}' of {name} has no geometry. "
            "Run 'Create points layer from table' on it first."
        )
    wkt, corners = wkt_of(layer.crs()), np.zeros((2, 2))
    if not wkt:
        box = layer.extent()
        corners = np.array([[box.xMinimum(), box.yMinimum()], [box.xMaximum(), box.yMaximum()]])
    return Features(
        layer.name(), QgsVectorLayerFeatureSource(layer), wkt, corners, layer.featureCount(), ids
    )
