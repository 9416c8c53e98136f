"""Whole runs, with reading, figures and writing: their time and their peak memory."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path

import data
import numpy as np
from harness import QgisProcess, as_arguments
from osgeo import gdal, ogr, osr
from ratios import run, seconds
from scipy.ndimage import gaussian_filter, zoom

STEP = 1 / 120
RASTERS = {"maxentmap", "purvmap", "messmap", "exdetmap", "nearbycells"}


def write_layers(folder: Path, count: int, side: int, seed: int = 0) -> list[Path]:
    """Smooth, correlated layers of side x side cells, with some noise."""
    rng, paths = np.random.default_rng(seed), []
    factors = gaussian_filter(rng.normal(size=(6, 100, 100)), (0, 6, 6)) * 100
    crs = osr.SpatialReference(osr.SRS_WKT_WGS84_LAT_LONG).ExportToWkt()
    folder.mkdir()
    for number in range(count):
        field = zoom(
            np.einsum("f,frc->rc", rng.normal(size=6), factors).astype(np.float32),
            side / 100,
            order=1,
        )
        field += rng.standard_normal(field.shape, np.float32)
        paths.append(folder / f"v{number + 1}.tif")
        dataset = gdal.GetDriverByName("GTiff").Create(
            str(paths[-1]), side, side, 1, gdal.GDT_Float32
        )
        dataset.SetGeoTransform((0, STEP, 0, 40, 0, -STEP))
        dataset.SetProjection(crs)
        dataset.WriteArray(field)
        dataset.FlushCache()
    return paths


def write_records(path: Path, counts: list[int], side: int) -> Path:
    """A species for each count, clustered around a point of its own."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("species,longitude,latitude\n")
        for number, count in enumerate(counts):
            points = (rng.random(2) + rng.normal(0, 0.2, (count, 2))) % 1 * side * STEP
            file.writelines(f"Genus species{number},{x:.6f},{40 - y:.6f}\n" for x, y in points)
    return path


def write_roads(path: Path, count: int, side: int) -> Path:
    """Winding roads of about 10 km in Web Mercator, in a quarter of the grid."""
    rng, crs = np.random.default_rng(0), osr.SpatialReference()
    crs.ImportFromEPSG(3857)
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    layer = dataset.CreateLayer("roads", crs, ogr.wkbLineString)
    starts = np.array([0, 4.8e6]) + rng.random((count, 1, 2)) * side * STEP * 55e3 * [1, -1]
    layer.StartTransaction()
    for vertices in starts + rng.normal(0, 1000, (count, 10, 2)).cumsum(axis=1):
        feature, line = ogr.Feature(layer.GetLayerDefn()), ogr.Geometry(ogr.wkbLineString)
        for x, y in vertices.tolist():
            line.AddPoint_2D(x, y)
        feature.SetGeometry(line)
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return path


def in_process(
    qgis: QgisProcess, algorithm: str, parameters: dict[str, object]
) -> tuple[float, int]:
    """The seconds and the peak megabytes of a run through qgis_process."""
    command = [qgis.program, "run", f"nichecheck:{algorithm}", "--", *as_arguments(parameters)]
    started = time.perf_counter()
    # GNU time, because a child that we fork ourselves would start out with our own peak.
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command],
        env=qgis.environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - started, int(done.stderr.split()[-1]) // 1024


def with_outputs(folder: Path, algorithm: str, given: dict[str, object]) -> dict[str, object]:
    if algorithm == "exampledata":
        return {"OUTPUT": folder / "example"}
    outputs = {"OUTPUT": folder / ("out.tif" if algorithm in RASTERS else "out.csv")}
    return outputs | ({} if algorithm == "nearbycells" else {"REPORT": folder / "out.html"}) | given


