"""Files that hold tables: text files, zip archives and workbooks."""

from __future__ import annotations

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from qgis.core import QgsProviderRegistry, QgsVectorLayer

from ...core.errors import NicheCheckError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat")
GZIP_SUFFIXES = tuple(f"{suffix}.gz" for suffix in TEXT_SUFFIXES)
LAYER_SUFFIXES = (".shp", ".gpkg", ".geojson", ".json", ".kml", ".gml", ".fgb", ".sqlite", ".gpx")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
DARWIN_CORE_RECORDS = "occurrence.txt"
_NOT_DATA = re.compile(r"\.|~\$|read.?me|licen[cs]e|citation|rights|metadata", re.IGNORECASE)


def is_archive(path: str) -> bool:
    """Whether the name is that of a zip file."""
    return path.lower().endswith(".zip")


def members(path: str) -> list[str]:
    """The files in a zip that may hold its table."""
    with _unpacking(), zipfile.ZipFile(path) as archive:
        files = [PurePosixPath(name) for name in archive.namelist()]
    # A Darwin Core archive has the same records again, uncorrected, in verbatim.txt.
    core = [str(file) for file in files if file.name.lower() == DARWIN_CORE_RECORDS]
    suffixes = TEXT_SUFFIXES + LAYER_SUFFIXES + WORKBOOK_SUFFIXES
    tables = [
        str(file)
        for file in files
        if file.suffix.lower() in suffixes and not _NOT_DATA.match(file.name)
    ]
    return core or tables


def layers_in(path: str) -> list[QgsVectorLayer]:
    """A file's sheets or layers, newly opened so that they belong to the calling thread."""
    found = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(path)
    options = QgsVectorLayer.LayerOptions(False)
    return [QgsVectorLayer(part.uri(), part.name(), "ogr", options) for part in found]


@contextmanager
def open_text(path: str, member: str, encoding: str, errors: str) -> Iterator[Iterator[str]]:
    """The lines of a text file, or of a member of a zip."""
    with _unpacking(), ExitStack() as stack:
        file: Any
        if member:
            file = stack.enter_context(zipfile.ZipFile(path)).open(member)
        else:
            file = gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb")  # noqa: SIM115
        stack.enter_context(file)
        encoding = encoding or json.detect_encoding(file.peek(4)[:4])
        yield io.TextIOWrapper(file, encoding, errors)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    # zipfile raises RuntimeError for a password or an unknown compression.
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise NicheCheckError(
            f"the archive cannot be unpacked ({error}). Download it again, or unpack it yourself."
        ) from error
