"""Projecting saved models: beside maxent.jar's maps and its speed, and at the largest sizes."""

from __future__ import annotations

import csv
import tempfile
from functools import partial
from pathlib import Path

import data
import numpy as np
import peers
from harness import QgisProcess
from osgeo import gdal
from ratios import one_core, run, seconds
from workloads import in_process, write_layers, write_records

SIX = (1, 4, 7, 12, 15, 17)
APPALACHIA = [data.DATA / f"appalachia/climate/bio_{number}.tif" for number in SIX]
BORNEO = [path for path in data.BORNEO if path.stem in {f"bio{n}_borneo" for n in SIX}]
BELT = data.DATA.parent / "reference/jar_project/belt.tif"
JAR_SPECIES, WARM_UP = 12, 3


def jar(program: str, *words: object) -> None:
    """Run one of the jar's programs."""
    java = ("java", "-Djava.awt.headless=true", "-cp", peers.jar_path())
    peers.in_r_environment(*java, f"density.{program}", *words)


def as_ascii(folder: Path, layers: list[Path], names: list[str] | None = None) -> Path:
    """The layers as the jar reads them."""
    folder.mkdir()
    for layer, name in zip(layers, names or [layer.stem for layer in layers]):
        source = gdal.Open(str(layer))
        band = source.GetRasterBand(1)
        copy = gdal.Translate("", source, format="MEM", outputType=gdal.GDT_Float32, noData=-9999)
        copy.WriteArray(np.where(band.GetMaskBand().ReadAsArray(), band.ReadAsArray(), -9999))
        gdal.Translate(str(folder / f"{name}.asc"), copy, creationOptions=["SIGNIFICANT_DIGITS=9"])
    return folder


def jar_run(
    folder: Path, layers: list[Path], species: dict[str, data.Cells], onto: Path, *options: str
) -> Path:
    """The output folder of the jar's models, with their maps of the layers in `onto`."""
    cells = data.area(*layers).cells
    background = data.draw(np.random.default_rng(0), cells, min(len(cells), 10_000))
    folder.mkdir()
    for name, sets in (("background", {"background": background}), ("samples", species)):
        with (folder.parent / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["species", "x", "y", *(layer.stem for layer in layers)])
            for label, chosen in sets.items():
                writer.writerows([label, *row] for row in np.c_[chosen.places, chosen.values])
    jar(
        *("MaxEnt", "-z", "-a", "-r", "plots=false", "pictures=false", "warnings=false"),
        *("writeclampgrid=false", "writemess=false", *options),
        f"environmentallayers={folder.parent}/background.csv",
        f"samplesfile={folder.parent}/samples.csv",
        f"projectionlayers={onto}",
        f"outputdirectory={folder}",
    )
    return folder


def _read(path: Path) -> np.ndarray:
    dataset = gdal.Open(str(path))
    values = (
        dataset.ReadAsArray().astype(float).reshape(-1, dataset.RasterYSize, dataset.RasterXSize)
    )
    return np.where(values == dataset.GetRasterBand(1).GetNoDataValue(), np.nan, values)


def _difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    if not np.array_equal(np.isnan(ours), np.isnan(theirs)):
        raise RuntimeError("The maps cover different cells.")
    return float(np.nanmax(abs(ours - theirs)))


def jar_projections() -> None:
    """The jar's models projected by us, and ours by the jar, onto Borneo's future."""
    layers, rows = [*BORNEO, BELT], []
    future = [data.DATA / "borneo/future" / layer.name for layer in BORNEO] + [BELT]
    recorded = data.area(*layers).recorded(data.MACARANGA)
    species = {name: recorded[name] for name in sorted(recorded)[:6]}
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        onto = as_ascii(home / "later", future)
        for label, form, options in (
            ("its defaults", "cloglog", []),
            ("all classes", "cloglog", ["autofeature=false", "threshold=true"]),
            ("hinges", "logistic", ["linear=false", "quadratic=false", "product=false"]),
            ("3 replicates", "cloglog", ["replicates=3"]),
        ):
            options += [f"outputformat={form}", "togglelayertype=belt"]
            folder = jar_run(home / label.replace(" ", ""), layers, species, onto, *options)
            maps, table = home / "maps", home / "ranges.csv"
            given = {"PREDICTORS": future, "OUTPUT_FORMAT": form, "MAPS": maps, "OUTPUT": table}
            run("projectmodels", SAVED_MODELS=folder, RICHNESS=home / "richness.tif", **given)
            names = [row["species"] for row in csv.DictReader(table.read_text().splitlines())]
            ending = "_avg" if "replicates=3" in options else ""
            theirs = np.vstack([_read(folder / f"{name}_later{ending}.asc") for name in names])
            ours = _read(maps / "baseline_suitability.tif")
            rows.append([f"the jar, {label}", len(names), _difference(ours, theirs)])
        for features in ("auto", "h", "lqhpt"):
            exported, given = home / features, {"PREDICTORS": BORNEO, "CATEGORICAL": [BELT]}
            given |= {"OCCURRENCES": data.MACARANGA, "SPECIES": ";".join(species)}
            given |= {"PROJECTION": future, "FEATURES": features, "OUTPUT": home / "ours.tif"}
            run("maxentmap", **given, LAMBDAS=exported)
            maps = [file.with_suffix(".asc") for file in sorted(exported.glob("*.lambdas"))]
            for file in maps:
                jar("Project", file.with_suffix(".lambdas"), onto, file, "outputformat=cloglog")
            difference = _difference(_read(home / "ours.tif"), np.vstack([*map(_read, maps)]))
            rows.append([f"NicheCheck, {features}", len(maps), difference])
    data.print_table("Maps of one model", ["fitted by", "species", "largest difference"], rows)


