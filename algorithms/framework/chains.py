"""The modeler chains in models/, listed beside the algorithms."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingOutputNumber,
)
from qgis.PyQt.QtGui import QIcon

from ...core.errors import NicheCheckError
from ...layers.output.claims import Claims
from .base import ICON, for_checking
from .checks import check_names
from .destinations import claim_destinations
from .input_sources import input_sources
from .loading import gather
from .manual import page_link, page_url
from .values import Values


class Chain(QgsProcessingModelAlgorithm):
    """A model whose id is its file's name, so that scripts do not depend on its title."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self.fromFile(str(path))
        # A model returns the numbers among its outputs, but lists only its files and layers.
        for step, child in self.childAlgorithms().items():
            for name, output in child.modelOutputs().items():
                if child.algorithm() and not self.parameterDefinition(f"{step}:{name}"):
                    self.addOutput(
                        QgsProcessingOutputNumber(f"{step}:{name}", output.description())
                    )

    def name(self) -> str:
        return self._path.stem

    def shortHelpString(self) -> str:
        return f"{self.helpContent()['ALG_DESC']}\n{page_link(self.name())}"

    def helpUrl(self) -> str:
        return page_url(self.name())

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def createInstance(self) -> Chain:
        return Chain(self._path)

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> Any:
        refusal = self._refusal(parameters, context)
        if refusal:
            return False, refusal
        return super().checkParameterValues(for_checking(self, parameters), context)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        # A script, or a model that holds this chain, starts it without checkParameterValues.
        refusal = self._refusal(parameters, context)
        if refusal and feedback:
            feedback.reportError(refusal, True)
        self._earlier_results = set(context.layersToLoadOnCompletion())
        return not refusal

    def postProcessAlgorithm(self, context: QgsProcessingContext, _: object) -> dict[str, Any]:
        labels = {
            name: output.description()
            for child in self.childAlgorithms().values()
            for name, output in child.modelOutputs().items()
        }
        results = set(context.layersToLoadOnCompletion()) - self._earlier_results
        gather(context, results, self.displayName(), labels)
        return {}

    def _refusal(self, parameters: dict[str, Any], context: QgsProcessingContext) -> str:
        """A step knows only its own inputs and outputs, so the chain checks them all together."""
        values = Values(self, parameters, context)
        try:
            check_names(self, parameters)
            claim_destinations(values, Claims(input_sources(values)))
        except (NicheCheckError, OSError) as error:
            return str(error)
        return ""


def shipped_chains() -> list[Chain]:
    """Every chain."""
    return [Chain(path) for path in sorted((Path(__file__).parents[1] / "models").glob("*.model3"))]
