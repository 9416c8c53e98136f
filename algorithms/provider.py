"""The list of algorithms in the toolbox."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..layers.output.formats import FORMATS, RASTER_SUFFIXES, TABLE, suffixes_for
from .collectionbiastest import CollectionBiasTest
from .exampledata import ExampleData
from .exdetmap import ExDetMap
from .framework.base import ICON
from .framework.chains import shipped_chains
from .masknovel import MaskNovel
from .maxentmap import MaxentMap
from .messmap import MessMap
from .nearbycells import NearbyCells
from .nullauccurve import NullAucCurve
from .nullmodeltest import NullModelTest
from .purvmap import PurvMap

ALGORITHMS = (
    NullModelTest,
    CollectionBiasTest,
    NullAucCurve,
    MaxentMap,
    PurvMap,
    MessMap,
    ExDetMap,
    MaskNovel,
    NearbyCells,
    ExampleData,
)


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
        for kind in ALGORITHMS:
            self.addAlgorithm(kind())
        for chain in shipped_chains():
            self.addAlgorithm(chain)


def _extensions(suffixes: Iterable[str]) -> list[str]:
    return [suffix.removeprefix(".") for suffix in suffixes]
