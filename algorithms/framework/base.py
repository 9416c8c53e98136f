"""What every algorithm does the same way."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterDefinition,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ...core.dependencies import require
from ...core.errors import NicheCheckError
from ...layers.records.tables import is_text_file
from .checks import check_names
from .inputs import Inputs
from .job import Job
from .manual import page_link, page_url
from .map_inputs import without_netcdf
from .outputs import Outputs
from .values import Values

ICON = str(Path(__file__).parents[2] / "icons" / "nichecheck.svg")
# The toolbox sorts its groups by name, so the numbers put them in the order of the work.
PREPARATION = "1. Data"
SIGNIFICANCE = "2. Model significance"
MODELLING = "3. Models and maps"
PROJECTION = "4. Projection and novelty"


def for_checking(algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any]) -> dict[str, Any]:
    """The values for QGIS to check. It would refuse a .txt table, and scan all of a .csv.

    It would also refuse the empty text that its own copied commands have for an unset choice.
    """
    values = dict(parameters)
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        if definition.metadata().get("table") and is_text_file(values.get(name)):
            values[name] = QgsVectorLayer("None", "table", "memory")
        elif definition.type() == "enum" and values.get(name) in ("", [""], []):
            del values[name]
        elif definition.type() in ("raster", "multilayer") and name in values:
            values[name] = without_netcdf(values[name])
    return values


class Algorithm(QgsProcessingAlgorithm):
    """A subclass declares its texts and parameters, and does its work on a `Job`."""

    ID: ClassVar[str]
    TITLE: ClassVar[str]
    GROUP: ClassVar[str]
    HELP: ClassVar[str]
    """Paragraphs with blank lines between them. The first is the tooltip."""
    NUMBERS: ClassVar[dict[str, str]] = {}

    def definitions(self) -> list[QgsProcessingParameterDefinition]:
        """The parameters, the essential ones first."""
        raise NotImplementedError

    def work(self, job: Job, outputs: Outputs) -> dict[str, Any]:
        """Write the outputs, and return the numbers."""
        raise NotImplementedError

    def name(self) -> str:
        return self.ID

    def displayName(self) -> str:
        return self.TITLE

    def group(self) -> str:
        return self.GROUP

    def groupId(self) -> str:
        return "".join(filter(str.isalpha, self.GROUP.lower()))

    def shortDescription(self) -> str:
        return self.shortHelpString().partition("\n")[0]

    def shortHelpString(self) -> str:
        paragraphs = [" ".join(part.split()) for part in self.HELP.split("\n\n")]
        return "\n".join([*paragraphs, page_link(self.ID)])

    def helpUrl(self) -> str:
        return page_url(self.ID)

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for definition in self.definitions():
            self.addParameter(definition)
        for name, label in self.NUMBERS.items():
            self.addOutput(QgsProcessingOutputNumber(name, label))

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> Any:
        try:
            check_names(self, parameters)
        except NicheCheckError as error:
            return False, str(error)
        return super().checkParameterValues(for_checking(self, parameters), context)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> bool:
        # QGIS drops the message of an error that is raised here, so it waits for the run.
        self._inputs: Inputs | Exception
        try:
            # A script can start a run without checkParameterValues.
            check_names(self, parameters)
            self._inputs = Inputs(Values(self, parameters, context))
        except (NicheCheckError, OSError) as error:
            self._inputs = error
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        # Letting go of the inputs closes their files.
        inputs = self.__dict__.pop("_inputs")
        try:
            if isinstance(inputs, Exception):
                raise inputs
            require("scipy", "scipy", "NicheCheck")
            job = Job(self, parameters, context, feedback or QgsProcessingFeedback(), inputs)
            with Outputs(job) as outputs:
                numbers = self.work(job, outputs)
                return {**outputs.publish(), **numbers}
        except NicheCheckError as error:
            raise QgsProcessingException(str(error)) from None
        except OSError as error:
            raise QgsProcessingException(f"A file could not be read or written: {error}") from None
        except MemoryError:
            raise QgsProcessingException("Out of memory. Lower BACKGROUND or THREADS.") from None
