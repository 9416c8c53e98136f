"""Raster and geometry parameters, taken from the project for use on another thread."""

from __future__ import annotations

from typing import Any

from .values import Values


def take_rasters(values: Values, name: str) -> list[Any]:
    """The layers of a raster parameter."""
    return values.layers(name)


def take_features(values: Values, name: str) -> list[Any]:
    """The features of each layer of a vector parameter."""
    if values.algorithm.parameterDefinition(name).type() == "source":
        return [values.source(name)] if values.has(name) else []
    return values.layers(name)
