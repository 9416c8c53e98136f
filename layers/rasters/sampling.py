"""A bounded look at a raster, for questions that must not cost a pass over it."""

from __future__ import annotations

import numpy as np
from osgeo import gdal

from ...core.arrays import Floats
from ..gdal_errors import checked
from ..grid import Window

ROWS, COLUMNS = 4, 256
"""A window of this shape is cheap to read from strips and from tiles alike."""
MOST_WINDOWS = 200


def scattered(extent: Window) -> list[Window]:
    """Small windows in a fixed random order. They cover a small extent entirely."""
    down, across = -(-extent.shape[0] // ROWS), -(-extent.shape[1] // COLUMNS)
    count = down * across
    if not count:
        return []
    chosen = np.random.default_rng(0).choice(count, min(count, MOST_WINDOWS), replace=False)
    corners = np.transpose(np.divmod(chosen, across)) * (ROWS, COLUMNS) + extent[:2]
    return [
        Window(top, left, top + ROWS, left + COLUMNS) & extent for top, left in corners.tolist()
    ]


def read_window(raster: gdal.Band, window: Window) -> Floats:
    """(rows, columns) values as they are stored."""
    stored: Floats = raster.ReadAsArray(window.left, window.top, *window.shape[::-1])
    return stored


def stored_sample(raster: gdal.Band, name: str) -> Floats:
    """Some of a band's stored values."""
    windows = sorted(scattered(Window(0, 0, raster.YSize, raster.XSize)))
    with checked(f"read '{name}'"):
        return np.concatenate([read_window(raster, window).ravel() for window in windows])
