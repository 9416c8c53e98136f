"""Positions and distances on the ground."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats
from ..errors import NicheCheckError
from .cells import Cells

EQUATOR_KM = 6378.137
ECCENTRICITY_SQUARED = 0.00669437999014
MEAN_RADIUS_KM = 6371.0088


def places_of(cells: Cells) -> Floats:
    """The cells' longitudes and latitudes."""
    if cells.places is None:
        raise NicheCheckError("This method needs the cells' places: give longitude and latitude.")
    return cells.places


def earth_centred(places: Floats) -> Floats:
    """(..., 3) positions in km on the WGS 84 ellipsoid, from (..., 2) degrees.

    Straight lines between them know no antimeridian, pole or map distortion.
    """
    longitude, latitude = np.radians(np.moveaxis(places, -1, 0))
    sine = np.sin(latitude)
    normal = EQUATOR_KM / np.sqrt(1 - ECCENTRICITY_SQUARED * sine * sine)
    ring = normal * np.cos(latitude)
    height = normal * (1 - ECCENTRICITY_SQUARED) * sine
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), height], axis=-1)


def chord_km(ground_km: float) -> float:
    """The straight line through the earth that spans a ground distance."""
    return float(2 * MEAN_RADIUS_KM * np.sin(min(ground_km / (2 * MEAN_RADIUS_KM), np.pi / 2)))


def ground_km(chords: Floats) -> Floats:
    """The ground distances that straight lines span.

    >>> ends = earth_centred(np.array([[179.5, 0.0], [-179.5, 0.0]]))
    >>> round(float(ground_km(np.linalg.norm(ends[0] - ends[1]))), 2)
    111.32
    """
    return 2 * MEAN_RADIUS_KM * np.arcsin(np.minimum(chords / (2 * MEAN_RADIUS_KM), 1))


def zone_km2(south: Floats, north: Floats, degrees_wide: float) -> Floats:
    """The area on the ellipsoid between two latitudes, over so many degrees of longitude.

    It is a^2 x width x (q(north) - q(south)) / 2, with the authalic function
    q = (1 - e^2) (sin / (1 - e^2 sin^2) + artanh(e sin) / e).

    >>> round(float(zone_km2(np.array(-90), np.array(90), 360)) / 1e6, 2)
    510.07
    """
    sine, e = np.sin(np.radians(np.clip([south, north], -90, 90))), ECCENTRICITY_SQUARED**0.5
    q = (1 - e * e) * (sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e)
    return EQUATOR_KM**2 * np.radians(degrees_wide) * (q[1] - q[0]) / 2


def quadrilateral_km2(corners: Floats) -> Floats:
    """The area of small figures from their (..., 4, 2) corners in degrees, in order around."""
    first, second, third, fourth = np.moveaxis(earth_centred(corners), -2, 0)
    return np.linalg.norm(np.cross(third - first, fourth - second), axis=-1) / 2
