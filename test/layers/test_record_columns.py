"""Absences, species and coordinates, in the columns and notations that people use."""

import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from record_support import PRESENCES, RECORDS, points, refused
from support import climate, refusal, rows, run, write_layers, write_records, write_text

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


def named(header, names=None):
    lines = [f'"{names[name] if names else name}",{x},{y}' for name, x, y in RECORDS]
    return write_text("named.csv", "\n".join([f"{header},lon,lat", *lines]))


@pytest.mark.parametrize(
    "header", ["scrubbed_species_binomial", "sp", "spid", "Espécie", "sci.name"]
)
def test_other_headers_for_the_species(header):
    assert points(named(header)) == PRESENCES


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("name", None),
        ("Takson", None),
        ("identification", None),
        ("common_name", {"Aus bus": "Wren", "Cus bus": "Robin"}),
        ("species_id", {"Aus bus": 1, "Cus bus": 2}),
        ("Kuerzel", {"Aus bus": "AUBU", "Cus bus": "CUBU"}),
        ("group", {"Aus bus": "nz01", "Cus bus": "nz02"}),
        ("id", {"Aus bus": "a", "Cus bus": "b"}),
        ("AOU", {"Aus bus": 4980, "Cus bus": 7610}),
    ],
)
def test_species_are_never_pooled_unasked(header, names):
    path = named(header, names)
    message = refused(path)
    assert f"'{header}'" in message
    assert "SPECIES_FIELD" in message
    assert "ONE_SPECIES" in message
    assert len({point[0] for point in points(path, SPECIES_FIELD=header)}) == 2
    assert {point[0] for point in points(path, ONE_SPECIES=True)} == {"all records"}


def species_in(names, **parameters):
    lines = [f'"{name}",11,48' for name in names]
    path = write_text("a.csv", "\n".join(["scientificName,lon,lat", *lines]))
    return [point[0] for point in points(path, **parameters)]


def test_authors_do_not_split_a_species():
    authors = [
        *("", "L.", "L.f.", "L. f.", "(L.) Mill.", "Linnaeus, 1758", "(Linnaeus 1758)", "Blume"),
        *("DC.", "Hook. f. ex de Wit", "(Rchb.f. & Zoll.) Müll.Arg.", "van der Hoeven, 1838"),
        *("d'Orbigny, 1837", "Smith et al., 2001", "(É. Geoffroy Saint-Hilaire, 1803)"),
    ]
    names = [f"Aus bus {author}" for author in authors] + ["Aus (Xus) bus L.", "Aus_bus_L."]
    assert set(species_in(names)) == {"Aus bus"}
    same = ["Aus bus subsp. cus", "Aus bus L. ssp. cus (L.) Pax", "Aus bus cus Gray, 1821"]
    assert len(set(species_in(same))) == 1
    assert len(set(species_in(["Aus \u00d7bus L.", "Aus x bus", "Aus \u00d7 bus Mill."]))) == 1


def test_a_nomenclatural_status_does_not_split_a_species():
    names = ["Aus bus L.", "Aus bus Pax, nom. nud.", "Aus bus (L.) Mill. [nom. illeg.]"]
    assert set(species_in(names)) == {"Aus bus"}


def test_different_taxa_stay_apart():
    tails = [
        *("bus L.", "bus L. subsp. cus", "bus L. var. cus", "bus L. f. cus Pax", "bus dus Gray"),
        *("sp. 1", "sp. 2", "sp. A", "sp. B", "sp. Kinabalu", "sp. Mulu", "cf. bus L.", "x bus"),
        *("bus L. x Aus cus L.", "bus L. x Aus dus L.", "bus A", "bus B", "bus 2", "bus II"),
        *("bus North", "bus South", "bus clade Alpha", "bus clade Beta", "bus 'Alba'", "bus agg."),
    ]
    names = [f"Aus {tail}" for tail in tails] + ["Lesser spotted Eagle", "Lesser spotted Owl"]
    assert len(set(species_in(names))) == len(names)


@pytest.mark.parametrize(
    "names",
    [
        ("Aus bus", "Aus bus Borneo"),
        ("Aus bus Sri Lanka", "Aus bus Sumatra"),
        ("Aus bus (Java)", "Aus bus L."),
        ("Aus_bus_Alps", "Aus_bus_Jura"),
    ],
    ids=str,
)
def test_a_word_that_may_be_a_place_or_an_author_is_asked_about(names):
    with pytest.raises(QgsProcessingException, match=f"{re.escape(names[0])}.*NAME_SUFFIX"):
        species_in(names)
    assert species_in(names, NAME_SUFFIX="author") == ["Aus bus"] * 2
    assert len(set(species_in(names, NAME_SUFFIX="label"))) == 2


def test_a_plain_author_that_is_known_from_elsewhere_or_joins_nothing_is_not_asked_about():
    names = ["Aus bus", "Aus bus Slik", "Cus dus (Pax) Slik", "Eus fus Whitmore"]
    assert species_in(names) == ["Aus bus", "Aus bus", "Cus dus", "Eus fus"]


