"""Cleaning and thinning records."""

import csv
import itertools
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsDistanceArea,
    QgsPointXY,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate
from support import by_species, climate, refusal, rows, run, write_layers, write_text


def table(header, lines, name="a.csv"):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *lines])
    return Path(name).absolute()


def thinned(path, **parameters):
    """The kept rows, and the removed ones."""
    outputs = {"OUTPUT": Path("kept.csv"), "REMOVED": Path("removed.csv")}
    results = run("thinrecords", OCCURRENCES=path, **outputs, **parameters)
    kept, removed = rows("kept.csv"), rows("removed.csv")
    assert (results["KEPT"], results["LEFT_OUT"]) == (len(kept), len(removed))
    return kept, removed


def reasons(header, tails, **parameters):
    """What becomes of records that are far apart and end in these cells."""
    lines = [("a", n, 10, *tail) for n, tail in enumerate(tails)]
    _, removed = thinned(table(f"species,lon,lat,{header}", lines), **parameters)
    found = {int(row["lon"]): row["reason"] for row in removed}
    return [found.get(n, "") for n in range(len(tails))]


def geodesic_km(first, second):
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(QgsCoordinateReferenceSystem("EPSG:4326"), QgsCoordinateTransformContext())
    ruler.setEllipsoid("WGS84")
    ends = [QgsPointXY(float(row["lon"]), float(row["lat"])) for row in (first, second)]
    return ruler.measureLine(*ends) / 1000


def scattered(west=10, south=48, seed=0):
    rng = np.random.default_rng(seed)
    places = (rng.random((80, 2)) * 0.4 + (west, south)).round(2)
    places[:, 0] = (places[:, 0] + 180) % 360 - 180
    return [("ab"[n % 2], x, y, f"note {n}") for n, (x, y) in enumerate(places.tolist() * 2)]


@pytest.mark.parametrize("corner", [(10, 48), (179.8, -17), (-60, 79)], ids=str)
def test_kept_records_are_apart_on_the_ground_and_no_other_would_fit(corner):
    kept, removed = thinned(table("species,lon,lat,note", scattered(*corner)), DISTANCE_KM=8)
    assert len(kept) + len(removed) == 160
    for first, second in itertools.combinations(kept, 2):
        assert first["species"] != second["species"] or geodesic_km(first, second) >= 8
    for row in removed:
        nearest = min(geodesic_km(row, own) for own in kept if own["species"] == row["species"])
        assert nearest < 8
        assert row["reason"] in ("duplicate", "too close")


def test_the_choice_depends_on_the_seed_and_not_on_the_order_or_the_other_species():
    def notes(lines, seed=1):
        kept, _ = thinned(table("species,lon,lat,note", lines), SEED=seed)
        return {row["note"] for row in kept if row["species"] == "b"}

    lines = scattered()
    shuffled = [lines[n] for n in np.random.default_rng(0).permutation(len(lines))]
    assert notes(lines) == notes(shuffled) == notes(lines[1::2]) != notes(lines, seed=2)


def test_of_records_at_one_place_the_most_certain_and_then_the_latest_stays():
    tails = [("", 2020), (100, 2019), (10, ""), (10, 1990), (10, 2001)]
    header = "species,lon,lat,coordinateUncertaintyInMeters,year"
    kept, removed = thinned(table(header, [("a", 1, 2, *tail) for tail in tails]), DISTANCE_KM=0)
    assert [row["year"] for row in kept] == ["2001"]
    assert {row["reason"] for row in removed} == {"duplicate"}


def test_gbifs_limits():
    header = "coordinateUncertaintyInMeters,eventDate,year,occurrenceStatus"
    expected = {
        (1000, "1970-01-01", 1970, "PRESENT"): ("", ""),
        ("1000.5", "", 2000, "PRESENT"): ("too uncertain",) * 2,
        (30, "1969-12-31T23:00", 1969, ""): ("too old",) * 2,
        (30, "1965/1975", "", ""): ("too old",) * 2,
        (30, "", 2000, "ABSENT"): ("absent",) * 2,
        ("", "", 2000, ""): ("", "uncertainty unknown"),
        (30, "", "NA", ""): ("", "year unknown"),
    }
    for drop in (False, True):
        found = reasons(header, expected, MAX_UNCERTAINTY_M=1000, FROM_YEAR=1970, DROP_UNKNOWN=drop)
        assert found == [own[drop] for own in expected.values()]


def test_inaturalists_obscured_records_are_uncertain():
    header = "observed_on,positional_accuracy,public_positional_accuracy,coordinates_obscured"
    tails = [
        ("2020-05-01", 5, 5, "false"),
        ("2020-05-01", 5, 28000, "true"),
        ("2020-05-01", 5, "", "true"),
        ("5/1/2009", 5, 5, "false"),
    ]
    found = reasons(header, tails, MAX_UNCERTAINTY_M=1000, FROM_YEAR=2010)
    assert found == ["", "too uncertain", "too uncertain", "too old"]


def test_chosen_columns_and_kilometres():
    given = {"UNCERTAINTY_FIELD": "radius (km)", "DATE_FIELD": "when"}
    tails = [(0.5, 2001), (2, 2001), ("900 m", "3 May 1899")]
    found = reasons("radius (km),when", tails, MAX_UNCERTAINTY_M=1000, FROM_YEAR=1900, **given)
    assert found == ["", "too uncertain", "too old"]


