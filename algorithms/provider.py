"""The list of algorithms in the toolbox."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..layers.output.formats import FORMATS, RASTER_SUFFIXES, TABLE, suffixes_for
from .framework.base import ICON, Algorithm
from .framework.chains import shipped_chains


def algorithm_classes() -> list[type[Algorithm]]:
    """The algorithms in this folder. Each is in the file that is named after its id."""
    return [
        member
        for _, name, _ in pkgutil.iter_modules([str(Path(__file__).parent)])
        for member in vars(importlib.import_module(f".{name}", __package__)).values()
        if isinstance(member, type) and getattr(member, "ID", None) == name
    ]


class Provider(QgsProcessingProvider):
    """NicheCheck's algorithms and chains."""

    ID = "nichecheck"

    def id(self) -> str:
        return self.ID

    def name(self) -> str:
        return "NicheCheck"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return _extensions(RASTER_SUFFIXES)

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks for in place of the method above."""
        return [("GTiff", extension) for extension in _extensions(RASTER_SUFFIXES)]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return _extensions(FORMATS)

    def supportedOutputTableExtensions(self) -> list[str]:
        return _extensions(suffixes_for(TABLE))

    def loadAlgorithms(self) -> None:
        for kind in algorithm_classes():
            self.addAlgorithm(kind())
        for chain in shipped_chains():
            self.addAlgorithm(chain)


def _extensions(suffixes: Iterable[str]) -> list[str]:
    return [suffix.removeprefix(".") for suffix in suffixes]
