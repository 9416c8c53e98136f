"""The class names that a band carries."""

from __future__ import annotations

import re

from osgeo import gdal

Labels = tuple[tuple[int, str], ...]
"""(code, name) in the order of the codes."""
_LETTER = re.compile(r"[^\W\d_]")
_NOT_NAMES = re.compile(r"colou?r|hex|rgb", re.IGNORECASE)


def read_labels(band: gdal.Band) -> Labels:
    """From category names, else a raster attribute table, else netCDF's flag meanings."""
    for named in (
        dict(enumerate(band.GetCategoryNames() or [])),
        _table_names(band.GetDefaultRAT()),
        _flag_names(band),
    ):
        if any(map(_LETTER.search, named.values())):
            return tuple(
                sorted((code, name.strip()) for code, name in named.items() if name.strip())
            )
    return ()


def _table_names(table: gdal.RasterAttributeTable | None) -> dict[int, str]:
    if table is None:
        return {}
    columns = range(table.GetColumnCount())
    texts = [
        column
        for column in columns
        if table.GetTypeOfCol(column) == gdal.GFT_String
        and not _NOT_NAMES.search(table.GetNameOfCol(column))
    ]
    codes = [
        column
        for column in columns
        if table.GetUsageOfCol(column) == gdal.GFU_MinMax
        or table.GetNameOfCol(column).casefold() in ("value", "id", "code")
    ]
    # Rows with a minimum and a maximum are the legend of a measurement.
    if not texts or (not codes and table.GetColOfUsage(gdal.GFU_Min) >= 0):
        return {}
    name = min(texts, key=lambda column: table.GetUsageOfCol(column) != gdal.GFU_Name)
    code = min(
        codes, key=lambda column: table.GetUsageOfCol(column) != gdal.GFU_MinMax, default=None
    )
    return {
        row if code is None else table.GetValueAsInt(row, code): table.GetValueAsString(row, name)
        for row in range(table.GetRowCount())
    }


def _flag_names(band: gdal.Band) -> dict[int, str]:
    codes = re.findall(r"-?\d+", band.GetMetadataItem("flag_values") or "")
    names = (band.GetMetadataItem("flag_meanings") or "").split()
    # netCDF-3 has only signed bytes, and stores the codes of an unsigned layer as such.
    unsigned = (band.GetMetadataItem("_Unsigned") or "").lower() == "true"
    if len(codes) != len(names):
        return {}
    return {
        code % 256 if unsigned and code < 0 else code: name
        for code, name in zip(map(int, codes), names)
    }
