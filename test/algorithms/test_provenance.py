"""Every report and raster says what made it, and its command gives the same results."""

import datetime
import html
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from nichecheck.reports.methods import software
from osgeo import gdal
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from support import climate, read, rows, run, two_species, write_box, write_layers, write_records


def section(report):
    return html.unescape(Path(report).read_text("utf-8").partition("What made this report")[2])


def command_in(report):
    return re.search("<pre>(.*)</pre>", section(report), re.DOTALL)[1]


def test_the_command_repeats_the_run(qgis_process):
    name = "Aus <b>'s $bus"
    records = [(name if species == "Aus bus" else species, *xy) for species, *xy in two_species()]
    run(
        "maxentmap",
        PREDICTORS=write_layers("my study/now", climate()),
        PROJECTION=write_layers("my study/2070", climate(1)),
        OCCURRENCES=write_records("my study/récords.csv", records),
        SPECIES=name,
        CRS="EPSG:4326",
        REGULARIZATION=0.35,
        BACKGROUND=500,
        SEED=7,
        WARP=True,
        OUTPUT="map.tif",
        SUMMARY="summary.csv",
        REPORT="report.html",
    )
    program, *words = shlex.split(command_in("report.html"))
    assert program == "qgis_process"
    assert "Run it in the folder 'my study'" in section("report.html")
    done = qgis_process.call(*words, cwd="my study")
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(read("my study/repeat_map.tif"), read("map.tif"))
    assert rows("my study/repeat_summary.csv") == rows("summary.csv")

    metadata = gdal.Open("map.tif").GetMetadata()
    assert metadata["NICHECHECK_COMMAND"] == command_in("report.html")
    assert metadata["TIFFTAG_SOFTWARE"] == software()
    assert metadata["NICHECHECK_DATE"] == datetime.date.today().isoformat()
    assert "now/a.tif, now/b.tif" in metadata["NICHECHECK_INPUTS"]
    assert "2070/a.tif" in metadata["NICHECHECK_INPUTS"]
    assert "Occurrences: récords.csv" in metadata["NICHECHECK_INPUTS"]
    assert "<b>" not in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("future", ["alice/future", "drive/future"])
def test_the_home_folder_is_never_named(monkeypatch, future):
    monkeypatch.setenv("HOME", str(Path("alice").absolute()))
    run(
        "messmap",
        PREDICTORS=write_layers("alice/now", climate()),
        PROJECTION=write_layers(future, climate(1)),
        OUTPUT=Path("alice/mess.tif"),
        REPORT=Path("alice/mess.html"),
    )
    assert "PREDICTORS=" in command_in("alice/mess.html")
    assert "alice" not in Path("alice/mess.html").read_text("utf-8")
    assert b"alice" not in Path("alice/mess.tif").read_bytes()


def test_what_a_command_cannot_express_is_said(island, example):
    points = QgsVectorLayer(f"{island}/occurrences.gpkg|layername=occurrences", "records")
    scratch = QgsVectorLayer(str(island / "collections.gpkg")).materialize(QgsFeatureRequest())
    scratch.setName("drawn")
    QgsProject.instance().addMapLayers([points, scratch])
    points.selectByExpression("species = 'Exemplum montanum'")
    run(
        "nullmodeltest",
        PREDICTORS=example["PREDICTORS"],
        OCCURRENCES=QgsProcessingFeatureSourceDefinition(points.id(), True),
        COLLECTIONS=scratch,
        NULLS=["area", "effort"],
        REPLICATES=19,
        REPORT="report.html",
    )
    QgsProject.instance().removeAllMapLayers()
    words = shlex.split(command_in("report.html"))
    assert "OCCURRENCES=occurrences.gpkg|layername=occurrences" in words
    assert {"COLLECTIONS=<drawn>", "NULLS=area,effort", "OUTPUT=repeat_output.gpkg"} <= set(words)
    assert "Only some features of OCCURRENCES" in section("report.html")
    assert "'drawn' was temporary or no file" in section("report.html")


def test_a_temporary_input_does_not_move_the_commands_folder(small):
    near = run(
        "nearbycells",
        PREDICTORS=small["PREDICTORS"],
        LAYERS=[write_box("a.geojson", 10, 47, 12, 50)],
    )
    run("maxentmap", **small, COLLECTION_RASTER=near["OUTPUT"], REPORT="report.html")
    words = set(shlex.split(command_in("report.html")))
    assert {"COLLECTION_RASTER=<OUTPUT.tif>", "PREDICTORS=now/a.tif"} <= words
