"""Tuning, folds, buffers and exact optima on published data, against ENMeval and the jar."""

import pytest
from support import by_species, rows, run

PAPER_FIVE = (5, 6, 7, 15, 17)


def borneo(shared, numbers):
    return [shared / f"data/borneo/current/bio{number}_borneo.asc" for number in numbers]


@pytest.fixture
def pearsonii(shared):
    return {
        "PREDICTORS": borneo(shared, (1, 4, 7, 12, 15, 17)),
        "OCCURRENCES": shared / "data/borneo/records/Macaranga.csv",
        "SPECIES": "Macaranga pearsonii",
        "CELL_WEIGHTS": "equal",
    }


@pytest.fixture
def mammals(shared):
    return {
        "PREDICTORS": borneo(shared, PAPER_FIVE),
        "OCCURRENCES": shared / "data/borneo/records/mammals_gbif.csv",
    }


def test_every_candidate_and_fold_agrees_with_enmeval(shared, pearsonii):
    results = run("tunemodels", **pearsonii, FOLD_RESULTS="memory:")
    ours = {(row["features"], row["regularization"]): row for row in rows(results["OUTPUT"])}
    for theirs in rows(shared / "reference/enmeval_results.csv"):
        row = ours.pop((theirs["fc"].lower(), float(theirs["rm"])))
        assert row["validation_auc"] == pytest.approx(float(theirs["auc.val.avg"]), abs=0.005)
        assert row["auc_difference"] == pytest.approx(float(theirs["auc.diff.avg"]), abs=0.005)
        if "h" not in row["features"]:
            assert row["aicc"] == pytest.approx(float(theirs["AICc"]), abs=0.2)
    assert not ours
    folds = {
        (f"fc.{row['features'].upper()}_rm.{row['regularization']:g}", str(row["fold"])): row
        for row in rows(results["FOLD_RESULTS"])
    }
    for theirs in rows(shared / "reference/enmeval_folds.csv"):
        row = folds.pop((theirs["tune.args"], theirs["fold"]))
        for name, their_name in (("omission_p10", "or.10p"), ("omission_min", "or.mtp")):
            assert abs(row[name] - float(theirs[their_name])) * row["cells"] < 1.01, theirs
    assert not folds


def test_the_withheld_statistic_is_enmevals_validation_auc(shared, pearsonii):
    for theirs in rows(shared / "reference/enmeval_results.csv")[:4]:
        settings = {"FEATURES": theirs["fc"], "REGULARIZATION": float(theirs["rm"])}
        results = run("nullmodeltest", **pearsonii, **settings, STATISTIC="withheld", REPLICATES=19)
        assert results["AUC"] == pytest.approx(float(theirs["auc.val.avg"]), abs=0.005)


def test_null_aucs_on_withheld_blocks_centre_on_a_half(mammals):
    given = {"SPECIES": "Callosciurus prevostii", "STATISTIC": "withheld", "REPLICATES": 99}
    results = run("nullmodeltest", **mammals, **given, NULL_VALUES="memory:")
    aucs = [row["auc"] for row in rows(results["NULL_VALUES"])]
    assert sum(aucs) / 99 == pytest.approx(0.5, abs=0.025)
    assert rows(results["OUTPUT"])[0]["area_critical"] > 0.5


def test_a_coefficient_that_is_0_at_the_optimum_breaks_no_ties(shared, mammals):
    mammals["PREDICTORS"] = sorted((shared / "data/borneo/current").glob("*.asc"))
    given = mammals | {"SPECIES": "Hystrix crassispinis", "CELL_WEIGHTS": "equal"}
    (row,) = rows(run("tunemodels", **given, TUNE="none")["OUTPUT"])
    assert (row["coefficients"], row["auc"]) == (1, pytest.approx(0.676, abs=0.001))
    assert run("nullmodeltest", **given, REPLICATES=19)["AUC"] == row["auc"]


def test_a_model_without_a_feature_gets_no_map(mammals):
    species = "Mydaus javanensis;Callosciurus prevostii"
    results = run("maxentmap", **mammals, SPECIES=species, SUMMARY="memory:")
    row = by_species(results["SUMMARY"])["Mydaus javanensis"]
    assert (row["status"][:8], row["band"], results["MAPPED"]) == ("no model", None, 1)


def test_the_buffered_model_that_is_tested_is_the_one_that_is_mapped(shared):
    given = {
        "PREDICTORS": [shared / f"data/appalachia/climate/bio_{n}.tif" for n in PAPER_FIVE],
        "OCCURRENCES": shared / "data/appalachia/records/diapensiaceae.csv",
        "SPECIES": "Shortia galacifolia",
        "BUFFER_KM": 50,
    }
    mapped = run("maxentmap", **given)["AUC"]
    assert run("nullmodeltest", **given, REPLICATES=19)["AUC"] == mapped
    assert mapped == pytest.approx(0.777, abs=0.01)
