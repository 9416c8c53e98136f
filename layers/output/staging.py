"""Files that appear under their names only when all of them are complete."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from ...core.errors import NicheCheckError

# What describes an earlier file of the same name, and would misdescribe the new one.
STALE_ENDINGS = (".aux.xml", ".ovr", "-wal", "-shm")
STALE_SHAPEFILE_PARTS = (".qix", ".sbn", ".sbx", ".prj")


class Staging:
    """Each output is written in a hidden folder beside its place, and moved there at the end."""

    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}
        self.inputs: list[str] = []
        """The files that must not be replaced."""

    def reserve(self, label: str, path: Path) -> Path:
        """Check that a file can be written, and return where to write it for now."""
        path = path.resolve()
        if path.is_dir():
            raise NicheCheckError(f"{label} is the folder '{path}'. Give a file name.")
        if path in self._folders:
            raise NicheCheckError(f"{label} and another output are both '{path}'. Rename one.")
        if path.exists() and any(os.path.exists(own) and path.samefile(own) for own in self.inputs):
            raise NicheCheckError(
                f"{label} would overwrite the input '{path}'. Choose another name."
            )
        try:
            if path.exists():
                # This fails now, not after the work, if it is read-only or open in Excel.
                path.open("r+b").close()
            self._folders[path] = Path(tempfile.mkdtemp(prefix=".nichecheck-", dir=path.parent))
        except OSError as error:
            raise NicheCheckError(
                f"{label} cannot be written to '{path}': {error.strerror}. Check that the folder "
                "exists and is writable, and that no program has the file open."
            ) from error
        return self._folders[path] / path.name

    def add_sidecar(self, staged: Path, suffix: str, text: str) -> None:
        """Put a text beside a staged file, unless an input of the same stem would share it."""
        (path,) = (own for own, folder in self._folders.items() if folder == staged.parent)
        if all(
            Path(own).resolve().with_suffix("") != path.with_suffix("")
            for own in self.inputs
            if own
        ):
            staged.with_suffix(suffix).write_text(text, encoding="utf-8")

    def publish(self) -> None:
        """Move everything into place."""
        for path, folder in self._folders.items():
            stale = [Path(f"{path}{ending}") for ending in STALE_ENDINGS]
            if path.suffix.lower() == ".shp":
                stale += map(path.with_suffix, STALE_SHAPEFILE_PARTS)
            for file in stale:
                file.unlink(missing_ok=True)
            for file in folder.iterdir():
                file.replace(path.parent / file.name)

    def clean_up(self) -> None:
        """Remove whatever was not published."""
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)
