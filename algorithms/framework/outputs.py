"""The outputs of a run. They are checked before the work, and appear only if all of it succeeds."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingUtils

from ...core.errors import CancelledError, NicheCheckError
from ...layers.grid import Grid, Window
from ...layers.output.claims import Claims
from ...layers.output.rasters import DEFLATE, RasterWriter
from ...layers.output.staging import Staging, new_folder
from ...layers.output.style_files import stage_styles
from ...layers.output.styles import Ramp
from ...layers.output.vectors import Rows, add_table, fill_sink, write_table
from .destinations import claim_destinations
from .job import Job
from .loading import prepare_loading


class Outputs(ExitStack):
    """A context manager. Writing an output that was not asked for does nothing."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._claims = Claims(job.inputs.sources)
        self._wanted = claim_destinations(job, self._claims)
        self._staging = Staging()
        self._writers = ExitStack()
        self._places = {name: Path(path).resolve() for name, path in self._wanted.files.items()}
        self._staged: dict[str, Path] = {}
        self._sinks: dict[str, Rows] = {}
        self._styles: dict[str, str] = {}
        """Of every layer that was written. An empty one stands for no style."""
        self._superseded: dict[str, str] = {}

    def __enter__(self) -> Outputs:
        with ExitStack() as guard:
            guard.callback(self._staging.clean_up)
            self._staged = {
                name: self._staging.reserve(path) for name, path in self._places.items()
            }
            self.scratch = new_folder(Path(QgsProcessingUtils.tempFolder()))
            """For files that are only a step on the way."""
            guard.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            guard.push(self._writers)
            self.push(guard.pop_all())
        return self

    def __contains__(self, name: str) -> bool:
        return name in self._places or name in self._wanted.folders or name in self._wanted.sinks

    def raster(
        self,
        name: str,
        grid: Grid,
        extent: Window,
        bands: Sequence[str],
        kind: str = "float32",
        classes: Ramp = (),
        compression: Sequence[str] = DEFLATE,
    ) -> RasterWriter:
        """Open a raster, which stays open until the run ends."""
        self._styles.setdefault(name, "")
        metadata = self._job.inputs.provenance.metadata()
        return self._writers.enter_context(
            RasterWriter(
                self._staged[name], grid, extent, bands, kind, classes, metadata, compression
            )
        )

    def style(self, name: str, style: str) -> None:
        """Give an output its QML style."""
        if name in self:
            self._styles[name] = style

    def supersede(self, name: str, source: str) -> None:
        """When an output loads, switch off a layer that would show through its empty cells."""
        self._superseded[name] = source

    def table(self, name: str, rows: Rows) -> None:
        """Write a table or a vector layer."""
        if name in self._staged:
            self._styles.setdefault(name, "")
            write_table(self._staged[name], rows, self._job.heartbeat)
        elif name in self:
            self._sinks[name] = replace(rows, rows=list(rows.rows))

    def text(self, name: str, text: str) -> None:
        """Write a text file. REPORT also gets a section on what made it."""
        if name in self:
            if name == "REPORT":
                text = self._job.inputs.provenance.added_to(text)
            self._staged[name].write_text(text, encoding="utf-8")

    def folder(self, name: str) -> Path:
        """Where a folder output will be. Pass each file in it to `file` before the work."""
        return Path(self._wanted.folders[name])

    def file(self, path: Path) -> Path:
        """Where to write, for now, a file in a folder output.

        From then on `str(path)` also serves as an output's name, for `raster` or `style`.
        """
        self._claims.file(path.name, path)
        self._places[str(path)] = path.resolve()
        self._staged[str(path)] = self._staging.reserve(path)
        return self._staged[str(path)]

    def publish(self) -> dict[str, Any]:
        """Put every output in its place, and return where they are."""
        self._writers.close()
        self._stage_styles()
        self._job.heartbeat()
        results = self._wanted.files | self._wanted.folders
        try:
            for name in self._wanted.sinks:
                if name in self._sinks:
                    results[name] = self._fill(name, self._sinks[name])
            self._staging.publish()
        except CancelledError:
            raise
        except (NicheCheckError, OSError, QgsProcessingException) as error:
            raise NicheCheckError(
                f"Could not write the outputs to their places: {error}. The results are not lost: "
                f"they are in {self._keep()}. Move them from there."
            ) from error
        prepare_loading(self._job, results, self._styles, self._superseded)
        return results

    def _stage_styles(self) -> None:
        styles = {
            self._places[name]: style
            for name, style in self._styles.items()
            if name in self._places
        }
        staged = {self._places[name]: path for name, path in self._staged.items()}
        for note in stage_styles(self._staging, styles, staged, self._job.inputs.sources):
            self._job.say(note)

    def _fill(self, name: str, rows: Rows) -> str:
        job = self._job
        if name in self._wanted.tables:
            return add_table(*self._wanted.tables[name], rows)
        sink, result = job.algorithm.parameterAsSink(
            job.parameters, name, job.context, *rows.schema
        )
        # A database table is replaced as it opens, so there is no way back for a cancel.
        in_database = name in self._wanted.in_database
        fill_sink(sink, rows, (lambda: None) if in_database else job.heartbeat)
        if not sink.flushBuffer():
            raise NicheCheckError(f"{name} is incomplete ({sink.lastError()})")
        return str(result)

    def _keep(self) -> str:
        """Save the tables that have no file yet, and say where the finished results stay."""
        places = [*self._places.values(), *(file for file, _ in self._wanted.tables.values())]
        folder = places[0].parent if places else Path.home()
        for name, rows in self._sinks.items():
            with suppress(NicheCheckError, OSError):
                write_table(self._staging.reserve(folder / f"{name}.gpkg"), rows, lambda: None)
        return " and ".join(f"'{kept}'" for kept in self._staging.keep())
