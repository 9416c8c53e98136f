"""GDAL's failures as our errors, whether or not its global exception switch is on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal

from ..core.errors import NicheCheckError


@contextmanager
def checked(doing: str) -> Iterator[None]:
    """Raise if GDAL reports a failure on this thread. `doing` completes "Could not ..."."""
    failures: list[str] = []

    def collect(level: int, _: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    gdal.PushErrorHandler(collect)
    try:
        yield
    except RuntimeError as error:
        failures.append(str(error))
    except (AttributeError, TypeError, ValueError):
        # With exceptions off, a failed call returns None and the next line trips over it.
        if not failures:
            raise
    finally:
        gdal.PopErrorHandler()
    if failures:
        raise NicheCheckError(f"Could not {doing}: {failures[0]}")
