"""Libraries that a QGIS may lack."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from .errors import NicheCheckError


def require(module: str, package: str, purpose: str) -> Any:
    """Import a library, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise NicheCheckError(
            f"{purpose} needs the Python package '{package}', which could not be imported "
            f"({error}). Install it into the Python that QGIS uses: 'python -m pip install "
            f"{package}'. docs/install.md gives the safest way for each build of QGIS."
        ) from error