def _appalachian_species(count: int) -> dict[str, data.Cells]:
    """Random halves of the cells of the three real species that have enough."""
    rng = np.random.default_rng(0)
    recorded = data.area(*APPALACHIA).recorded(data.DIAPENSIACEAE)
    real = [cells for cells in recorded.values() if len(cells) >= 10]
    halves = (real[number % len(real)] for number in range(count))
    return {f"set{i:03}": data.draw(rng, cells, len(cells) // 2) for i, cells in enumerate(halves)}


def scenario_speed() -> None:
    """Whole runs on Appalachia's 679,843 cells, beside the time that the jar takes over a map."""
    species, rows = _appalachian_species(99), []
    with tempfile.TemporaryDirectory() as name, one_core():
        home = Path(name)
        first = dict(list(species.items())[:JAR_SPECIES])
        folder = jar_run(home / "jar", APPALACHIA, first, as_ascii(home / "now", APPALACHIA))
        written = [
            [(folder / f"{name}{ending}").stat().st_mtime for ending in (".lambdas", "_now.asc")]
            for name in first
        ]
        theirs = float(np.mean(np.diff(written)[WARM_UP:]))

        records = [f"{name},{x},{y}" for name, cells in species.items() for x, y in cells.places]
        (home / "records.csv").write_text("\n".join(["species,longitude,latitude", *records]))
        saved, layers = home / "models.json", {"PREDICTORS": APPALACHIA, "THREADS": 1}
        run("maxentmap", **layers, OCCURRENCES=home / "records.csv", SAVED_MODELS=saved)
        whole = partial(run, "projectmodels", **layers, SAVED_MODELS=saved, SCENARIOS=APPALACHIA)
        for count in (3, 21, 99):
            rows.append([count, theirs])
            given = {"SPECIES": ";".join(list(species)[:count]), "RICHNESS": home / "richness.tif"}
            for maps in ({}, {"MAPS": home / "maps"}):
                ours = seconds(whole, **given, **maps, repeats=3) / count / 2
                rows[-1] += [ours, round(theirs / ours)]
    header = ["species", "the jar", "table and richness", "ratio", "with MAPS", "ratio"]
    data.print_table("A baseline and a scenario, in seconds per species and map", header, rows)


def scenario_memory() -> None:
    """Many species and scenarios, and many cells, with every raster output."""
    qgis, rows = QgisProcess(), []
    for species, side, count in ((1000, 1000, 8), (20, 7072, 1)):
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            layers, saved = write_layers(home / "now", 6, side), home / "models.json"
            records = write_records(home / "records.csv", [30] * species, side)
            # Only the models are wanted, so their own map is a small one.
            small = {"PROJECTION": write_layers(home / "small", 6, 100), "SAVED_MODELS": saved}
            run("maxentmap", PREDICTORS=layers, OCCURRENCES=records, **small)
            scenarios = [
                _shifted(layer, home / f"future{number}" / layer.name, 0.3 * number)
                for number in range(1, count + 1)
                for layer in layers
            ]
            given = {"SAVED_MODELS": saved, "PREDICTORS": layers, "SCENARIOS": scenarios}
            given |= {"SPECIES": "all", "OUTPUT": home / "ranges.csv", "REPORT": home / "a.html"}
            given |= {name: home / f"{name}.tif" for name in ("RICHNESS", "ENDEMISM")}
            # All the maps of a thousand species would take 30 GB.
            maps = {"MAPS": home / "maps", "AGREEMENT": home / "agreement.tif"}
            maps["SCENARIOS"] = scenarios[: len(layers)]
            for scenario_count, more in ((count, {}), (1, maps)):
                size = [species, f"{side**2:,}", scenario_count, "yes" if more else "no"]
                rows.append([*size, *in_process(qgis, "projectmodels", given | more)])
    header = ["species", "cells", "scenarios", "MAPS and AGREEMENT", "seconds", "peak MB"]
    data.print_table("Large projections through qgis_process", header, rows)


def _shifted(layer: Path, path: Path, step: float) -> Path:
    path.parent.mkdir(exist_ok=True)
    copy = gdal.GetDriverByName("GTiff").CreateCopy(str(path), gdal.Open(str(layer)))
    copy.WriteArray(copy.ReadAsArray() + step)
    copy.FlushCache()
    return path
