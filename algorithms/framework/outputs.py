"""The outputs of a run. They are checked before the work, and appear only if all of it succeeds."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)
from qgis.PyQt.QtXml import QDomDocument

from ...core.errors import NicheCheckError
from ...layers.grid import Grid, Window
from ...layers.output.rasters import RasterWriter
from ...layers.output.staging import Staging
from ...layers.output.styles import Ramp
from ...layers.output.vectors import Rows, driver_for, fill_sink, write_table
from ...layers.sources import file_of, files_behind
from ...reports.drawing import check_matplotlib
from .job import Job

# memory:, ogr: and databases, but not a Windows drive.
NOT_A_FILE = re.compile(rf"\w\w+:|{QgsProcessing.TEMPORARY_OUTPUT}$")


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a result as it loads, since Processing ignores the sidecar then."""

    alive: list[Styler] = []
    """QGIS does not keep the Python side of a post-processor from being collected."""

    def __init__(self, style: str) -> None:
        super().__init__()
        self._style = style
        Styler.alive.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, *_: object) -> None:
        document = QDomDocument()
        document.setContent(self._style)
        layer.importNamedStyle(document, QgsMapLayer.StyleCategory.Symbology)
        layer.triggerRepaint()


class Outputs(ExitStack):
    """A context manager. Writing an output that was not asked for does nothing."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._staging = Staging()
        self._writers = ExitStack()
        self._results: dict[str, Any] = {}
        self._staged: dict[str, Path] = {}
        self._sinks: dict[str, Rows | None] = {}
        self._styles: dict[str, str] = {}

    def __enter__(self) -> Outputs:
        with ExitStack() as guard:
            guard.callback(self._staging.clean_up)
            inputs = self._job.inputs.layers
            self._staging.inputs = [file for layer in inputs for file in files_behind(layer)]
            for definition in self._job.algorithm.destinationParameterDefinitions():
                if self._job.has(definition.name()) and definition.type() != "folderDestination":
                    self._reserve(definition.name(), definition.type(), inputs)
            if "REPORT" in self:
                check_matplotlib()
            self.scratch = Path(guard.enter_context(tempfile.TemporaryDirectory()))
            """For files that are only a step on the way."""
            guard.push(self._writers)
            self.push(guard.pop_all())
        return self

    def __contains__(self, name: str) -> bool:
        return name in self._staged or name in self._sinks

    def raster(
        self,
        name: str,
        grid: Grid,
        extent: Window,
        bands: Sequence[str],
        kind: str = "float32",
        classes: Ramp = (),
    ) -> RasterWriter:
        """Open a raster, which stays open until the run ends."""
        return self._writers.enter_context(
            RasterWriter(self._staged[name], grid, extent, bands, kind, classes)
        )

    def style(self, name: str, style: str) -> None:
        """Give an output its QML style."""
        if name in self:
            self._styles[name] = style

    def table(self, name: str, rows: Rows) -> None:
        """Write a table or a vector layer."""
        if name in self._staged:
            write_table(self._staged[name], rows, self._job.heartbeat)
        elif name in self._sinks:
            self._sinks[name] = rows

    def text(self, name: str, text: str) -> None:
        """Write a text file."""
        self._staged[name].write_text(text, encoding="utf-8")

    def file(self, path: Path) -> Path:
        """Where to write, for now, a file that no parameter names."""
        path.parent.mkdir(parents=True, exist_ok=True)
        return self._staging.reserve(path.name, path)

    def publish(self) -> dict[str, Any]:
        """Put every output in its place, and return where they are."""
        job = self._job
        self._writers.close()
        for name, style in self._styles.items():
            if name in self._staged:
                self._staging.add_sidecar(self._staged[name], ".qml", style)
        job.heartbeat()
        for name, rows in self._sinks.items():
            if rows:
                sink, self._results[name] = job.algorithm.parameterAsSink(
                    job.parameters, name, job.context, *rows.schema
                )
                # A database table is replaced as it opens, so there is no way back for a cancel.
                in_memory = not NOT_A_FILE.match(self._results[name])
                fill_sink(sink, rows, job.heartbeat if in_memory else lambda: None)
                if not sink.flushBuffer():
                    raise NicheCheckError(f"Could not write {name}: {sink.lastError()}")
                del sink
        self._staging.publish()
        for name, result in self._results.items():
            if job.context.willLoadLayerOnCompletion(result):
                details = job.context.layerToLoadOnCompletionDetails(result)
                # A temporary raster would be called after its file: OUTPUT.
                details.forceName = Path(result).stem == name
                if name in self._styles:
                    details.setPostProcessor(Styler(self._styles[name]))
        return self._results

    def _reserve(self, name: str, kind: str, inputs: list[Any]) -> None:
        job = self._job
        value = job.parameters[name]
        value = value.sink if isinstance(value, QgsProcessingOutputLayerDefinition) else value
        if isinstance(value, QgsProperty):
            value = value.valueAsString(job.context.expressionContext())[0]
        if not value:
            return
        if kind == "sink" and NOT_A_FILE.match(value):
            _check_table_is_free(name, value, inputs)
            self._sinks[name] = None
            return
        resolve = (
            job.algorithm.parameterAsFileOutput
            if kind == "fileDestination"
            else job.algorithm.parameterAsOutputLayer
        )
        self._results[name] = resolve(job.parameters, name, job.context)
        path = Path(self._results[name])
        if kind == "rasterDestination" and path.suffix.lower() not in (".tif", ".tiff"):
            raise NicheCheckError(
                f"{name} is written as a GeoTIFF, so '{path.name}' must end in .tif."
            )
        if kind == "sink" and not driver_for(path):
            raise NicheCheckError(f"{name} cannot be a '{path.suffix}' file. Use .csv or .gpkg.")
        self._staged[name] = self._staging.reserve(name, path)


def _check_table_is_free(name: str, destination: str, inputs: list[Any]) -> None:
    """Refuse a GeoPackage table that is in a missing folder, or is one of the inputs."""
    if not destination.startswith("ogr:"):
        return
    uri = QgsDataSourceUri(destination.removeprefix("ogr:"))
    database = Path(uri.database()).resolve()
    if not database.parent.is_dir():
        raise NicheCheckError(f"{name} cannot be written: there is no folder '{database.parent}'.")
    for layer in inputs:
        if isinstance(layer, QgsMapLayer) and Path(file_of(layer)).resolve() == database:
            table = re.search(r"\|layername=([^|]*)", layer.source())
            if not table or table[1].casefold() == uri.table().casefold():
                raise NicheCheckError(
                    f"{name} would overwrite the input '{layer.name()}'. Choose another name."
                )
