"""Running algorithms by id, and making and reading small files."""

import csv
import json
from pathlib import Path

import numpy as np
import processing
import pytest
from osgeo import gdal, gdal_array, osr
from qgis.core import (
    NULL,
    QgsApplication,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)

SMALL_GRID = (10, 0.1, 0, 50, 0, -0.1)
VALIDATION_OUTPUTS = ("collectionbiastest:BIAS", "nullmodeltest:VERDICTS", "maxentmap:SUITABILITY")
PROJECTION_OUTPUTS = ("maxentmap:SUITABILITY", "purvmap:PURV", "masknovel:TRUSTED")


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines = []

    def pushInfo(self, text):
        self.lines.append(text)

    def pushWarning(self, text):
        self.lines.append(f"warning: {text}")

    def __str__(self):
        return "\n".join(self.lines)


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return str(value.absolute()) if isinstance(value, Path) else value


def run(algorithm, feedback=None, **parameters):
    """processing.run. OUTPUT is temporary unless given, and the log joins the results."""
    log = feedback or Log()
    given = {key: plain(value) for key, value in parameters.items()}
    known = QgsApplication.processingRegistry().algorithmById(f"nichecheck:{algorithm}")
    if known.parameterDefinition("OUTPUT"):
        given.setdefault("OUTPUT", "TEMPORARY_OUTPUT")
    return processing.run(f"nichecheck:{algorithm}", given, feedback=log) | {"log": str(log)}


def refusal(algorithm, **parameters):
    """The message of a run that must fail."""
    with pytest.raises(QgsProcessingException) as caught:
        run(algorithm, **parameters)
    assert "Traceback" not in str(caught.value), str(caught.value)
    return str(caught.value)


def snapshot():
    """What the working folder holds."""
    return {
        path: path.is_file() and path.read_bytes()
        for path in Path().rglob("*")
        if ".aux.xml" not in path.name
    }


def rows(table):
    """The rows of a layer or a file, as dictionaries."""
    if str(table).endswith(".csv"):
        with open(table, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    layer = table if isinstance(table, QgsVectorLayer) else QgsVectorLayer(str(table))
    names = layer.fields().names()
    return [
        {name: None if cell == NULL else cell for name, cell in zip(names, feature.attributes())}
        for feature in layer.getFeatures()
    ]


def by_species(table):
    return {row["species"]: row for row in rows(table)}


def read(path):
    """A raster as floats, with NaN for NoData."""
    dataset = gdal.Open(str(path))
    stored = dataset.ReadAsArray()
    nodata = dataset.GetRasterBand(1).GetNoDataValue()
    return np.where(stored == (np.nan if nodata is None else nodata), np.nan, stored.astype(float))


def write(
    name,
    values,
    transform=SMALL_GRID,
    epsg=4326,
    *,
    nodata=None,
    names=(),
    scale=None,
    driver="GTiff",
    options=(),
):
    """Write (rows, columns) or (bands, rows, columns) values, and return the path."""
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(bands.dtype)
    memory = gdal.GetDriverByName("MEM").Create(
        "", bands.shape[2], bands.shape[1], len(bands), kind
    )
    memory.SetGeoTransform(transform)
    if epsg:
        crs = osr.SpatialReference()
        crs.ImportFromEPSG(epsg)
        memory.SetProjection(crs.ExportToWkt())
    for index, own in enumerate(bands):
        band = memory.GetRasterBand(index + 1)
        band.WriteArray(own)
        if nodata is not None:
            band.SetNoDataValue(nodata)
        if names:
            band.SetDescription(names[index])
        if scale:
            band.SetScale(scale[0])
            band.SetOffset(scale[1])
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    gdal.GetDriverByName(driver).CreateCopy(str(path), memory, options=list(options))
    return path


def write_layers(folder, values, *grid, **options):
    """A file per predictor, called a, b, c and so on."""
    return [
        write(f"{folder}/{name}.tif", own, *grid, **options)
        for name, own in zip("abcdefgh", values)
    ]


def write_text(name, text, encoding="utf-8"):
    path = Path(name).absolute()
    path.write_bytes(text.encode(encoding))
    return path


def write_records(name, records):
    """A clean file of (species, longitude, latitude) records."""
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("species", "longitude", "latitude"), *records])
    return Path(name).absolute()


def write_shape(name, kind, coordinates, epsg=4326):
    """A GeoJSON file of one geometry."""
    feature = {
        "type": "Feature",
        "properties": {},
        "geometry": {"type": kind, "coordinates": coordinates},
    }
    crs = {"type": "name", "properties": {"name": f"EPSG:{epsg}"}}
    return write_text(
        name, json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]})
    )


def write_box(name, west, south, east, north, epsg=4326):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return write_shape(name, "Polygon", [ring], epsg)


def climate(seed=0, predictors=3, shape=(30, 40)):
    """Correlated layers with a gradient. Eighths survive every file format exactly."""
    rng = np.random.default_rng(seed)
    gradient = np.linspace(0, 12, shape[1]) + np.linspace(0, 5, shape[0])[:, None]
    noise = rng.normal(size=(predictors, *shape)) * 2
    return (np.round(8 * (gradient * rng.uniform(0.3, 1, (predictors, 1, 1)) + noise)) / 8).astype(
        np.float32
    )


def centres(cells, transform=SMALL_GRID):
    """x and y of (row, column) cells."""
    west, width, _, north, _, height = transform
    return [
        (round(west + (c + 0.5) * width, 6), round(north + (r + 0.5) * height, 6))
        for r, c in np.asarray(cells).tolist()
    ]


def at_records(values, species):
    """The (..., rows, columns) values at the records of one of `two_species`."""
    x, y = np.transpose([xy for name, *xy in two_species() if name == species])
    return values[..., ((50 - y) * 10).astype(int), ((x - 10) * 10).astype(int)]


def two_species(seed=0):
    """Records on the small grid, each in a cell of its own: 16 in the east and 12 anywhere."""
    rng = np.random.default_rng(seed)
    east = np.transpose(np.divmod(rng.choice(300, 16, False), 10)) + np.array([0, 30])
    anywhere = np.transpose(np.divmod(rng.choice(1200, 12, False), 40))
    return [("Aus bus", *xy) for xy in centres(east)] + [
        ("Cus bus", *xy) for xy in centres(anywhere)
    ]
