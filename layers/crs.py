"""Coordinate reference systems, held as WKT. An empty text means unknown."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from osgeo import osr
from qgis.core import QgsCoordinateReferenceSystem

from ..core.arrays import Flags, Floats
from ..core.errors import NicheCheckError
from .gdal_errors import checked

DEGREES = osr.SRS_WKT_WGS84_LAT_LONG
POINTS_AT_ONCE = 50_000


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    """The WKT of a QGIS CRS."""
    variant = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL
    return str(crs.toWkt(variant)) if crs.isValid() else ""


def reference(wkt: str) -> osr.SpatialReference:
    """A GDAL CRS in which x comes first, whatever the authority says."""
    crs = osr.SpatialReference(wkt)
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return crs


@lru_cache(maxsize=64)
def is_geographic(wkt: str) -> bool:
    """Whether the coordinates are longitude and latitude."""
    return bool(wkt and reference(wkt).IsGeographic())


def crs_name(wkt: str) -> str:
    """A name for messages."""
    return str(reference(wkt).GetName()) if wkt else "no CRS"


def could_be_degrees(x: Floats, y: Floats) -> Flags:
    """Which coordinates fit longitudes from -180 or from 0, and latitudes."""
    return (x >= -181) & (x <= 361) & (np.abs(y) <= 91)


def transformation(source: str, target: str) -> osr.CoordinateTransformation:
    """From one known CRS to another."""
    with checked(f"transform from {crs_name(source)} to {crs_name(target)}"):
        return osr.CoordinateTransformation(reference(source), reference(target))


def transform(points: Floats, source: str, target: str) -> Floats:
    """(n, 2) points in the target CRS; NaN where it has no place for them."""
    if source == target or not source or not target:
        return points
    moved = np.full(points.shape, np.nan)
    usable = np.isfinite(points).all(axis=1)
    if is_geographic(source):
        usable &= (np.abs(points[:, 0]) <= 360) & (np.abs(points[:, 1]) <= 90)
    operation = transformation(source, target)
    pending = np.array_split(np.flatnonzero(usable), len(points) // POINTS_AT_ONCE + 1)
    while pending:
        part = pending.pop()
        try:
            with checked("transform"):
                if len(part):
                    moved[part] = np.array(operation.TransformPoints(points[part].tolist()))[:, :2]
        except NicheCheckError:
            # One point beyond the projection fails the whole call, so narrow it down.
            pending += np.array_split(part, 2) if len(part) > 1 else []
    return np.where(np.isfinite(moved), moved, np.nan)
