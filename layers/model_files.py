"""Files of saved models: ours, and the .lambdas files and output folders of maxent.jar."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core import limits
from ..core.errors import NicheCheckError
from ..core.saved.document import from_json
from ..core.saved.jar_models import JarRun, Results, from_results, jar_models
from ..core.saved.lambdas import from_lambdas
from ..core.saved.models import SavedModels

LARGEST_FILE = 100_000_000
LONGEST_NAME = 60
"""In characters, of which each may take four of a file name's 255 bytes."""
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?![^.])", re.IGNORECASE)


def read_models(path: Path, heartbeat: Callable[[], None] = lambda: None) -> SavedModels:
    """The models of a file, or of the jar's folder, for which its maxentResults.csv may stand."""
    folder = jar_folder(path)
    if folder is None:
        with _reading(path):
            return from_json(_text(path), heartbeat)
    files = [path]
    if path.suffix.lower() != ".lambdas" or path.is_dir():
        files = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".lambdas")
    if not files:
        raise NicheCheckError(
            f"The folder '{folder}' has no .lambdas file. Give an output folder of maxent.jar, or "
            "a file that was written as SAVED_MODELS."
        )
    limits.MAPPED_MODELS.check(len(files))
    runs, results = [], Results()
    for file in files:
        heartbeat()
        with _reading(file):
            runs.append(JarRun(file.stem, *from_lambdas(_text(file))))
    table = path if path.suffix.lower() == ".csv" else folder / "maxentResults.csv"
    if table == path or table.is_file():
        with _reading(table):
            results = from_results(_text(table))
    saved = jar_models(runs, results)
    limits.PREDICTORS.check(len(saved.predictors))
    return saved


def jar_folder(path: Path) -> Path | None:
    """The folder of the jar's files, if the path is one of them or that folder."""
    if path.is_dir():
        return path
    is_results = path.suffix.lower() == ".csv" and "maxentresults" in path.name.lower()
    return path.parent if is_results or path.suffix.lower() == ".lambdas" else None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except NicheCheckError as error:
        if type(error) is not NicheCheckError:
            raise
        raise NicheCheckError(f"'{path}' cannot be used. {error}") from None


def _text(path: Path) -> str:
    if not path.is_file():
        raise NicheCheckError("There is no such file.")
    if (size := path.stat().st_size) > LARGEST_FILE:
        raise NicheCheckError(
            f"It has {size / 1e6:,.0f} MB, and the limit for saved models is "
            f"{LARGEST_FILE / 1e6:.0f} MB. Save fewer species or runs at a time."
        )
    content = path.read_bytes()
    try:
        return content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
    except UnicodeDecodeError:
        # The jar writes in the system's encoding.
        return content.decode("cp1252", errors="replace")


def file_names(names: Iterable[str]) -> list[str]:
    """Names that any system takes for a file, and that differ from each other even in case.

    >>> file_names(["Aus bus", "../aus/bus", "CON", "?"])
    ['Aus_bus', 'aus_bus-2', '_CON', 'unnamed']
    """
    found, taken = [], set()
    for name in names:
        stem = re.sub(r"[^\w.-]+", "_", name)[:LONGEST_NAME].strip("._-") or "unnamed"
        numbered = stem = f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem
        copy = 1
        while numbered.casefold() in taken:
            copy += 1
            numbered = f"{stem}-{copy}"
        taken.add(numbered.casefold())
        found.append(numbered)
    return found
