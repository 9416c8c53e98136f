"""No output replaces an input, another output, or anything else that it was not meant to."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from harness import as_arguments
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from support import (
    PROJECTION_OUTPUTS,
    VALIDATION_OUTPUTS,
    Log,
    by_species,
    climate,
    plain,
    read,
    refusal,
    rows,
    run,
    snapshot,
    two_species,
    write,
    write_box,
    write_records,
)


@pytest.fixture
def quick(small):
    return small | {"REPLICATES": 19}


def refused(algorithm, **parameters):
    """The message of a run that must stop before any work, and change nothing."""
    before, log = snapshot(), Log()
    message = refusal(algorithm, feedback=log, **parameters)
    assert not log.lines
    assert snapshot() == before
    return message


def add_layer(file, name):
    box = write_box("box.geojson", 10, 47, 14, 50)
    box.write_text(box.read_text().replace('"properties": {}', '"properties": {"code": 1}'))
    mode = "update" if Path(file).exists() else None
    gdal.VectorTranslate(file, str(box), layerName=name, accessMode=mode)


def table_in(file, table):
    return f"ogr:dbname='{Path(file).absolute()}' table=\"{table}\" (geom)"


def test_the_sources_of_a_nested_vrt_are_spared(small):
    gdal.BuildVRT("inner.vrt", [str(small["PREDICTORS"][0])])
    gdal.BuildVRT("middle.vrt", ["inner.vrt"])
    gdal.BuildVRT("outer.vrt", ["middle.vrt"])
    small["PREDICTORS"][0] = Path("outer.vrt")
    assert "overwrite the input" in refused("maxentmap", **small, OUTPUT="now/a.tif")


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_spared_under_another_name(quick, link):
    getattr(Path("other.csv"), link)(quick["OCCURRENCES"])
    assert "overwrite the input" in refused("nullmodeltest", **quick, OUTPUT="other.csv")


@pytest.mark.parametrize("part", ["area.shp", "area.dbf", "area.prj", "d.hdr", "d.prj"])
def test_the_parts_of_an_input_are_spared(quick, part):
    add_layer("area.shp", "area")
    quick["PREDICTORS"].append(write("d.bil", climate(1)[0], driver="EHdr"))
    # QGIS would save these as it opens the file.
    gdal.Info("d.bil", stats=True)
    message = refused("nullmodeltest", **quick, STUDY_AREA=Path("area.shp"), REPORT=part)
    assert "overwrite the input" in message


def test_a_shapefile_takes_no_file_of_another_dataset(quick):
    write("d.asc", climate(1)[0], driver="AAIGrid")
    assert "d.prj" in refused("nullmodeltest", **quick, POINTS="d.shp")


def test_archives_and_netcdf_files_are_spared(small):
    with zipfile.ZipFile("layers.zip", "w") as archive:
        archive.write(small["PREDICTORS"][0], "a.tif")
    given = [QgsRasterLayer(f"/vsizip/{Path('layers.zip').absolute()}/a.tif")]
    assert "overwrite the input" in refused("messmap", PREDICTORS=given, REPORT="layers.zip")
    stack = write("stack.nc", climate(), driver="netCDF")
    variables = [QgsRasterLayer(f'NETCDF:"{stack}":Band{number}') for number in (1, 2)]
    for given in ([stack], variables):
        assert "overwrite the input" in refused("messmap", PREDICTORS=given, REPORT=stack)


def test_the_file_of_a_project_layer_is_spared(quick):
    uri = f"{quick['OCCURRENCES'].as_uri()}?xField=longitude&yField=latitude&crs=EPSG:4326"
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(uri, "plants", "delimitedtext"))
    try:
        for given in (layer, layer.id(), "plants"):
            quick["OCCURRENCES"] = given
            assert "overwrite the input" in refused("nullmodeltest", **quick, OUTPUT="records.csv")
    finally:
        QgsProject.instance().removeMapLayer(layer.id())


@pytest.mark.parametrize("suffix", ["gpkg", "sqlite", "xlsx", "ods"])
@pytest.mark.parametrize("names", [["roads"], ["project", "roads"]])
def test_a_file_with_other_tables_is_not_replaced(quick, suffix, names):
    for name in names:
        add_layer(f"project.{suffix}", name)
    assert "holds: roads." in refused("nullmodeltest", **quick, OUTPUT=f"project.{suffix}")


@pytest.mark.parametrize("form", ["{}", "ogr:{}", "ogr:dbname='{}'"])
def test_a_geopackage_of_a_raster_is_not_replaced(quick, form):
    path = write("dem.gpkg", climate()[0], driver="GPKG")
    assert "holds: dem." in refused("nullmodeltest", **quick, OUTPUT=form.format(path))


def test_a_table_cannot_take_the_name_of_a_raster(quick):
    write("dem.gpkg", climate()[0], driver="GPKG")
    assert "the raster" in refused("nullmodeltest", **quick, OUTPUT=table_in("dem.gpkg", "dem"))


def test_outputs_can_be_tables_of_the_geopackage_that_holds_an_input(quick):
    add_layer("project.gpkg", "area")
    quick["STUDY_AREA"] = Path("project.gpkg")
    tables = {name: table_in("project.gpkg", name.lower()) for name in ("OUTPUT", "POINTS")}
    for _ in range(2):
        run("nullmodeltest", **quick, **tables)
    counts = [len(rows(f"project.gpkg|layername={name}")) for name in ("area", "output", "points")]
    assert counts == [1, 2, 28]
    for area in ("", "|layername=area"):
        quick["STUDY_AREA"] = plain(Path("project.gpkg")) + area
        message = refusal("nullmodeltest", **quick, OUTPUT=table_in("project.gpkg", "AREA"))
        assert "overwrite the input" in message


@pytest.mark.parametrize(
    ("first", "second"),
    [("a.gpkg", "A.gpkg"), ("a.gpkg", "t"), ("t", "a.gpkg"), ("t", "T")],
)
def test_two_outputs_do_not_share_a_place(quick, first, second):
    first, second = (own if "." in own else table_in("a.gpkg", own) for own in (first, second))
    assert "another output" in refused("nullmodeltest", **quick, OUTPUT=first, POINTS=second)


TABLES = ["csv", "tsv", "gpkg", "sqlite", "json", "geojson", "xlsx", "ods", "gml", "kml", "tab"]


@pytest.mark.parametrize(
    ("name", "suffix"),
    [("OUTPUT", own) for own in TABLES]
    + [("POINTS", own) for own in [*TABLES, "shp", "SHP", "fgb"]],
)
def test_each_format_is_written_and_written_again(quick, name, suffix):
    quick["OCCURRENCES"] = write_records("records.csv", [*two_species(), ("Aus bus", "", "")])
    file = f"My Résults-of-a-rather-long-afternoon.v1.{suffix}"
    for _ in range(2):
        expected = run("nullmodeltest", **quick, **{name: "memory:"})[name]
        run("nullmodeltest", **quick, **{name: file})
        found = rows(Path(file).absolute())
        names = sorted(row["species"] for row in rows(expected))
        assert sorted(row["species"] for row in found) == (names[1:] if suffix == "fgb" else names)


@pytest.mark.parametrize("suffix", ["shp", "dbf", "fgb", "gpx", "dxf", "xyz", "gpkg|layername=a"])
def test_a_format_that_cannot_hold_a_table_is_refused_first(quick, suffix):
    assert ".csv" in refused("nullmodeltest", **quick, OUTPUT=f"a.{suffix}")


def test_an_earlier_rasters_mask_goes_with_it(small):
    run("maxentmap", **small, OUTPUT="a.tif")
    expected = read("a.tif")
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", "NO")
    gdal.Open("a.tif").CreateMaskBand(gdal.GMF_PER_DATASET)
    gdal.SetConfigOption("GDAL_TIFF_INTERNAL_MASK", None)
    assert Path("a.tif.msk").exists()
    run("maxentmap", **small, OUTPUT="a.tif")
    dataset = gdal.Open("a.tif")
    assert dataset.GetRasterBand(1).GetMaskBand().ReadAsArray().all()
    np.testing.assert_array_equal(read("a.tif"), expected)


@pytest.fixture
def validation(quick):
    collections = write_records("collections.csv", two_species(1) + two_species(2))
    temporary = dict.fromkeys(VALIDATION_OUTPUTS, "TEMPORARY_OUTPUT")
    return quick | temporary | {"COLLECTIONS": collections, "collectionbiastest:BIAS": "bias.csv"}


BAD_CHAINS = [
    ({"maxentmap:SUMMARY": "collections.csv"}, "overwrite the input"),
    ({"collectionbiastest:BIAS": "records.csv"}, "overwrite the input"),
    ({"nullmodeltest:VERDICTS": "bias.csv"}, "another output"),
    ({"maxentmap:SUMMARY": "summary.shp"}, "cannot be written as"),
    ({"maxentmap:SUITABILITY": "missing/a.tif"}, "cannot be written"),
]


@pytest.mark.parametrize(("outputs", "cause"), BAD_CHAINS)
def test_a_chain_is_checked_before_its_first_step(validation, outputs, cause):
    assert cause in refused("validatespecies", **validation | outputs)


def test_a_chain_is_checked_on_the_command_line(qgis_process, validation):
    before, given = snapshot(), as_arguments(validation | BAD_CHAINS[0][0])
    done = qgis_process.call("run", "nichecheck:validatespecies", "--", *given)
    assert done.returncode == 1
    assert "overwrite the input" in done.stderr
    assert snapshot() == before


def test_a_chain_is_checked_when_a_task_starts_it(validation):
    given = {key: plain(value) for key, value in (validation | BAD_CHAINS[0][0]).items()}
    chain = QgsApplication.processingRegistry().algorithmById("nichecheck:validatespecies")
    context, log = QgsProcessingContext(), Log()
    assert QgsProcessingAlgRunnerTask(chain, given, context, log).isCanceled()
    assert "overwrite the input" in log.textLog()


def test_a_chain_runs_again_onto_its_own_outputs(small):
    given = small | dict(zip(PROJECTION_OUTPUTS, ("map.tif", "purv.tif", "trusted.tif")))
    given |= {"PROJECTION": small["PREDICTORS"], "maxentmap:SUMMARY": "map.gpkg"}
    for species in ("Aus bus", "Cus bus"):
        run("checkprojection", **given, SPECIES=species, **{"purvmap:ZONES": "purv.gpkg"})
        assert set(by_species("map.gpkg")) == {species}
