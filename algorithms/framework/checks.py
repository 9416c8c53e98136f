"""What is checked of the parameters of an algorithm or a chain, before any work."""

from __future__ import annotations

from difflib import get_close_matches
from typing import Any

from qgis.core import QgsProcessingAlgorithm

from ...core.errors import NicheCheckError

QGIS_SETTINGS = ("VERBOSE_LOG", "ELLIPSOID", "DISTANCE_UNITS", "AREA_UNITS", "PROJECT_PATH")
"""What QGIS and its copied commands may pass along with any algorithm's own parameters."""


def check_names(algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any]) -> None:
    """Refuse a value for a parameter that the algorithm lacks, which QGIS would ignore."""
    known = [definition.name() for definition in algorithm.parameterDefinitions()]
    unknown = [
        f"{name}{_suggestion(name, known)}"
        for name, value in parameters.items()
        if name not in known and name.upper() not in QGIS_SETTINGS and value is not None
    ]
    if unknown:
        raise NicheCheckError(
            f"'{algorithm.name()}' has no parameter {', and no '.join(unknown)}. "
            f"'qgis_process help {algorithm.id()}' lists those that it has."
        )


def _suggestion(name: str, known: list[str]) -> str:
    # A chain's outputs are called step:NAME.
    spellings = {form.upper(): full for full in known for form in (full, full.rpartition(":")[2])}
    close = get_close_matches(name.upper(), spellings, n=1, cutoff=0.7)
    return f" (did you mean {spellings[close[0]]}?)" if close else ""
