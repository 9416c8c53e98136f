"""The places that a run will write to, checked so that writing there loses nothing."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...core.errors import NicheCheckError
from ..sources import Source
from .containers import database_tables, other_tables
from .formats import parts_of
from .staging import existing_ancestor, new_folder


class Claims:
    """Each method takes a place for an output, or raises. None of them changes a file."""

    def __init__(self, inputs: Iterable[Source]) -> None:
        self._inputs = {(_identity(source.place), source.table.casefold()) for source in inputs}
        self._taken: dict[str, dict[str, str]] = {}
        """By place and table, the output that has it. No table stands for the whole file."""
        self._folders: list[Path] = []

    def folder(self, label: str, path: Path) -> None:
        """A folder, which need not exist. Each file in it is claimed when its name is known."""
        path = path.resolve()
        if path.is_file():
            raise NicheCheckError(f"{label} is the file '{path}'. Give a folder.")
        self._take(label, [str(path)])
        _check_writable(label, path, existing_ancestor(path))
        self._folders.append(path)

    def file(self, label: str, path: Path) -> None:
        """A whole file, with its other parts and its sidecars."""
        path = path.resolve()
        if path.is_dir():
            raise NicheCheckError(f"{label} is the folder '{path}'. Give a file name.")
        existing = [part for part in parts_of(path) if part.is_file()]
        for part in existing:
            if any(place == _identity(str(part)) for place, _ in self._inputs):
                raise NicheCheckError(
                    f"{label} would overwrite the input '{part}'. Choose another name."
                )
        self._take(label, [str(part) for part in parts_of(path)])
        _check_replaces_only_itself(label, path, existing)
        in_folder_output = any(folder in path.parents for folder in self._folders)
        folder = existing_ancestor(path.parent) if in_folder_output else path.parent
        _check_writable(label, path, folder, existing, replaced=True)

    def table(self, label: str, place: str, table: str, *, in_file: bool) -> None:
        """One table of a GeoPackage or a database, whose other tables stay as they are."""
        if self._inputs & {(_identity(place), name) for name in ("", table.casefold())}:
            raise NicheCheckError(
                f"{label} would overwrite the input '{table}' in '{place}'. Choose another name."
            )
        self._take(label, [place], table)
        if in_file:
            path = Path(place)
            _check_writable(label, path, path.parent, [path] if path.exists() else [])
            rasters = database_tables(path)[1] if path.exists() else []
            if table.casefold() in map(str.casefold, rasters):
                raise NicheCheckError(
                    f"{label} cannot replace the raster '{table}' in '{place}'. Rename the table."
                )

    def _take(self, label: str, places: list[str], table: str = "") -> None:
        # Windows and macOS take names that differ only in case for the same file.
        for place in dict.fromkeys(spelling.casefold() for spelling in places):
            taken = self._taken.setdefault(place, {})
            for other_table, other in taken.items():
                if other_table == table.casefold() or not (other_table and table):
                    raise NicheCheckError(
                        f"{label} and another output, {other}, would both write '{places[0]}'. "
                        "Rename one. Outputs can share a GeoPackage if each is given a table "
                        "of its own; see docs/outputs.md."
                    )
            taken[table.casefold()] = label


def _identity(place: str) -> object:
    """What is the same for every name of a file: through a link, or in another case."""
    with suppress(OSError):
        status = Path(place).stat()
        # Some network drives number no file.
        return (status.st_dev, status.st_ino) if status.st_ino else Path(place).resolve()
    return place


def _check_replaces_only_itself(label: str, path: Path, existing: list[Path]) -> None:
    others = other_tables(path)
    if others:
        as_table = f"""ogr:dbname='{path}' table="{label.rpartition(":")[2].lower()}" (geom)"""
        remedy = f", or add a table to it with {as_table}" if path.suffix == ".gpkg" else ""
        raise NicheCheckError(
            f"{label} would replace '{path}' and so delete what else it holds: "
            f"{', '.join(others[:5])}. Choose another file{remedy}."
        )
    is_shapefile = {".shp", ".shx"} & {part.suffix.lower() for part in existing}
    if path.suffix.lower() == ".shp" and existing and not is_shapefile:
        raise NicheCheckError(
            f"{label} would overwrite '{existing[0]}', which belongs to no shapefile. "
            "Choose another name."
        )


def _check_writable(
    label: str, path: Path, folder: Path, existing: Iterable[Path] = (), *, replaced: bool = False
) -> None:
    try:
        for file in existing:
            file.open("r+b").close()
            if replaced:
                # On Windows a loaded layer can be written to, but not renamed or replaced.
                file.replace(file)
        new_folder(folder).rmdir()
    except OSError as error:
        raise NicheCheckError(
            f"{label} cannot be written to '{path}': {error.strerror or error}. Check that the "
            "folder exists and is writable. If the file is a layer in QGIS or open in another "
            "program, remove or close it there, or choose another name."
        ) from error