def chosen(names, species, **parameters):
    path = named("species", dict(zip(["Aus bus", "Cus bus"], names)))
    given = {"PREDICTORS": write_layers("now", climate()), "OCCURRENCES": path, "MIN_CELLS": 999}
    table = run("nullmodeltest", **given, SPECIES=species, **parameters)["OUTPUT"]
    return [row["species"] for row in rows(table)]


@pytest.mark.parametrize("name", ["Aus bus", "Aus bus Borneo"])
def test_a_population_can_be_chosen(name):
    assert chosen(["Aus bus", "Aus bus Borneo"], name, NAME_SUFFIX="label") == [name]


@pytest.mark.parametrize("typed", ["Macaranga lowi", "macarnga_lowii", "lowii"])
def test_a_mistyped_species_gets_the_nearest_names(typed):
    names = [f"Shorea sp. {number}" for number in range(40)] + ["Macaranga lowii"]
    message = refused(write_records("a.csv", [(name, 11, 48) for name in names]), SPECIES=typed)
    assert "'Macaranga lowii'" in message
    assert "Shorea" not in message


def test_a_species_can_be_chosen_with_its_author():
    assert chosen(["Aus bus L.", "Cus bus Pax"], "Cus bus Pax") == ["Cus bus"]


def test_records_that_are_less_certain_than_a_cell_is_wide_are_counted():
    # At 48 degrees north, a tenth of a degree is 7,463 m.
    lines = [f"a,11,48,{metres}" for metres in (30, 7400, 7500, "1e5", "", "unknown", "5-10")]
    path = write_text("a.csv", "\n".join(["species,x,y,coordinateUncertaintyInMeters", *lines]))
    log = run("messmap", PREDICTORS=write_layers("now", climate()), OCCURRENCES=path)["log"]
    assert "3 give no uncertainty and 2 are less certain than a cell is wide (7,463 m)" in log


def test_inaturalists_subspecies_count_for_their_species():
    lines = [f"{name} ssp{index % 2},{name},{x},{y}" for index, (name, x, y) in enumerate(RECORDS)]
    header = "scientific_name,taxon_species_name,longitude,latitude"
    assert points(write_text("a.csv", "\n".join([header, *lines]))) == PRESENCES


@pytest.mark.parametrize("header", ["X_WGS84,Y_WGS84", "location-long,location-lat"])
def test_qualified_coordinate_names(header):
    lines = [f"{index},{name},{x},{y}" for index, (name, x, y) in enumerate(RECORDS)]
    assert points(write_text("a.csv", "\n".join([f"X,species,{header}", *lines]))) == PRESENCES


@pytest.mark.parametrize(
    "notation",
    [
        "{d}°{m:02}'{s:04.1f}\"{h}",
        "{d}º {m}\u2032 {s}\u2033 {h}",
        "{h} {d}° {m}\u2019 {s}''",
        "{sign}{d}:{m}:{s}",
        "{sign}{d} {m} {s}",
        "{d}-{m}-{s}{h}",
        "{d}d{m}m{s}s{h}",
        "{sign}{d}d {m}m {s}s",
        "{h}{d}°{minutes:.8f}'",
    ],
)
def test_degrees_minutes_and_seconds(notation):
    tenths = np.random.default_rng(0).integers(-50_000, 50_000, (40, 2))

    def written(value, letters):
        d, rest = divmod(abs(value), 36_000)
        parts = {"d": d, "m": rest // 600, "s": rest % 600 / 10, "minutes": rest / 600}
        return notation.format(**parts, h=letters[value < 0], sign="-" if value < 0 else "")

    lines = [f"{written(x, 'EW')},{written(y, 'NS')}" for x, y in tenths.tolist()]
    equator = write_layers("equator", climate(), (-2, 0.1, 0, 1.5, 0, -0.1))
    found = points(write_text("a.csv", "\n".join(["lon,lat", *lines])), PREDICTORS=equator)
    assert np.array([point[1:3] for point in found]) == pytest.approx(tenths / 36_000, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "lon,EW,lat,NS\n1.25,W,0.75,S",
        "Longitude (°W),Latitude (°S)\n1.25,0.75",
        "longitude,longitude_min,latitude,latitude_min\n-1,15,-0,45",
        "LonDeg,LonMin,LonSec,EW,LatDeg,LatMin,LatSec,NS\n1,14,60,W,0,45,,S",
        "Longitude (deg),Longitude (min),Latitude (deg),Latitude (min)\n-1,15,-0,45",
        "lon,lat,lon_min,lat_min\n-1.25,-0.75,15,45",
    ],
)
def test_hemispheres_and_minutes_given_apart(text):
    equator = write_layers("equator", climate(), (-2, 0.1, 0, 1.5, 0, -0.1))
    assert points(write_text("a.csv", text), PREDICTORS=equator)[0][1:3] == (-1.25, -0.75)


def test_the_bounds_of_a_box_are_no_minutes():
    path = write_text("a.csv", "lon,lat,lon_min,lon_max,lat_min,lat_max\n11,48,10,12,47,49")
    assert points(path)[0][1:3] == (11, 48)


@pytest.mark.parametrize("x", ["11°61'E", "11.5°30'E", "11°30'N", "11°30'O", "11.30.15"])
def test_unclear_angles_are_refused(x):
    assert "record 1" in refused(write_text("a.csv", f"lon,lat\n{x},48"))
