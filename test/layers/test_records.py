"""Records as users really have them must give what a clean file gives."""

from pathlib import Path

import numpy as np
import processing
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer
from support import (
    by_species,
    climate,
    refusal,
    rows,
    run,
    two_species,
    write_box,
    write_layers,
    write_records,
    write_shape,
    write_text,
)

RECORDS = two_species()


def outcome(records, predictors=None, **parameters):
    """Each species' cells and AUC, which any lost or shifted record would change."""
    predictors = predictors or write_layers("now", climate())
    summary = run(
        "maxentmap", PREDICTORS=predictors, OCCURRENCES=records, SUMMARY="memory:", **parameters
    )["SUMMARY"]
    return {row["species"]: (row["cells"], row["auc"]) for row in rows(summary)}


@pytest.fixture
def clean():
    return outcome(write_records("clean.csv", RECORDS))


def table(header, line, extra=()):
    body = [
        line.format(
            name=name,
            genus=name[:3],
            epithet=name[4:],
            x=x,
            y=y,
            cx=str(x).replace(".", ","),
            cy=str(y).replace(".", ","),
        )
        for name, x, y in RECORDS
    ]
    return "\n".join([header, *extra, *body]) + "\n"


GBIF = (
    "gbifID\tgenus\tspecies\tscientificName\tlocality\toccurrenceStatus\t"
    "decimalLatitude\tdecimalLongitude"
)
STRAY_QUOTES = table(
    GBIF,
    '1\t{genus}\t{name}\t{name} L.\t"Big rock, 5 km N\tPRESENT\t{y}\t{x}',
    ["2\tAus\tAus bus\tAus bus\t\tABSENT\t49.5\t10.5"],
)
FILES = {
    "gbif.csv": STRAY_QUOTES,
    "occurrence.txt": STRAY_QUOTES,
    "inaturalist.csv": table(
        "id,description,latitude,longitude,species_guess,scientific_name",
        '7,"two\nlines, ""quoted""",{y},{x},beetle,{name}',
    ),
    "stray.csv": table("species,place,lon,lat", '{name},"Big rock,{x},{y}\n{name},5" tall,{x},{y}'),
    "notes.tsv": table("species\tlon\tlat\tnotes", '{name}\t{x}\t{y}\t"three\n\nlines"'),
    "maxent.csv": table('"species","dd long","dd lat"', '"{name}",{x},{y}'),
    "german.csv": table("Species;LAT;LON", "{name};{cy};{cx}").replace("\n", "\r\n"),
    "epithets.tsv": table("Genus\tSpecies\tx\ty", "{genus}\t{epithet}\t{x}\t{y}"),
    "titled.csv": "\ufeffMy survey, 2020\n\n" + table("species,lon,lat", "{name},{x},{y}\n,,"),
    "gaps.csv": table(
        "species,lon,lat",
        "{name},{x},{y}",
        ["NA,10.5,49.5", ",10.5,49.5", "Aus bus,,49.5", "Aus bus,NA,NA"],
    ),
    "spellings.csv": table(
        "species,lon,lat", "{name},{x},{y}\n {genus}  {epithet} ,{x},{y}\n{genus}_BUS,{x},{y}"
    ),
    "hemispheres.csv": table("species,lon,lat", "{name},{x}° E,{y} N"),
}


@pytest.mark.parametrize("name", FILES)
def test_text_files(clean, name):
    assert outcome(write_text(name, FILES[name])) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_windows_encodings(clean, encoding):
    assert (
        outcome(
            write_text(
                "a.txt", table("species\tplace\tlon\tlat", "{name}\tSão Tomé\t{x}\t{y}"), encoding
            )
        )
        == clean
    )


def test_a_name_in_another_encoding_is_never_mangled():
    path = write_text("a.csv", table("species,lon,lat", "Isoëtes {genus},{x},{y}"), "windows-1252")
    assert "ENCODING" in refusal(
        "maxentmap", PREDICTORS=write_layers("now", climate()), OCCURRENCES=path
    )
    assert list(outcome(path, ENCODING="windows-1252")) == ["Isoëtes Aus", "Isoëtes Cus"]


@pytest.mark.parametrize(
    ("name", "driver", "crs"),
    [("a.xlsx", "XLSX", None), ("a.shp", "ESRI Shapefile", None), ("a.gpkg", "GPKG", "EPSG:32632")],
)
def test_other_formats(clean, name, driver, crs):
    source = gdal.OpenEx(
        "clean.csv", open_options=["X_POSSIBLE_NAMES=longitude", "Y_POSSIBLE_NAMES=latitude"]
    )
    gdal.VectorTranslate(name, source, format=driver, srcSRS=crs and "EPSG:4326", dstSRS=crs)
    assert outcome(Path(name)) == clean


def test_multipoints_without_a_species_column_are_one_species(clean):
    points = write_shape("a.geojson", "MultiPoint", [own[1:] for own in RECORDS[:16]])
    assert list(outcome(points).values()) == [clean["Aus bus"]]


