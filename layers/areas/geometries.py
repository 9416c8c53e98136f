"""Vector features as GDAL geometries in the CRS of a grid."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from osgeo import ogr
from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsRectangle,
    QgsVectorLayerFeatureSource,
)

from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from ...core.sampling.geography import earth_centred
from .. import crs
from ..gdal_errors import checked
from ..grid import Grid, Window
from .footprint import EVERYWHERE, Box, footprint

VERTICES_PER_CELL = 8
STRAIGHT_DEGREES, STRAIGHT_METRES = 0.01, 1000
"""An edge this short bends by only centimetres in another CRS."""
TORN = 1e7
"""Metres between neighbouring vertices that only the seam of a world map explains."""


@dataclass(frozen=True)
class Features:
    """A vector layer as it was when a run began, for use on any thread."""

    name: str
    source: QgsVectorLayerFeatureSource
    crs: str
    corners: Floats
    """(2, 2) corners of its extent, which matter only if it has no CRS."""
    count: int
    """How many features it has, as far as its provider knows."""
    ids: list[int] | None = None
    """The features that the user picked, if not all."""


def features_of(source: QgsFeatureSource, request: QgsFeatureRequest) -> Iterator[QgsFeature]:
    """The features, with no validity check: rasterising copes with a ring that crosses itself."""
    if isinstance(source, QgsProcessingFeatureSource):
        skip_checks = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        return iter(source.getFeatures(request, skip_checks))
    return iter(source.getFeatures(request))


def read_geometries(
    layer: Features, grid: Grid, heartbeat: Callable[[], None], margin: int = 0
) -> Iterator[ogr.Geometry]:
    """The points, lines and polygons within `margin` cells of the grid, cut off a little beyond."""
    margin += 1
    near = grid.crop(Window(-margin, -margin, grid.rows + margin, grid.columns + margin))
    west, south, east, north = near.bounds
    layer_crs = layer.crs or likely_crs(layer.corners, grid)
    wraps = crs.is_geographic(grid.crs)
    transformer = None
    if layer_crs and grid.crs and layer_crs != grid.crs:
        operation = crs.transformation(layer_crs, grid.crs)
        cuts = wraps and not crs.is_geographic(layer_crs)
        transformer = ogr.GeomTransformer(operation, ["WRAPDATELINE=YES"] if cuts else [])

    straight = STRAIGHT_DEGREES if crs.is_geographic(layer_crs) else STRAIGHT_METRES
    for box in footprint(near, layer_crs):
        for part in _parts_in(layer, box, heartbeat):
            with checked(f"place '{layer.name}' on the rasters' grid. Clip it to the region"):
                geometry = _to_ogr(part)
                if transformer:
                    # A straight edge bends in another CRS, so it needs vertices along the way.
                    bounds = part.boundingBox()
                    step = max(bounds.width() / 200, bounds.height() / 200, straight)
                    geometry.Segmentize(min(step, (box[2] - box[0]) / 2000))
                    geometry = transformer.Transform(geometry)
                left, right, bottom, top = geometry.GetEnvelope()
            if transformer and not wraps and right - left > TORN and _is_torn(geometry):
                raise NicheCheckError(
                    f"A feature of '{layer.name}' crosses the edge of the rasters' world map. "
                    "Reproject the layer to WGS 84 first."
                )
            for turn in (0, 360, -360) if wraps else (0,):
                if (
                    left + turn <= east
                    and right + turn >= west
                    and bottom <= north
                    and top >= south
                ):
                    yield _shifted(geometry, turn) if turn else geometry


def _parts_in(layer: Features, box: Box, heartbeat: Callable[[], None]) -> Iterator[QgsGeometry]:
    """Each single point, line and polygon, clipped to a box."""
    request = QgsFeatureRequest().setNoAttributes()
    if layer.ids is not None:
        request.setFilterFids(layer.ids)
    rectangle = None if box == EVERYWHERE else QgsRectangle(*box)
    if rectangle is not None:
        request.setFilterRect(rectangle)
    for feature in layer.source.getFeatures(request):
        heartbeat()
        for part in _parts(feature.geometry()):
            if rectangle is None or rectangle.contains(part.boundingBox()):
                yield part
            elif rectangle.intersects(part.boundingBox()):
                # GEOS cannot cut a ring that crosses itself.
                for valid in [part] if part.isGeosValid() else _parts(part.makeValid()):
                    pieces = _parts(valid.intersection(QgsGeometry.fromRect(rectangle)))
                    yield from (piece for piece in pieces if piece.type() == part.type())


def _parts(geometry: QgsGeometry) -> list[QgsGeometry]:
    if geometry.isEmpty():
        return []
    if not geometry.isMultipart():
        return [geometry]
    return [part for member in geometry.asGeometryCollection() for part in _parts(member)]


def likely_crs(points: Floats, grid: Grid) -> str:
    """The CRS of coordinates that name none: the grid's, unless they can only be degrees."""
    if crs.is_geographic(grid.crs):
        return grid.crs
    rows, columns = grid.positions(points)
    on_grid = (rows >= 0) & (rows <= grid.rows) & (columns >= 0) & (columns <= grid.columns)
    degrees = crs.could_be_degrees(*points.T)
    small_grid = crs.could_be_degrees(*np.reshape(grid.bounds, (2, 2)).T).all()
    if 2 * degrees.sum() <= len(points) or (small_grid and on_grid.any()):
        return grid.crs
    return str(crs.DEGREES)


def cells_in_km(grid: Grid, km: float) -> int:
    """At least as many cells as span a ground distance anywhere on the grid."""
    rows, columns = np.meshgrid(
        np.linspace(0.5, grid.rows - 0.5, 9), np.linspace(0, grid.columns, 9)
    )
    here, south, east = (
        earth_centred(grid.to_degrees(grid.coordinates(rows + down, columns + across)))
        for down, across in ((0, 0), (0.5, 0), (0, 0.5))
    )
    return int(km / np.nanmin(np.linalg.norm([south - here, east - here], axis=-1))) + 1


def outline_points(geometry: ogr.Geometry, grid: Grid) -> list[Floats]:
    """Runs of (n, 2) points, so close along a geometry that they stand for it in distances."""
    dense = geometry.Clone()
    dense.Segmentize(min(grid.cell_width, grid.cell_height) / VERTICES_PER_CELL)
    return _vertices(dense)


def _is_torn(geometry: ogr.Geometry) -> bool:
    return any(np.abs(np.diff(run[:, 0])).max(initial=0) > TORN for run in _vertices(geometry))


def _vertices(geometry: ogr.Geometry) -> list[Floats]:
    parts = [geometry.GetGeometryRef(index) for index in range(geometry.GetGeometryCount())]
    if parts:
        return [run for part in parts for run in _vertices(part)]
    return [np.array(geometry.GetPoints())[:, :2]] if geometry.GetPointCount() else []


def _to_ogr(geometry: QgsGeometry) -> ogr.Geometry:
    return ogr.CreateGeometryFromWkb(bytes(geometry.asWkb())).GetLinearGeometry()


def _shifted(geometry: ogr.Geometry, east: float) -> ogr.Geometry:
    moved = QgsGeometry()
    moved.fromWkb(bytes(geometry.ExportToIsoWkb()))
    moved.translate(east, 0)
    return _to_ogr(moved)