def algorithms() -> None:
    """Each algorithm on small and large inputs, with its report and 999 replicates."""
    qgis, rows = QgisProcess(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wide = write_layers(folder / "wide", 40, 1000)
        few, some, many = (
            write_records(folder / f"{count}.csv", [count], 1000) for count in (5, 50, 2000)
        )
        run("exampledata", OUTPUT=folder / "example")
        island = {"PREDICTORS": sorted(folder.glob("example/current/*.tif"))}
        borneo = {
            "PREDICTORS": data.BORNEO,
            "OCCURRENCES": data.MACARANGA,
            "COLLECTIONS": data.MACARANGA,
        }
        one = borneo | {"SPECIES": "Macaranga auriculata", "NULLS": "effort"}
        appalachia = {"PREDICTORS": data.APPALACHIA, "OCCURRENCES": data.DIAPENSIACEAE}
        future = {"PREDICTORS": data.BORNEO, "PROJECTION": data.BORNEO_FUTURE}
        roads = {"LAYERS": [folder / "example/roads.gpkg"]}
        cases = [
            ("exampledata", "", {}),
            ("nullmodeltest", "Borneo, 15 species, 3 nulls", borneo),
            ("nullmodeltest", "Borneo, 29 cells, 1 null", one),
            ("nullmodeltest", "the same, spatial", one | {"NULLS": "spatial"}),
            ("nullmodeltest", "the same, withheld", one | {"STATISTIC": "withheld"}),
            ("nullmodeltest", "the same, `lqhp`", one | {"FEATURES": "lqhp"}),
            ("nullmodeltest", "the same, `lqhpt`", one | {"FEATURES": "lqhpt"}),
            (
                "nullmodeltest",
                "3 predictors, 1M cells, set of 5",
                {"PREDICTORS": wide[:3], "OCCURRENCES": few},
            ),
            (
                "nullmodeltest",
                "40 predictors, 1M cells, set of 50",
                {"PREDICTORS": wide, "OCCURRENCES": some},
            ),
            (
                "nullmodeltest",
                "the same, background 1,000",
                {"PREDICTORS": wide, "OCCURRENCES": some, "BACKGROUND": 1000},
            ),
            (
                "nullmodeltest",
                "the same, background 50,000",
                {"PREDICTORS": wide, "OCCURRENCES": some, "BACKGROUND": 50_000},
            ),
            (
                "nullmodeltest",
                "40 predictors, 1M cells, set of 2,000",
                {"PREDICTORS": wide, "OCCURRENCES": many},
            ),
            (
                "collectionbiastest",
                "Borneo",
                {"PREDICTORS": data.BORNEO, "COLLECTIONS": data.MACARANGA},
            ),
            (
                "collectionbiastest",
                "Appalachia",
                {"PREDICTORS": data.APPALACHIA, "COLLECTIONS": data.DIAPENSIACEAE},
            ),
            ("nullauccurve", "example island, 35 sizes", island),
            ("maxentmap", "Borneo, 15 species, future", future | {"OCCURRENCES": data.MACARANGA}),
            (
                "maxentmap",
                "Appalachia, 100 runs",
                appalachia
                | {
                    "SPECIES": "Galax urceolata",
                    "RUNS": 100,
                    "TEST_PERCENT": 30,
                    "SD": folder / "sd.tif",
                },
            ),
            *((own, "Borneo, 20 predictors", future) for own in ("purvmap", "messmap", "exdetmap")),
            *(
                (own, "40 predictors, 1M cells", {"PREDICTORS": wide})
                for own in ("purvmap", "messmap", "exdetmap")
            ),
            ("nearbycells", "example island", island | roads),
            (
                "nearbycells",
                "Appalachia, 2,007 points",
                {"PREDICTORS": data.APPALACHIA, "LAYERS": [_as_layer(folder)]},
            ),
        ]
        for algorithm, inputs, given in cases:
            given = with_outputs(folder, algorithm, given)
            rows.append(
                [
                    f"`{algorithm}`",
                    inputs,
                    seconds(run, algorithm, **given),
                    *in_process(qgis, algorithm, given),
                ]
            )
    header = ["algorithm", "input", "processing.run, s", "qgis_process, s", "peak MB"]
    data.print_table(f"Whole runs on {os.cpu_count()} cores", header, rows)


def extremes() -> None:
    """Ten times the usual sizes. It needs 5 GB of disk."""
    qgis, rows = QgisProcess(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wide, large, half = (
            write_layers(folder / "wide", 100, 400),
            write_layers(folder / "large", 19, 7072),
            write_layers(folder / "half", 19, 2236),
        )
        small, vast = (
            write_layers(folder / "small", 19, 200),
            write_layers(folder / "vast", 2, 10_000),
        )
        one = write_records(folder / "one.csv", [30], 400)
        counts = np.random.default_rng(0).geometric(1 / 20, 1000).tolist()
        millions = write_records(folder / "millions.csv", [2000] * 1000, 400)
        cases = [
            (
                "nullmodeltest",
                "2M collection records",
                {"PREDICTORS": wide[:19], "OCCURRENCES": one, "COLLECTIONS": millions},
            ),
            (
                "nullmodeltest",
                "1,000 species of 1 to 150 cells",
                {
                    "PREDICTORS": wide[:19],
                    "OCCURRENCES": write_records(folder / "many.csv", counts, 400),
                },
            ),
            (
                "maxentmap",
                "the same, 160,000 cells",
                {"PREDICTORS": wide[:19], "OCCURRENCES": folder / "many.csv"},
            ),
            ("nullmodeltest", "100 predictors", {"PREDICTORS": wide, "OCCURRENCES": one}),
            ("purvmap", "100 predictors, 160,000 cells", {"PREDICTORS": wide}),
            (
                "nullmodeltest",
                "a study area of 100M cells",
                {"PREDICTORS": vast, "OCCURRENCES": one},
            ),
            (
                "purvmap",
                "19 layers, projection of 5M cells",
                {"PREDICTORS": small, "PROJECTION": half},
            ),
            (
                "purvmap",
                "19 layers, projection of 50M cells",
                {"PREDICTORS": small, "PROJECTION": large},
            ),
            (
                "purvmap",
                "19 layers, training area of 50M cells",
                {"PREDICTORS": large, "PROJECTION": small},
            ),
            (
                "nearbycells",
                "300,000 roads, 5M cells",
                {
                    "PREDICTORS": half[:1],
                    "LAYERS": [write_roads(folder / "roads.gpkg", 300_000, 2236)],
                },
            ),
        ]
        for algorithm, inputs, given in cases:
            rows.append(
                [
                    f"`{algorithm}`",
                    inputs,
                    *in_process(qgis, algorithm, with_outputs(folder, algorithm, given)),
                ]
            )
    data.print_table(
        f"Extremes on {os.cpu_count()} cores",
        ["algorithm", "input", "qgis_process, s", "peak MB"],
        rows,
    )


def _as_layer(folder: Path) -> Path:
    source = gdal.OpenEx(
        str(data.DIAPENSIACEAE),
        open_options=["X_POSSIBLE_NAMES=longitude", "Y_POSSIBLE_NAMES=latitude"],
    )
    gdal.VectorTranslate(str(folder / "points.gpkg"), source)
    return folder / "points.gpkg"
