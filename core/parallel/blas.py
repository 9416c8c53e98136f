"""Keeping OpenBLAS's own threads out of the way of ours.

OpenBLAS spreads a linear solve over every core: from about 20 unknowns in version 0.3.21, and from
100 in recent ones. Two of our threads that do so at once are slower than one.
"""

from __future__ import annotations

import ctypes
import threading
from importlib import import_module


class _OneThread:
    """Holds numpy's OpenBLAS to one thread while any fit runs, and then gives its threads back.

    threadpoolctl would do this, but most QGIS builds lack it.
    """

    def __init__(self) -> None:
        # The module that solves also finds the functions of the library that it is linked to.
        library = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
        self._get = getattr(library, "openblas_get_num_threads", lambda: 1)
        self._set = getattr(library, "openblas_set_num_threads", lambda _: None)
        self._lock = threading.Lock()
        self._fits = self._usual = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._fits:
                self._usual = self._get()
            self._fits += 1
            self._set(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                self._set(self._usual)


one_blas_thread = _OneThread()
