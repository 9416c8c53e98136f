"""The modeler chains in models/, listed beside the algorithms."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon

from ...core.errors import NicheCheckError
from .base import ICON, for_checking
from .checks import check_names


class Chain(QgsProcessingModelAlgorithm):
    """A model whose id is its file's name, so that scripts do not depend on its title."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.fromFile(str(path))

    def name(self) -> str:
        return self._path.stem

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def createInstance(self) -> Chain:
        return Chain(self._path)

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> Any:
        try:
            check_names(self, parameters)
        except NicheCheckError as error:
            return False, str(error)
        return super().checkParameterValues(for_checking(self, parameters), context)


def shipped_chains() -> list[Chain]:
    """Every chain."""
    return [Chain(path) for path in sorted((Path(__file__).parents[1] / "models").glob("*.model3"))]
