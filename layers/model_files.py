"""Files of saved models: ours, and the .lambdas files and output folders of maxent.jar."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import NicheCheckError
from ..core.saved.document import from_json
from ..core.saved.models import SavedModels

LARGEST_FILE = 100_000_000
LONGEST_NAME = 60
"""In characters, of which each may take four of a file name's 255 bytes."""
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(?![^.])", re.IGNORECASE)


def read_models(path: Path, heartbeat: Callable[[], None] = lambda: None) -> SavedModels:
    """The models of a file."""
    with _reading(path):
        return from_json(_text(path), heartbeat)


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
