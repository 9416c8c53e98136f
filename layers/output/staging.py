"""Files that appear under their names only when all of them are complete."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .formats import parts_of

HIDDEN, VISIBLE = ".nichecheck-", "nichecheck-results-"


def new_folder(parent: Path) -> Path:
    """A hidden folder. On Windows, mkdtemp can hang, and makes what is written in it private."""
    folder = parent / f"{HIDDEN}{uuid.uuid4().hex[:12]}"
    folder.mkdir()
    return folder


def existing_ancestor(path: Path) -> Path:
    """The path, or the nearest folder above it that exists."""
    return next((place for place in (path, *path.parents) if place.exists()), path)


class Staging:
    """Each output is written in a hidden folder beside its place, and moved there at the end."""

    def __init__(self) -> None:
        self._folders: dict[Path, Path] = {}
        """For a folder that gets outputs, its hidden one. What is in `new` there moves up."""
        self._staged: dict[Path, Path] = {}
        self._outdated: list[Path] = []

    def reserve(self, path: Path) -> Path:
        """Where to write a file for now. Folders that it needs appear together with it."""
        path = path.resolve()
        parent = existing_ancestor(path.parent)
        if parent not in self._folders:
            self._folders[parent] = new_folder(parent)
        staged = self._staged[path] = self._folders[parent] / "new" / path.relative_to(parent)
        staged.parent.mkdir(parents=True, exist_ok=True)
        return staged

    def remove(self, path: Path) -> None:
        """Have a file, beside one that was reserved, go when the others appear."""
        self._outdated.append(path)

    def publish(self) -> None:
        """Move everything into place, or raise OSError with everything where it was."""
        # The sidecars of an earlier file would misdescribe the new one, or hide its cells.
        outdated = self._outdated + [
            part for path, new in self._staged.items() if new.is_file() for part in parts_of(path)
        ]
        done: list[tuple[Path, Path]] = []
        folders, self._folders = self._folders, {}
        try:
            for source, target in _moves(folders, outdated):
                source.replace(target)
                done.append((source, target))
        except OSError:
            for source, target in reversed(done):
                with suppress(OSError):
                    target.replace(source)
            self._folders = folders
            raise
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)

    def keep(self) -> list[Path]:
        """Give up on publishing, and return the folders in which the finished files stay."""
        kept = []
        for parent, folder in self._folders.items():
            kept.append(folder / "new")
            with suppress(OSError):
                kept[-1] = kept[-1].rename(parent / folder.name.replace(HIDDEN, VISIBLE))
                # This spares an earlier file that could not be put back.
                folder.rmdir()
        self._folders = {}
        return kept

    def clean_up(self) -> None:
        """Remove whatever was neither published nor kept."""
        for folder in self._folders.values():
            shutil.rmtree(folder, ignore_errors=True)


def _moves(folders: dict[Path, Path], outdated: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Earlier files move aside and are not deleted yet, so that each move can be undone."""
    for number, file in enumerate(outdated):
        if file.is_file():
            folder = next(folders[parent] for parent in file.parents if parent in folders)
            yield file, folder / f"earlier-{number}-{file.name}"
    for parent, folder in folders.items():
        yield from _merge(folder / "new", parent)


def _merge(source: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    for entry in sorted(source.iterdir()):
        if entry.is_dir() and (target / entry.name).is_dir():
            yield from _merge(entry, target / entry.name)
        else:
            yield entry, target / entry.name
