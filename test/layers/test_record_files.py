"""Archives, workbooks, quotes, and the filters of a run on a worker thread."""

import csv
import gzip
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QEventLoop
from record_support import PRESENCES, RECORDS, points, refused
from support import Log, climate, plain, rows, write_layers, write_records, write_text

GBIF = "species\tlocality\tdecimalLongitude\tdecimalLatitude\n" + "".join(
    f"{name}\t{place}\t{x}\t{y}\n"
    for (name, x, y), place in zip(RECORDS, ['"Big rock', "here", 'at 5"', '"Old" mill'] * 7)
)
BARE_SITES = "site,lon,lat\n1,11,48\n"


def archive(files):
    with zipfile.ZipFile("download.zip", "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return Path("download.zip").absolute()


def workbook(name, sheets):
    for index, (sheet, text) in enumerate(sheets.items()):
        source = gdal.OpenEx(
            str(write_text("sheet.csv", text)), open_options=["AUTODETECT_TYPE=YES"]
        )
        gdal.VectorTranslate(name, source, layerName=sheet, accessMode="update" if index else None)
    return Path(name).absolute()


def text(records):
    return write_records("text.csv", records).read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"0012.csv": GBIF},
        {"README.txt": "species,lon,lat\n", "a/b.csv": GBIF, "__MACOSX/a/._b.csv": "\0\5"},
        {"verbatim.txt": GBIF[:150], "multimedia.txt": "id\ttype\n", "occurrence.txt": GBIF},
        {"a.csv": "photo,url\n1,none\n", "b.txt": GBIF.encode("utf-16")},
    ],
    ids=lambda files: next(iter(files)),
)
def test_archives(files):
    assert points(archive(files)) == PRESENCES


def test_a_gzipped_file():
    Path("a.tsv.gz").write_bytes(gzip.compress(GBIF.encode()))
    assert points(Path("a.tsv.gz")) == PRESENCES


@pytest.mark.parametrize("inside", ["", "/0012.csv"])
def test_a_zip_that_is_loaded_as_a_layer(inside):
    path = archive({"0012.csv": GBIF})
    assert points(QgsVectorLayer(f"/vsizip/{path}{inside}")) == PRESENCES


def test_a_zipped_shapefile_keeps_its_crs():
    options = ["X_POSSIBLE_NAMES=longitude", "Y_POSSIBLE_NAMES=latitude", "KEEP_GEOM_COLUMNS=NO"]
    source = gdal.OpenEx(str(write_records("a.csv", RECORDS)), open_options=options)
    gdal.VectorTranslate("b.shp", source, srcSRS="EPSG:4326", dstSRS="EPSG:32632")
    files = {f"folder/{file.name}": file.read_bytes() for file in Path().glob("b.*")}
    assert points(archive({"notes.txt": "Hello", "__MACOSX/._b.shp": "", **files})) == PRESENCES


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": GBIF, "b.csv": BARE_SITES}, "'download.zip/a.csv', 'download.zip/b.csv'"),
        ({"event.txt": BARE_SITES, "occurrence.txt": "site,species\n1,a\n"}, "no header row"),
        ({"sites.csv": BARE_SITES, "finds.csv": "site,species\n1,a\n"}, "has the species"),
        ({"photo.jpg": ""}, "holds no table"),
    ],
    ids=["two", "events", "sites", "none"],
)
def test_unclear_archives(files, cause):
    assert cause in refused(archive(files))


def test_a_cut_off_archive():
    path = archive({"a.csv": GBIF})
    path.write_bytes(path.read_bytes()[:-40])
    assert "cannot be unpacked" in refused(path)


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods", "a.gpkg"])
def test_sheets_with_different_records_are_named(name):
    path = workbook(name, {"Aus": text(RECORDS[:16]), "Cus": text(RECORDS[16:])})
    assert f"'{name}|layername=Aus', '{name}|layername=Cus'" in refused(path)
    assert points(f"{path}|layername=Cus") == PRESENCES[16:]


