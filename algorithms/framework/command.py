"""A run as the qgis_process command that repeats it, with the names of its inputs."""

from __future__ import annotations

import datetime
import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsMapLayer, QgsProcessingFeatureSourceDefinition, QgsProcessingUtils

from ...layers.sources import file_of
from ...reports.provenance import Provenance
from .destinations import destination_text, sink_file
from .input_sources import layers_or_paths
from .values import Values

NO_EFFECT = ("THREADS", "SCHEDULER")
"""Parameters that describe the user's machines, and change no result."""
SUFFIXES = {"rasterDestination": ".tif", "sink": ".gpkg", "folderDestination": ""}
PROJECT_REMARK = (
    "It reads the files themselves, so it lacks whatever was set on their layers in the project, "
    "such as a name, a CRS, NoData values or the options of a text file."
)


class Input(NamedTuple):
    """A file with the text around its path, as in NETCDF:"file":variable. Or a layer with none."""

    name: str
    file: Path | None = None
    before: str = ""
    after: str = ""
    in_project: bool = False

    def text(self, folder: Path | None) -> str:
        if self.file is None:
            return f"<{self.name}>"
        is_inside = folder is not None and self.file.is_relative_to(folder)
        path = self.file.relative_to(folder) if folder and is_inside else self.file
        return f"{self.before}{path.as_posix()}{self.after}"


def provenance_of(values: Values) -> Provenance:
    """Only the project's thread may ask."""
    algorithm = values.algorithm
    given = [
        definition
        for definition in algorithm.parameterDefinitions()
        if values.has(definition.name()) and definition.name() not in NO_EFFECT
    ]
    inputs = {
        definition.name(): [_input(item, values) for item in items]
        for definition in given
        if (items := layers_or_paths(values, definition))
    }
    distinct = {item for items in inputs.values() for item in items}
    folder = _shared_folder([item.file for item in distinct if item.file])
    words = []
    for definition in given:
        name = definition.name()
        texts = [item.text(folder) for item in inputs.get(name, ())] or _texts(values, definition)
        words += [f"{name}={_quoted(text)}" for text in texts]
    uses = Counter(item.name for item in distinct)
    names = {
        algorithm.parameterDefinition(name).description(): [
            item.name if uses[item.name] == 1 else item.text(folder) for item in items
        ]
        for name, items in inputs.items()
    }
    return Provenance(
        algorithm.displayName(),
        datetime.date.today().isoformat(),
        names,
        " ".join([f"qgis_process run {algorithm.id()} --", *words]),
        _remarks(values, inputs, folder),
    )


def _input(item: QgsMapLayer | str, values: Values) -> Input:
    if isinstance(item, str):
        source, path, in_project = item, item.partition("|")[0], False
    else:
        path, project = file_of(item), values.context.project()
        # The source of another provider may hold a password.
        if not path:
            return Input(item.name())
        source = item.source() if item.providerType() in ("gdal", "ogr") else path
        in_project = bool(project and project.mapLayer(item.id()))
    if "://" in source:
        return Input(Path(path.partition("?")[0]).name)
    before, _, after = (source if path in source else path).partition(path)
    file = Path(os.path.abspath(path))
    if file.is_relative_to(QgsProcessingUtils.tempFolder()):
        return Input(file.name)
    return Input(file.name + after.lstrip('"'), file, before, after, in_project)


def _shared_folder(files: Sequence[Path]) -> Path | None:
    """The folder that paths start from. It holds all those that would name the home folder."""
    files = [file for file in files if file.is_relative_to(Path.home())] or files
    if len({file.anchor for file in files}) != 1:
        return None
    folder = Path(os.path.commonpath([file.parent for file in files]))
    return folder if folder.name else None


def _texts(values: Values, definition: Any) -> list[str]:
    """The value of a parameter that is no input layer, unless it is the default."""
    name, kind = definition.name(), definition.type()
    if definition.isDestination():
        text = destination_text(values, name)
        if not text or text.startswith(("memory:", "TEMPORARY_OUTPUT")) or not sink_file(text):
            text = name.lower() + SUFFIXES.get(kind, f".{definition.defaultFileExtension()}")
        # A repeat must not replace the results that it is to be compared with.
        return [f"repeat_{Path(sink_file(text)).name}"]
    if kind == "crs":
        crs = values.algorithm.parameterAsCrs(values.parameters, name, values.context)
        return [crs.authid() if crs.authid().startswith("EPSG") else values.crs(name)]
    if kind == "boolean":
        flag = values.flag(name)
        return [] if flag == bool(definition.defaultValue()) else [str(flag).lower()]
    if kind == "number":
        number = values.number(name)
        return [] if number == definition.defaultValue() else [repr(number).removesuffix(".0")]
    is_list = isinstance(values.parameters[name], list)
    text = ",".join(values.words(name)) if is_list else values.text(name)
    return [] if text in ("", definition.defaultValue()) else [text]


def _quoted(text: str) -> str:
    """Double quotes, where they will do, suit the shells of Windows too."""
    quoted = shlex.quote(text)
    return quoted if quoted == text or re.search(r'["$`\\!]', text) else f'"{text}"'


def _remarks(values: Values, inputs: dict[str, list[Input]], folder: Path | None) -> list[str]:
    remarks = []
    if folder:
        where = "the home folder" if folder == Path.home() else f"the folder '{folder.name}'"
        remarks.append(f"Run it in {where}.")
    for name, items in inputs.items():
        remarks += [
            f"'{item.name}' was temporary or no file: save it, and give its path as {name}."
            for item in items
            if item.file is None
        ]
        value = values.parameters[name]
        if isinstance(value, QgsProcessingFeatureSourceDefinition) and (
            value.selectedFeaturesOnly
            or value.featureLimit >= 0
            or getattr(value, "filterExpression", "")
        ):
            remarks.append(f"Only some features of {name} were used: save those as a file first.")
    if any(item.in_project for items in inputs.values() for item in items):
        remarks.append(PROJECT_REMARK)
    return remarks