def test_polygons_are_not_taken_for_records():
    message = refusal(
        "nullmodeltest",
        PREDICTORS=write_layers("now", climate()),
        OCCURRENCES=write_box("range.geojson", 10, 0, 12, 2),
    )
    assert "not points" in message


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
def test_a_loaded_gbif_layer_loses_no_row_to_stray_quotes(clean, provider):
    path = write_text("gbif.csv", STRAY_QUOTES)
    source = f"{path.as_uri()}?type=csv&delimiter=%5Ct&crs=EPSG:4326"
    source += "&xField=decimalLongitude&yField=decimalLatitude"
    assert (
        outcome(QgsVectorLayer(str(path) if provider == "ogr" else source, "gbif", provider))
        == clean
    )


def test_selected_features_only(clean):
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(Path("clean.csv").absolute())))
    layer.selectByExpression("species = 'Cus bus'")
    assert outcome(QgsProcessingFeatureSourceDefinition(layer.id(), True)) == {
        "Cus bus": clean["Cus bus"]
    }
    QgsProject.instance().clear()


def test_chosen_columns_and_crs_override_the_usual_names(clean):
    moved = processing.run(
        "native:createpointslayerfromtable",
        {
            "INPUT": "clean.csv",
            "XFIELD": "longitude",
            "YFIELD": "latitude",
            "TARGET_CRS": "EPSG:4326",
            "OUTPUT": "memory:",
        },
    )
    moved = processing.run(
        "native:reprojectlayer",
        {"INPUT": moved["OUTPUT"], "TARGET_CRS": "EPSG:3857", "OUTPUT": "memory:"},
    )["OUTPUT"]
    lines = [
        f"{own['species']},0,0,{own.geometry().asPoint().x()},{own.geometry().asPoint().y()}"
        for own in moved.getFeatures()
    ]
    path = write_text("a.csv", "\n".join(["who,lon,lat,e,n", *lines]))
    assert outcome(path, SPECIES_FIELD="who", X_FIELD="e", Y_FIELD="n", CRS="EPSG:3857") == clean


@pytest.mark.parametrize(
    ("west", "turn"),
    [(178, lambda x: (x + 180) % 360 - 180), (-60, lambda x: x + 360), (300, lambda x: x - 360)],
)
def test_longitudes_wrap(clean, west, turn):
    layers = write_layers("moved", climate(), (west, 0.1, 0, 50, 0, -0.1))
    records = write_records("a.csv", [(name, turn(x - 10 + west), y) for name, x, y in RECORDS])
    assert outcome(records, layers) == clean


def test_a_study_area_across_the_antimeridian():
    layers = write_layers("pacific", climate(), (178, 0.1, 0, 50, 0, -0.1))
    halves = [
        [[[w, 47], [e, 47], [e, 50], [w, 50], [w, 47]]] for w, e in ((179, 180), (-180, -179.5))
    ]
    assert (
        "has 450 cells"
        in run(
            "messmap",
            PREDICTORS=layers,
            TRAINING_AREA=write_shape("a.geojson", "MultiPolygon", halves),
        )["log"]
    )


def test_degrees_over_a_projected_raster():
    layers = write_layers("utm", climate(), (500_000, 1000, 0, 5_000_000, 0, -1000), 32632)
    results = run(
        "nullmodeltest",
        PREDICTORS=layers,
        OCCURRENCES=write_records("a.csv", [("a", 9, 45)]),
        POINTS="memory:",
    )
    (point,) = rows(results["POINTS"])
    assert (point["fate"], point["x"], point["y"]) == (
        "used",
        pytest.approx(500_000),
        pytest.approx(4_982_950.4),
    )


def test_every_record_is_accounted_for():
    values = climate()
    values[1, 2, 2] = np.nan
    fates = {
        "a,10.1,49.9,": "used",
        "a,10.15,49.85,": "used",
        "a,14,47,": "outside the study area",
        "a,10.2,49.8,": "no predictor data",
        "a,14.01,48,": "outside the rasters",
        "a,,48,": "no coordinates",
        "NA,11,48,": "no species",
        "a,11,48,absent": "absent",
    }
    path = write_text("a.csv", "\n".join(["species,x,y,occurrenceStatus", *fates]))
    results = run(
        "nullmodeltest",
        PREDICTORS=write_layers("now", values),
        OCCURRENCES=path,
        STUDY_AREA=write_box("box.geojson", 10, 47, 12, 50),
        POINTS="points.gpkg",
    )
    assert [point["fate"] for point in rows("points.gpkg")] == list(fates.values())
    assert by_species(results["OUTPUT"])["a"]["cells"] == 1
    assert "8 records: 2 used, 6 left out" in results["log"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("species,lon,lat", "{name},{y},{x}"), "Swapping the axes would put 28 there"),
        (table("species,lon,lat", "{name},{cx},{cy}"), "line 2 has 5 cells"),
        (
            table("species,place,lon,lat", "{name},here,{x},{y}", ['Aus bus,"open, wide,11,48']),
            "line 2 opens a quote",
        ),
        (table("species,a,b", "{name},{x},{y}"), "X_FIELD"),
        (table("species,lon,long,lat", "{name},{x},{x},{y}"), "could each be meant"),
        (table("species,lon,lat", "{name},11°75'3,{y}"), "plain decimal numbers"),
        ("species,lon,lat\n", "no records"),
    ],
    ids=lambda value: value[:20],
)
def test_ambiguous_files_name_the_file_and_the_cause(text, cause):
    message = refusal(
        "nullmodeltest",
        PREDICTORS=write_layers("now", climate()),
        OCCURRENCES=write_text("mine.csv", text),
    )
    assert cause in message
    assert "mine.csv" in message
