"""Keeping the BLAS's own threads out of the way of ours.

OpenBLAS spreads a linear solve over every core: from about 20 unknowns in version 0.3.21, and from
100 in recent ones. Two of our threads that do so at once are slower than one.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module

OPENBLAS_NAMES = (
    "openblas_{}_num_threads",
    "openblas_{}_num_threads64_",
    "scipy_openblas_{}_num_threads64_",
)
"""In a system's library, and in PyPI's wheels of numpy 1 and 2."""


class _OneThread:
    """Holds the BLAS to one thread while any fit runs, and then gives its threads back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fits = 0
        self._restore: Callable[[], object] = lambda: None

    def __enter__(self) -> None:
        with self._lock:
            if not self._fits:
                self._restore = _limiter()()
            self._fits += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                self._restore()


@cache
def _limiter() -> Callable[[], Callable[[], object]]:
    """What sets one thread, and returns the way back. Finding the libraries is slow."""
    try:
        controller = import_module("threadpoolctl").ThreadpoolController()
    except (ImportError, AttributeError):
        return _limit_openblas
    return lambda: controller.limit(limits=1, user_api="blas").restore_original_limits


def _limit_openblas() -> Callable[[], object]:
    """Most QGIS builds lack threadpoolctl, so ask the library that numpy is linked to."""
    library = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
    for name in OPENBLAS_NAMES:
        if set_threads := getattr(library, name.format("set"), None):
            usual = getattr(library, name.format("get"))()
            set_threads(1)
            return partial(set_threads, usual)
    return lambda: None


one_blas_thread = _OneThread()
