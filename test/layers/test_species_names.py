"""Species, under the headers and with the authors that people write."""

import re

import pytest
from qgis.core import QgsProcessingException
from record_support import PRESENCES, RECORDS, points, refused
from support import climate, rows, run, write_layers, write_records, write_text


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


def test_inaturalists_subspecies_count_for_their_species():
    lines = [f"{name} ssp{index % 2},{name},{x},{y}" for index, (name, x, y) in enumerate(RECORDS)]
    header = "scientific_name,taxon_species_name,longitude,latitude"
    assert points(write_text("a.csv", "\n".join([header, *lines]))) == PRESENCES
