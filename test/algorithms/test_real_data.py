"""Published data, against the answers of maxent.jar and R."""

from itertools import groupby

import numpy as np
import pytest
from support import (
    PROJECTION_OUTPUTS,
    VALIDATION_OUTPUTS,
    by_species,
    read,
    rows,
    run,
    write_records,
)

PAPER_FIVE = (5, 6, 7, 15, 17)


@pytest.fixture
def borneo(shared):
    return sorted((shared / "data/borneo/current").glob("*.asc"))


@pytest.fixture
def macaranga(shared):
    return shared / "data/borneo/records/Macaranga.csv"


def test_every_reference_fit_agrees_with_the_jar(shared, borneo):
    def settings(row):
        return row["features"], row["regularization"], row["categorical"]

    differences = []
    reference = sorted(rows(shared / "reference/maxent_results.csv"), key=settings)
    for (features, multiplier, categorical), group in groupby(reference, settings):
        expected = {row["set"]: row for row in group}
        summary = run(
            "maxentmap",
            PREDICTORS=borneo,
            CATEGORICAL=[
                path for path in borneo if categorical and path.stem.startswith(categorical)
            ],
            OCCURRENCES=shared / "reference/maxent_points.csv",
            SPECIES=";".join(expected),
            FEATURES=features,
            CELL_WEIGHTS="equal",
            REGULARIZATION=float(multiplier),
            SUMMARY="memory:",
        )["SUMMARY"]
        for ours in rows(summary):
            jar = expected.pop(ours["species"])
            stopped = jar["iterations"] == "500"
            assert ours["cells"] == int(jar["n"])
            assert ours["auc"] == pytest.approx(
                float(jar["auc"]), abs=0.01 if stopped else 0.005
            ), jar
            assert -0.005 <= ours["gain"] - float(jar["gain"]) <= 0.02, jar
            for figure in ("entropy", "min_presence", "p10_presence") if features == "auto" else ():
                assert ours[figure] == pytest.approx(
                    float(jar[figure]), abs=0.06 if stopped else 0.02
                ), jar
            differences.append(abs(ours["auc"] - float(jar["auc"])))
    assert len(differences) == len(reference)
    assert np.mean(differences) <= 0.001


def test_the_main_job_through_qgis_process(qgis_process, borneo, macaranga):
    qgis_process.run(
        "collectionbiastest",
        PREDICTORS=borneo,
        COLLECTIONS=macaranga,
        REPLICATES=199,
        OUTPUT="bias.csv",
    )
    (bias,) = rows("bias.csv")
    assert (bias["cells"], bias["area_cells"], bias["biased"]) == ("364", "9424", "1")
    assert float(bias["auc"]) == pytest.approx(0.792, abs=0.005)
    assert float(bias["critical"]) == pytest.approx(0.63, abs=0.01)

    qgis_process.run(
        "nullmodeltest",
        PREDICTORS=borneo,
        OCCURRENCES=macaranga,
        COLLECTIONS=macaranga,
        SPECIES="Macaranga auriculata",
        OUTPUT="test.csv",
        POINTS="points.csv",
    )
    (row,) = rows("test.csv")
    assert row["cells"] == "29"
    assert float(row["auc"]) == pytest.approx(0.895, abs=0.005)
    critical = [float(row[f"{null}_critical"]) for null in ("area", "collections", "effort")]
    assert critical == pytest.approx([0.83, 0.90, 0.91], abs=0.01)
    assert sum(point["fate"] != "used" for point in rows("points.csv")) == 11


@pytest.mark.parametrize("suffix", ["txt", "xls", "shp"])
def test_the_same_records_in_other_formats(borneo, macaranga, suffix):
    def cells(path):
        table = run("nullmodeltest", PREDICTORS=borneo[:2], OCCURRENCES=path, MIN_CELLS=999)[
            "OUTPUT"
        ]
        return {row["species"]: (row["records"], row["cells"]) for row in rows(table)}

    # The shapefile keeps four decimals, which moves some records over a cell's edge.
    digits = 4 if suffix == "shp" else 9
    clean = [
        (row["species"], *(round(float(row[axis]), digits) for axis in ("longdec", "latdec")))
        for row in rows(macaranga)
    ]
    assert cells(macaranga.with_suffix(f".{suffix}")) == cells(write_records("clean.csv", clean))


def test_a_gbif_download_keeps_every_row(shared, borneo):
    gbif = shared / "data/borneo/records/mammals_gbif.csv"
    log = run("nullmodeltest", PREDICTORS=borneo[:2], OCCURRENCES=gbif, MIN_CELLS=999)["log"]
    assert "has 6,262 records" in log
    assert "199 no species" in log


def test_novelty_of_borneos_future_is_as_in_r(shared):
    current, future = (
        [shared / f"data/borneo/{time}/bio{n}_borneo.asc" for n in PAPER_FIVE]
        for time in ("current", "future")
    )
    run(
        "purvmap",
        PREDICTORS=current,
        PROJECTION=future[::-1],
        OUTPUT="purv.tif",
        MESS="mess.tif",
        CLASSES="classes.tif",
    )
    purv, mess = read("purv.tif"), read("mess.tif")
    assert ((purv < 0).sum(), (mess < 0).sum(), (read("classes.tif") == 2).sum()) == (
        1653,
        1639,
        683,
    )
    assert (np.nanmin(purv), np.nanmin(mess)) == pytest.approx((-34.740, -34.483), abs=1e-3)


def test_the_purv_papers_predictors_have_rank_four(shared):
    layers = [shared / f"data/appalachia/climate/bio_{n}.tif" for n in PAPER_FIVE]
    salamanders = shared / "data/appalachia/records/salamanders.csv"
    results = run("exdetmap", PREDICTORS=layers, OCCURRENCES=salamanders, SPECIES="PTEY")
    assert results["RANK"] == 4
    assert "follow exactly from each other: bio_5, bio_6, bio_7" in results["log"]
    assert "break" not in results["log"]


def test_the_brazilian_stacks_are_paired_by_band_name(shared):
    brazil = shared / "data/brazil"
    results = run(
        "purvmap",
        PREDICTORS=[brazil / "Current_CHELSA.tif"],
        PROJECTION=[brazil / "CHELSA_LGM_CCSM4.tif"],
    )
    pairings = [
        line.split("'")[1::2] for line in results["log"].splitlines() if line.startswith("Pairing")
    ]
    assert len(pairings) == 4
    assert all(ours == theirs for ours, theirs in pairings)
    assert 0 < results["PURV_NOVEL_SHARE"] < 1


def test_both_chains_on_borneo(qgis_process, shared, borneo, macaranga):
    given = {
        "PREDICTORS": borneo,
        "OCCURRENCES": macaranga.with_suffix(".txt"),
        "SPECIES": "Macaranga lowii",
    }
    files = dict(zip(VALIDATION_OUTPUTS, ("bias.csv", "verdicts.csv", "map.tif")))
    qgis_process.run("validatespecies", **given, **files, COLLECTIONS=macaranga, REPLICATES=19)
    assert by_species("verdicts.csv")["Macaranga lowii"]["decided_by"] == "effort"
    future = sorted((shared / "data/borneo/future").glob("*.asc"))
    temporary = dict.fromkeys((*PROJECTION_OUTPUTS, "purvmap:MESS"), "TEMPORARY_OUTPUT")
    results = run("checkprojection", **given, **temporary, PROJECTION=future)
    _, purv, trusted, mess = (read(results[name]) for name in temporary)
    assert (np.isfinite(trusted) == ((purv >= 0) & (mess >= 0))).all()