def test_notes_and_copies_in_a_workbook_are_passed_over():
    sheets = {"Notes": "by,on\nme,1\n", "Data": text(RECORDS), "Sorted": text(sorted(RECORDS))}
    assert points(workbook("a.xlsx", sheets)) == PRESENCES


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("position", [0, 1, 3])
def test_any_valid_description_is_read(separator, position):
    rng = np.random.default_rng(position)
    pieces = ["oak", ", ", ",", "; ", "\n", "\r\n", '"', " "]
    with open("a.csv", "w", newline="") as file:
        for index, row in enumerate([("species", "lon", "lat"), *RECORDS]):
            description = "a".join(rng.choice(pieces, rng.choice([6, 200]))) if index else "notes"
            cells = [*row[:position], description, *row[position:]]
            csv.writer(file, delimiter=separator).writerow(cells)
    assert points(Path("a.csv")) == PRESENCES


@pytest.mark.parametrize("options", [None, "type=csv&delimiter=%20", "type=whitespace"])
def test_spaces_between_the_columns(options):
    lines = [f"{name.replace(' ', '_')} {x} {y}" for name, x, y in RECORDS]
    path = write_text("a.txt", "\n".join(["species lon lat", *lines]))
    layer = QgsVectorLayer(f"{path.as_uri()}?{options}&xField=lon&yField=lat", "a", "delimitedtext")
    assert [row[1:] for row in points(layer if options else path)] == [row[1:] for row in PRESENCES]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_the_row_names_of_r_have_no_header(separator):
    lines = [['"species"', '"lon"', '"lat"']]
    lines += [[f'"{n}"', f'"{name}"', str(x), str(y)] for n, (name, x, y) in enumerate(RECORDS, 1)]
    assert points(write_text("a.txt", "\n".join(map(separator.join, lines)))) == PRESENCES


def test_a_stray_quote_between_bars_loses_no_row():
    lines = [f'"old mill|{name}|{x}|{y}' for name, x, y in RECORDS]
    assert points(write_text("a.psv", "\n".join(["place|species|lon|lat", *lines]))) == PRESENCES


def on_a_worker(source):
    """The records of a run as the dialog starts it, or its log if it fails."""
    log, context, loop = Log(), QgsProcessingContext(), QEventLoop()
    log.reportError = lambda text, _=False: log.lines.append(text)
    context.setProject(QgsProject.instance())
    given = {
        "PREDICTORS": plain(write_layers("now", climate())),
        "OCCURRENCES": source,
        "MIN_CELLS": 999,
        "OUTPUT": "TEMPORARY_OUTPUT",
        "POINTS": plain(Path("points.csv")),
    }
    algorithm = QgsApplication.processingRegistry().algorithmById("nichecheck:nullmodeltest")
    task = QgsProcessingAlgRunnerTask(algorithm, given, context, log)
    task.executed.connect(loop.quit)
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    if not Path("points.csv").exists():
        return str(log)
    return [(row["species"], float(row["x"]), float(row["y"])) for row in rows("points.csv")]


@pytest.fixture(params=["text", "zip", "workbook", "project"])
def source(request):
    if request.param == "project":
        layer = QgsVectorLayer(str(write_records("a.csv", RECORDS)))
        yield QgsProject.instance().addMapLayer(layer).id()
        QgsProject.instance().clear()
    elif request.param == "workbook":
        yield str(workbook("a.xlsx", {"Data": text(RECORDS), "Notes": "by,on\nme,1\n"}))
    else:
        yield str(archive({"a.csv": GBIF}) if request.param == "zip" else write_text("a.csv", GBIF))


def test_the_feature_limit_holds_on_a_worker(source):
    assert on_a_worker(QgsProcessingFeatureSourceDefinition(source, False, 5)) == RECORDS[:5]


def test_the_feature_filter_holds_on_a_worker(source):
    definition = QgsProcessingFeatureSourceDefinition(source, False, 7)
    if not hasattr(definition, "filterExpression"):
        pytest.skip("This QGIS has no feature filters")
    definition.filterExpression = "species = 'Cus bus'"
    assert on_a_worker(definition) == RECORDS[16:23]


def test_a_selection_in_a_layer_that_lost_rows_is_refused():
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(write_text("a.csv", GBIF))))
    layer.selectAll()
    log = on_a_worker(QgsProcessingFeatureSourceDefinition(layer.id(), True))
    QgsProject.instance().clear()
    assert "of the 28 rows" in log