@pytest.mark.parametrize(
    "metres",
    [
        ("15,000", "1,000.0", "2.5"),
        ("15.000", "1.000,0", "2,5"),
        ("15 000", "1\N{NO-BREAK SPACE}000", "2"),
        ("15000", "15.000", "707.107"),
    ],
    ids=str,
)
def test_the_column_shows_which_mark_groups_thousands(metres):
    found = reasons("uncertainty", [(cell,) for cell in metres], MAX_UNCERTAINTY_M=1000)
    assert found == ["too uncertain", "", ""]


@pytest.mark.parametrize(
    ("text", "parameters", "cause"),
    [
        ("x,y\n1,2", {"FROM_YEAR": 1970}, "DATE_FIELD"),
        ("x,y\n1,2", {"MAX_UNCERTAINTY_M": 5}, "UNCERTAINTY_FIELD"),
        ("x,y,date\n1,2,3/4/99", {"FROM_YEAR": 1970}, "'3/4/99'"),
        ('x,y,uncertainty\n1,2,"1,000"', {"MAX_UNCERTAINTY_M": 5}, "'1,000'"),
        ("x;y;uncertainty\n1;2;15.000", {"MAX_UNCERTAINTY_M": 5}, "'15.000'"),
        ("x,y,year\n1,2,1950", {"FROM_YEAR": 1970}, "1 too old"),
        ("x,y\n500000,5300000", {}, "CRS"),
        ("x,y\n4,115", {}, "which column is x"),
    ],
    ids=str,
)
def test_what_cannot_be_judged_is_refused(text, parameters, cause):
    assert cause in refusal("thinrecords", OCCURRENCES=write_text("a.csv", text), **parameters)


def test_every_record_that_cannot_be_placed_is_accounted_for():
    lines = [("a", 1, 2), ("a", 5, 2), ("", 3, 2), ("a", "", 2), ("a", 4, 95)]
    _, removed = thinned(table("species,x,y", lines))
    assert [row["reason"] for row in removed] == [
        "no species",
        "no coordinates",
        "impossible coordinates",
    ]


@pytest.mark.parametrize("suffix", [".csv", ".gpkg", ".sqlite", ".geojson"])
def test_every_cell_is_kept_as_it_was(suffix):
    header = "fid,geom,species,lon,lat,id,depth,note,Note,reason"
    line = [
        "7",
        "g",
        "Aus bus L.",
        "-49.50",
        "-20.1",
        "004000000001",
        "-3",
        'São "x",\ny',
        "n",
        "r",
    ]
    path = table(header, [line, line])
    outputs = {"OUTPUT": Path(f"kept{suffix}"), "REMOVED": Path(f"removed{suffix}")}
    run("thinrecords", OCCURRENCES=path, **outputs)
    (kept,), (removed,) = map(rows, outputs.values())
    assert list(kept.values())[-10:] == line
    assert list(removed.values())[-11:] == [*line, "duplicate"]


def test_text_in_another_encoding_is_never_garbled():
    path = write_text("a.csv", "species,x,y,place\na,1,2,São Tomé", "windows-1252")
    assert "ENCODING" in refusal("thinrecords", OCCURRENCES=path)
    assert thinned(path, ENCODING="windows-1252")[0][0]["place"] == "São Tomé"


def test_a_projected_layer_keeps_its_types_and_its_crs():
    lines = [("a", 9, 48 + n / 20, 4_000_000_000 + n, f"200{n}-02-03") for n in range(4)]
    options = ["X_POSSIBLE_NAMES=x", "Y_POSSIBLE_NAMES=y", "KEEP_GEOM_COLUMNS=NO"]
    path = table("species,x,y,gbifID,eventDate", lines)
    source = gdal.OpenEx(str(path), open_options=[*options, "AUTODETECT_TYPE=YES"])
    gdal.VectorTranslate("a.gpkg", source, srcSRS="EPSG:4326", dstSRS="EPSG:32632")
    for output in (Path("kept.gpkg"), "memory:"):
        layer = run("thinrecords", OCCURRENCES=Path("a.gpkg"), FROM_YEAR=2001, OUTPUT=output)
        layer = layer["OUTPUT"] if output == "memory:" else QgsVectorLayer(layer["OUTPUT"])
        assert layer.crs().authid() == "EPSG:32632"
        assert next(layer.getFeatures()).geometry().asPoint().x() == pytest.approx(500_000)
        assert [(row["gbifID"], row["eventDate"]) for row in rows(layer)] == [
            (4_000_000_000 + n, QDate(2000 + n, 2, 3)) for n in (1, 3)
        ]
    first = thinned(Path("a.gpkg"), FROM_YEAR=2001)[0][0]
    assert (first["gbifID"], first["eventDate"]) == ("4000000001", "2001-02-03")
    assert float(first["decimalLatitude"]) == pytest.approx(48.05)


@pytest.mark.parametrize("name", ["kept.csv", "kept.gpkg", "kept.shp"])
def test_a_thinned_download_serves_as_occurrences(name):
    lines = [f'{n}\t"Big\tAus bus\t{48 + n // 2 / 5}\t{10.05 + n % 2 / 100}' for n in range(18)]
    header = "gbifID\tlocality\tspecies\tdecimalLatitude\tdecimalLongitude"
    with zipfile.ZipFile("download.zip", "w") as file:
        file.writestr("0012.csv", "\n".join([header, *lines]))
    run("thinrecords", OCCURRENCES=Path("download.zip"), OUTPUT=Path(name))
    given = {"PREDICTORS": write_layers("now", climate()), "OCCURRENCES": Path(name)}
    tested = by_species(run("nullmodeltest", **given, MIN_CELLS=999)["OUTPUT"])["Aus bus"]
    assert (tested["records"], tested["cells"]) == (9, 9)
