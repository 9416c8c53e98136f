"""Arrays that wait on disk for a later pass."""

from __future__ import annotations

import os
import zlib
from collections.abc import Hashable
from typing import BinaryIO

import numpy as np

from ...core.arrays import Ints


class Spool:
    """Arrays of bytes, compressed in one file. Use it from one thread."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: dict[Hashable, tuple[int, int, tuple[int, ...]]] = {}

    def __setitem__(self, key: Hashable, array: Ints) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._places[key] = start, self._file.write(zlib.compress(array.data, 1)), array.shape

    def __getitem__(self, key: Hashable) -> Ints:
        start, size, shape = self._places[key]
        self._file.seek(start)
        return np.frombuffer(zlib.decompress(self._file.read(size)), np.uint8).reshape(shape)
