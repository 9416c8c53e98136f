"""Absences, in the columns and notations that people use."""

from pathlib import Path

import pytest
from osgeo import gdal
from record_support import PRESENCES, points, refused
from support import climate, refusal, run, write_layers, write_text

SITES = [("Aus bus", round(10.05 + 0.1 * step, 2), 48.55) for step in range(12)]
SURVEY = PRESENCES + [(*site, "absent") for site in SITES]


def survey(column, yes, no, species="species"):
    """The presences, then the absences. With no species header, the names are left out."""
    lines = [f"{species},lon,lat,{column}"] + [
        f"{name if species else ''},{x},{y},{yes if fate == 'used' else no}"
        for name, x, y, fate in SURVEY
    ]
    return write_text("survey.csv", "\n".join(lines))


@pytest.mark.parametrize(
    "column",
    [
        ("pr_ab", 1, 0),
        ("PA", "P", "A"),
        ("Presence (1/0)", "1.0", "0.0"),
        ("detected", "Yes", "no"),
        ("occ", "TRUE", "FALSE"),
        ("absent", 0, 1),
        ("status", "present", "Not detected"),
        ("type", "presence", "pseudo-absence"),
        ("occurrenceStatus", "", "ABSENT"),
        ("occurrenceStatus,individualCount", "PRESENT,0", "ABSENT,0"),
        ("presence,count", "1,7", "0,0"),
        ("occurrenceStatus", "Présent", "Non observé"),
        ("occurrenceStatus", "rare", "Absent (not found)"),
        ("occurrenceStatus", "detected", "notDetected"),
        ("occurrenceStatus", "http://example.org/present", "http://example.org/absent"),
    ],
    ids=str,
)
def test_absences_are_left_out(column):
    assert points(survey(*column)) == SURVEY


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("a.shp", ("occurrenceID,occurrenceStatus", "a1,PRESENT", "b1,ABSENT")),
        ("a.gpkg", ("present", "true", "false")),
    ],
)
def test_absences_in_point_layers(name, column):
    options = ["X_POSSIBLE_NAMES=lon", "Y_POSSIBLE_NAMES=lat", "AUTODETECT_TYPE=YES"]
    gdal.VectorTranslate(name, gdal.OpenEx(str(survey(*column)), open_options=options))
    assert points(Path(name)) == SURVEY


@pytest.mark.parametrize(
    "column",
    [
        ("individualCount", 3, 0),
        ("Abundance", 0.5, 0),
        ("detections", 3, 0),
        ("cover_pct", 12.5, 0),
        ("stems_per_ha", 2.5, 0),
        ("Number of birds", 4, 0),
        ("presence", 4, 0),
        ("site_occupied", 1, 0),
        ("result", "y", "n"),
        ("V4", 1, 0),
        ("Befund", "present", "absent"),
        ("Kartierung", 1, 0),
        ("answer", "Yes", "No"),
        ("AusBus", "TRUE", "FALSE"),
    ],
    ids=str,
)
def test_a_doubtful_column_is_refused_until_the_user_decides(column):
    path = survey(*column)
    message = refused(path)
    assert f"'{column[0]}'" in message
    assert "PRESENCE_FIELD" in message
    assert points(path, PRESENCE_FIELD=column[0]) == SURVEY
    assert {fate for *_, fate in points(path, PRESENCE_FIELD="none")} == {"used"}


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (("presence,detected", "1,1", "1,0"), "disagree"),
        (("presence", 1, "NA"), "may be absences"),
        (("presence", "maybe", 0), "'maybe'"),
        (("occurrenceStatus,individualCount", "PRESENT,1", ",0"), "'individualCount'"),
        (("occ", 0, 0), "Every record"),
        (("occurrenceStatus", "present", "extirpated"), "'extirpated'"),
        (("response", 1, -1), "may be absences"),
        (("presence", 1, 2), "may be absences"),
    ],
    ids=str,
)
def test_unclear_presences_are_refused(column, cause):
    assert cause in refused(survey(*column))


def test_a_gap_in_a_presence_column_is_no_presence():
    assert points(survey("pa", 1, "NA"), PRESENCE_FIELD="pa")[-1][3] == "presence unknown"


def test_a_doubtful_status_is_no_presence():
    assert points(survey("occurrenceStatus", "present", "doubtful"))[-1][3] == "presence unknown"


def test_visits_that_found_no_species_need_no_parameter():
    path = write_text("a.csv", "species,x,y,count\na,11,48,2\nNA,12,48,0\nNA,13,48,0")
    assert [fate for *_, fate in points(path)] == ["used", "no species", "no species"]


def test_zeros_are_found_below_many_ones():
    lines = [f"a,11,48,{flag}" for flag in [1] * 2000 + [0]]
    assert "'answer'" in refused(write_text("a.csv", "\n".join(["species,x,y,answer", *lines])))


def test_zeros_are_found_after_many_different_counts():
    lines = [f"a,11,48,{count}" for count in [*range(1, 7000), 0, 0]]
    assert "'count'" in refused(write_text("a.csv", "\n".join(["species,x,y,count", *lines])))


@pytest.mark.parametrize("species", ["species", ""])
@pytest.mark.parametrize(
    "column",
    [
        ("hasCoordinate,hasGeospatialIssues", "true,false", "false,true"),
        ("captive_cultivated,coordinates_obscured", "false,true", "true,false"),
        ("verified", 1, 0),
        ("repatriated,isSequenced,isInCluster", "true,false,true", "false,true,false"),
        (".val,.sea,.summary", "TRUE,TRUE,TRUE", "FALSE,FALSE,FALSE"),
        ("Datum,Jahrgang", "3.4.2020,0.5", "12-Jan-2021,1.5"),
        ("num_identification_agreements", 2, 0),
        ("flowers_present", "yes", "no"),
        ("canopy_cover_pct,number_observers", "40,2", "0,0"),
        ("individualCount", 2, ""),
        ("habitat", "Primary forest", "Open heath"),
        ("observed", "2020-01-01", "2021-01-01"),
    ],
    ids=str,
)
def test_other_columns_need_no_parameter(column, species):
    assert [fate for *_, fate in points(survey(*column, species))] == ["used"] * len(SURVEY)


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (5, 0), ("x", "")])
def test_a_column_for_each_species(yes, no):
    path = survey("AusBus,CusDus", f"{yes},{no}", f"{no},{yes}", species="")
    assert "'AusBus', 'CusDus'" in refused(path)
    used = [point[1:] for point in points(path, PRESENCE_FIELD="AusBus") if point[3] == "used"]
    assert used == [point[1:] for point in PRESENCES]


def test_collections_have_parameters_of_their_own():
    given = {"PREDICTORS": write_layers("now", climate()), "COLLECTIONS": survey("count", 2, 0)}
    assert "COLLECTIONS_PRESENCE_FIELD" in refusal("collectionbiastest", **given)
    log = run("collectionbiastest", **given, COLLECTIONS_PRESENCE_FIELD="count", REPLICATES=19)
    assert "28 used, 12 left out (12 absent)" in log["log"]


def test_background_points_marked_with_zeros_serve_as_collections():
    given = {"PREDICTORS": write_layers("now", climate()), "COLLECTIONS": survey("occ", 0, 0)}
    assert "40 used, 0 left out" in run("collectionbiastest", **given, REPLICATES=19)["log"]
