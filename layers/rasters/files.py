"""Opening raster files, and refusing those that were cut short."""

from __future__ import annotations

import math
import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

from osgeo import gdal

from ...core.errors import NicheCheckError
from ..gdal_errors import checked

NETCDF_TYPE_BYTES = (0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8)
_NETCDF = re.compile(r"^netcdf:|\.(?:nc[34]?|cdf)(?:$|\|option:)", re.IGNORECASE)


def is_netcdf(value: object) -> bool:
    """Whether a parameter's value is the path of a netCDF file, or of a variable in one."""
    return isinstance(value, str) and bool(_NETCDF.search(value))


def open_source(source: str) -> gdal.Dataset:
    """A dataset of our own, since GDAL's may not be shared between threads.

    QGIS appends each of GDAL's open options to a source as `|option:NAME=VALUE`.
    """
    path, *options = source.split("|option:")
    with checked(f"open the raster '{source}'"):
        return gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=options)


def check_whole(dataset: gdal.Dataset) -> None:
    """Raise if a file is cut short, in the formats for which GDAL would make up zeros."""
    driver = dataset.GetDriver().ShortName
    files = [path for path in dataset.GetFileList() or [] if os.path.isfile(path)]
    if not files:
        return
    band = dataset.GetRasterBand(dataset.RasterCount)
    needed = 0
    if driver == "VRT":
        for path in files[1:]:
            if not path.lower().endswith(".tif") and gdal.IdentifyDriver(path):
                part = open_source(path)
                if part.RasterCount:
                    check_whole(part)
    elif driver in ("EHdr", "RRASTER"):
        # Reading a window hides a short file, but reading a block does not.
        with checked(f"read the end of '{files[0]}', which may be cut short"):
            band.ReadBlock(0, dataset.RasterYSize - 1)
    elif driver == "ENVI" and dataset.GetMetadataItem("file_compression", "ENVI") != "1":
        values = dataset.RasterCount * dataset.RasterYSize * dataset.RasterXSize
        needed = int(dataset.GetMetadataItem("header_offset", "ENVI") or 0)
        needed += values * gdal.GetDataTypeSize(band.DataType) // 8
    elif driver == "netCDF":
        with open(files[0], "rb") as file:
            needed = _Netcdf3Header(file).file_size() if file.read(3) == b"CDF" else 0
    if (size := os.path.getsize(files[0])) < needed:
        raise NicheCheckError(
            f"The file '{files[0]}' is cut short: it has {size:,} of its {needed:,} bytes. "
            "Download or copy it again."
        )


class _Netcdf3Header:
    """The header of the classic formats (versions 1, 2 and 5), after their first three bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        version = self._read(">B")
        self._count, self._offset = ">q" if version == 5 else ">I", ">q" if version > 1 else ">I"

    def file_size(self) -> int:
        """Where the last value ends."""
        records = self._read(self._count)
        lengths = [self._read(self._count) for _ in self._named_items()]
        self._skip_attributes()
        ends, per_record = [0], []
        for _ in self._named_items():
            shape = [lengths[self._read(self._count)] for _ in range(self._read(self._count))]
            self._skip_attributes()
            size = NETCDF_TYPE_BYTES[self._read(">I")] * math.prod(filter(None, shape))
            self._read(self._count)
            start = self._read(self._offset)
            if 0 in shape:
                per_record.append((start, size))
            else:
                ends.append(start + size)
        # Variables along the unlimited dimension take turns, padded unless there is only one.
        stride = sum(size + (-size % 4 if len(per_record) > 1 else 0) for _, size in per_record)
        if 0 < records < 2**32 - 1:
            ends += [start + (records - 1) * stride + size for start, size in per_record]
        return max(ends)

    def _read(self, layout: str) -> int:
        return int(struct.unpack(layout, self._file.read(struct.calcsize(layout)))[0])

    def _named_items(self) -> Iterator[None]:
        """Stop after the name of each item of a list."""
        self._read(">I")
        for _ in range(self._read(self._count)):
            self._skip_values(1)
            yield

    def _skip_values(self, bytes_each: int) -> None:
        size = bytes_each * self._read(self._count)
        self._file.seek(size + -size % 4, os.SEEK_CUR)

    def _skip_attributes(self) -> None:
        for _ in self._named_items():
            self._skip_values(NETCDF_TYPE_BYTES[self._read(">I")])
