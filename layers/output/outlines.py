"""The outlines of the patches of a raster."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from osgeo import gdal, ogr
from qgis.core import QgsGeometry

from ...core.errors import NicheCheckError
from ...core.parallel.tasks import Progress
from ..gdal_errors import checked

MOST_FEATURES = 10_000
"""Writing and drawing cost far more per feature than per patch."""


def multipolygons_of(path: Path, progress: Progress) -> Iterator[QgsGeometry]:
    """A multipolygon for each patch of 1s in a raster of 1s and 0s.

    Past MOST_FEATURES patches, each holds several.
    """
    store = _polygonize(path, progress)
    together = max(-(-store.GetLayer(0).GetFeatureCount() // MOST_FEATURES), 1)
    query = f"SELECT ST_Collect(geometry) FROM patches GROUP BY rowid / {together}"  # nosec B608
    with checked("outline the novel areas"):
        groups = store.ExecuteSQL(query, dialect="SQLite")
        try:
            shapes = [bytes(group.GetGeometryRef().ExportToWkb()) for group in groups]
        finally:
            store.ReleaseResultSet(groups)
    for shape in shapes:
        geometry = QgsGeometry()
        geometry.fromWkb(shape)
        geometry.convertToMultiType()
        yield geometry


def _polygonize(path: Path, progress: Progress) -> ogr.DataSource:
    stop: list[Exception] = []

    def report(share: float, *_: object) -> bool:
        try:
            progress(share)
        except NicheCheckError as error:
            stop.append(error)
        return not stop

    with checked("outline the novel areas"):
        raster = gdal.Open(str(path))
        store = ogr.GetDriverByName("Memory").CreateDataSource("")
        layer, band = store.CreateLayer("patches"), raster.GetRasterBand(1)
        try:
            gdal.Polygonize(band, band, layer, -1, callback=report)
        finally:
            if stop:
                raise stop[0]
    return store
