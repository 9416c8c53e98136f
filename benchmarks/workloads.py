"""Whole runs, with reading, figures and writing: their time and their peak memory."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import data
import numpy as np
from harness import QgisProcess, as_arguments
from osgeo import gdal, ogr, osr
from ratios import run, seconds
from scipy.ndimage import gaussian_filter, zoom

STEP = 1 / 120
NOVELTY = ("purvmap", "messmap", "exdetmap", "distancemap")
RASTERS = {"maxentmap", *NOVELTY, "masknovel", "nearbycells"}
WITHOUT_REPORT = {"masknovel", "nearbycells", "thinrecords"}
TESTS = ("collectionbiastest:BIAS.csv", "nullmodeltest:VERDICTS.csv")
CHAIN_OUTPUTS = {
    "validatespecies": (*TESTS, "maxentmap:SUITABILITY.tif"),
    "checkprojection": ("maxentmap:SUITABILITY.tif", "purvmap:PURV.tif", "masknovel:TRUSTED.tif"),
    "recordstorichness": (
        *TESTS,
        "nullmodeltest:SAVED_MODELS.json",
        "projectmodels:RANGES.csv",
        "projectmodels:RICHNESS.tif",
    ),
}
Case = tuple[str, str, dict[str, object]]
"""An algorithm, its input in words, and its parameters."""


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
    if algorithm in CHAIN_OUTPUTS:
        files = CHAIN_OUTPUTS[algorithm]
        return {file.partition(".")[0]: folder / file.partition(":")[2] for file in files} | given
    outputs = {"OUTPUT": folder / ("out.tif" if algorithm in RASTERS else "out.csv")}
    report = {} if algorithm in WITHOUT_REPORT else {"REPORT": folder / "out.html"}
    return outputs | report | given


def time_cases(title: str, cases_in: Callable[[Path], list[Case]], *, twice: bool) -> None:
    """Through qgis_process and, if `twice`, first through processing.run."""
    qgis = QgisProcess()
    header = ["algorithm", "input", *["processing.run, s"] * twice, "qgis_process, s", "peak MB"]
    data.print_table(f"{title} on {os.cpu_count()} cores", header, [])
    with tempfile.TemporaryDirectory() as name:
        for algorithm, inputs, given in cases_in(Path(name)):
            given = with_outputs(Path(name), algorithm, given)
            first = [seconds(run, algorithm, **given)] if twice else []
            data.print_row([f"`{algorithm}`", inputs, *first, *in_process(qgis, algorithm, given)])


def algorithms() -> None:
    """Each algorithm and chain on small and large inputs, with its report and 999 replicates."""
    time_cases("Whole runs", _usual_cases, twice=True)


def extremes() -> None:
    """Ten times the usual sizes. It needs 5 GB of disk."""
    time_cases("Extremes", _extreme_cases, twice=False)


def mammals() -> None:
    """Every Borneo mammal, tuned and tested with 999 replicates on six predictors."""
    given = {"PREDICTORS": data.BORNEO_SIX, "OCCURRENCES": data.MAMMALS, "TUNE": "auc"}
    correction = {"COLLECTIONS": data.MAMMALS, "BIAS_CORRECTION": "effort"}
    cases = [
        ("nullmodeltest", "corrected", given | correction),
        ("nullmodeltest", "uncorrected", given),
    ]
    time_cases("The mammals, tuned", lambda _: cases, twice=False)


def _usual_cases(folder: Path) -> list[Case]:
    wide = write_layers(folder / "wide", 40, 1000)
    few, some, many = (write_records(folder / f"{n}.csv", [n], 1000) for n in (5, 50, 5000))
    three, forty = {"PREDICTORS": wide[:3]}, {"PREDICTORS": wide}
    run("exampledata", OUTPUT=folder / "example")
    island = {"PREDICTORS": sorted(folder.glob("example/current/*.tif"))}
    macaranga = {"PREDICTORS": data.BORNEO, "OCCURRENCES": data.MACARANGA}
    borneo = macaranga | {"COLLECTIONS": data.MACARANGA}
    one = borneo | {"SPECIES": "Macaranga auriculata", "NULLS": "effort"}
    corrected = one | {"BIAS_CORRECTION": "effort"}
    two = borneo | {"SPECIES": "Macaranga auriculata;Macaranga lowii"}
    future = {"PREDICTORS": data.BORNEO, "PROJECTION": data.BORNEO_FUTURE}
    saved = {"SAVED_MODELS": folder / "models.json"}
    scenarios = {"PREDICTORS": data.BORNEO, "SCENARIOS": data.BORNEO_FUTURE}
    galax = {"PREDICTORS": data.APPALACHIA, "OCCURRENCES": data.DIAPENSIACEAE}
    galax |= {"SPECIES": "Galax urceolata", "RUNS": 100, "TEST_PERCENT": 30}
    classes = {"CLASSES": folder / "classes.tif"}
    mammals = {"OCCURRENCES": data.MAMMALS, "COLLECTIONS": data.MAMMALS}
    engines = ("elapid", "logistic", "randomforest", "boosting", "ensemble")
    return [
        ("exampledata", "", {}),
        ("thinrecords", "6,262 mammal records", {"OCCURRENCES": data.MAMMALS, "DISTANCE_KM": 10}),
        ("selectpredictors", "Borneo", {"PREDICTORS": data.BORNEO}),
        ("selectpredictors", "40 predictors, 1M cells", forty),
        ("nearbycells", "example island", island | {"LAYERS": [folder / "example/roads.gpkg"]}),
        (
            "collectionbiastest",
            "Borneo",
            {"PREDICTORS": data.BORNEO, "COLLECTIONS": data.MACARANGA},
        ),
        ("nullmodeltest", "Borneo, 15 species, corrected", borneo | {"BIAS_CORRECTION": "effort"}),
        ("nullmodeltest", "Borneo, 29 cells, 1 null", one),
        ("nullmodeltest", "the same, spatial", one | {"NULLS": "spatial"}),
        ("nullmodeltest", "the same, withheld", one | {"STATISTIC": "withheld"}),
        ("nullmodeltest", "the same, `lqhpt`", one | {"FEATURES": "lqhpt"}),
        ("nullmodeltest", "the same, 50 km buffer", one | {"BUFFER_KM": 50}),
        ("nullmodeltest", "the same, corrected, keep 4", corrected | {"KEEP_PREDICTORS": 4}),
        ("nullmodeltest", "the same, corrected, tuned", corrected | {"TUNE": "auc"}),
        ("nullmodeltest", "3 predictors, 1M cells, set of 5", three | {"OCCURRENCES": few}),
        ("nullmodeltest", "40 predictors, 1M cells, set of 50", forty | {"OCCURRENCES": some}),
        ("nullmodeltest", "3 predictors, 1M cells, set of 5,000", three | {"OCCURRENCES": many}),
        ("nullauccurve", "example island, 35 sizes", island),
        ("tunemodels", "Borneo, 15 species", borneo),
        ("tunemodels", "40 predictors, 1M cells, set of 5,000", forty | {"OCCURRENCES": many}),
        ("maxentmap", "Appalachia, 100 runs", galax),
        *(
            ("maxentmap", f"Borneo, 2 species, `{name}`", two | {"ENGINE": name})
            for name in engines
        ),
        ("maxentmap", "Borneo, 15 species, future", macaranga | future | saved),
        ("projectmodels", "those 15 models, 2 periods", scenarios | saved),
        *((name, "40 predictors, 1M cells", forty) for name in NOVELTY[:3]),
        *((name, "Borneo, 20 predictors", future) for name in NOVELTY[1:]),
        ("purvmap", "Borneo, 20 predictors", future | classes),
        ("masknovel", "Borneo", {"INPUT": data.BORNEO_FUTURE[0]} | classes),
        ("validatespecies", "Borneo, 15 species", borneo),
        ("checkprojection", "Borneo, 15 species", macaranga | future),
        ("recordstorichness", "Borneo, 94 mammals", scenarios | mammals),
    ]


def _extreme_cases(folder: Path) -> list[Case]:
    wide, small = write_layers(folder / "wide", 100, 400), write_layers(folder / "small", 19, 200)
    half, large = write_layers(folder / "half", 19, 2236), write_layers(folder / "large", 19, 7072)
    vast = write_layers(folder / "vast", 2, 10_000)
    one = {"OCCURRENCES": write_records(folder / "one.csv", [30], 400)}
    counts = np.random.default_rng(0).geometric(1 / 20, 2000).tolist()
    many = {"PREDICTORS": wide[:19], "OCCURRENCES": write_records(folder / "many.csv", counts, 400)}
    millions = {"COLLECTIONS": write_records(folder / "millions.csv", [2000] * 1000, 400)}
    roads = {"LAYERS": [write_roads(folder / "roads.gpkg", 300_000, 2236)]}
    return [
        ("nullmodeltest", "2M collection records", {"PREDICTORS": wide[:19]} | one | millions),
        ("nullmodeltest", "2,000 species of 1 to 150 cells, 99 sets", many | {"REPLICATES": 99}),
        ("maxentmap", "the same, 160,000 cells", many),
        ("nullmodeltest", "100 predictors", {"PREDICTORS": wide} | one),
        ("purvmap", "100 predictors, 160,000 cells", {"PREDICTORS": wide}),
        ("nullmodeltest", "a study area of 100M cells", {"PREDICTORS": vast} | one),
        ("purvmap", "19 layers, projection of 5M cells", {"PREDICTORS": small, "PROJECTION": half}),
        ("purvmap", "the same, 50M cells", {"PREDICTORS": small, "PROJECTION": large}),
        ("purvmap", "training area of 50M cells", {"PREDICTORS": large, "PROJECTION": small}),
        ("nearbycells", "300,000 roads, 5M cells", {"PREDICTORS": half[:1]} | roads),
    ]
