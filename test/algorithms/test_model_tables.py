"""The distribution map's responses, jackknife and coefficients, and its report of a projection."""

import html
from pathlib import Path

import numpy as np
import pytest
from nichecheck.core.models.refits import Refits
from support import centres, climate, read, refusal, rows, run, write, write_layers, write_records

SOIL = np.uint8(np.digitize(climate(5)[0], [3, 7]))
VALUES = dict(zip("abc", climate().astype(float))) | {"soil": SOIL}
CHANCES = np.exp(0.5 * VALUES["a"] - 0.1 * (VALUES["b"] - 8) ** 2 + 1.5 * (SOIL == 1)).ravel()
CELLS = np.divmod(np.random.default_rng(0).choice(1200, 40, False, CHANCES / CHANCES.sum()), 40)
TABLES = dict.fromkeys(("SUMMARY", "RESPONSES", "JACKKNIFE"), "memory:")
SPLITS = {"RUNS": 3, "TEST_PERCENT": 25}
PROCEDURES = {
    "plain": {},
    "all features": {"FEATURES": "lqhpt", "REGULARIZATION": 0.3},
    "corrected": {"BIAS_CORRECTION": "effort"},
    "buffered runs": {"BUFFER_KM": 30, **SPLITS},
    "tuned and selected": {"TUNE": "auc", "KEEP_PREDICTORS": 2},
}


@pytest.fixture
def given():
    visited = np.transpose(np.divmod(np.random.default_rng(1).integers(1200, size=900), 40))
    return {
        "PREDICTORS": write_layers("now", climate()),
        "CATEGORICAL": [write("soil.tif", SOIL)],
        "OCCURRENCES": write_records(
            "own.csv", [("Aus bus", *xy) for xy in centres(np.transpose(CELLS))]
        ),
        "COLLECTIONS": write_records("all.csv", [("Cus", *xy) for xy in centres(visited)]),
        "BIAS_CORRECTION": "none",
    }


def by_the_manual(coefficients, values):
    """(runs, ...) cloglog suitabilities, from the table alone."""
    sums = {}
    for row in coefficients:
        value, feature = values.get(row["predictor"], 1) * values.get(row["times"], 1), 1
        if row["feature"] == "class":
            feature = value == row["start"]
        elif row["feature"] == "threshold":
            feature = value >= row["start"]
        elif row["feature"] != "intercept":
            feature = np.clip((value - row["start"]) / (row["end"] - row["start"]), 0, 1)
        sums[row["run"]] = sums.get(row["run"], 0) + row["coefficient"] * feature
    return 1 - np.exp(-np.exp(np.broadcast_arrays(*sums.values())))


def curve(responses, predictor, column):
    return np.array([row[column] for row in responses if row["predictor"] == predictor])


def with_only(given, names):
    return given | {
        "PREDICTORS": [path for path in given["PREDICTORS"] if path.stem in names],
        "CATEGORICAL": given["CATEGORICAL"] if "soil" in names else [],
    }


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_the_coefficients_give_the_map_and_the_marginal_responses(given, procedure):
    results = run("maxentmap", **given | PROCEDURES[procedure], **TABLES, COEFFICIENTS="memory:")
    coefficients, responses = rows(results["COEFFICIENTS"]), rows(results["RESPONSES"])
    at_records = {name: values[CELLS] for name, values in VALUES.items()}
    expected = by_the_manual(coefficients, at_records).mean(axis=0)
    assert read(results["OUTPUT"])[CELLS] == pytest.approx(expected, abs=1e-4)

    typical = {name: values.mean() for name, values in at_records.items()}
    typical["soil"] = np.bincount(at_records["soil"]).argmax()
    kept = {row["predictor"] for row in responses}
    assert len(kept) == PROCEDURES[procedure].get("KEEP_PREDICTORS", 4)
    for name in kept:
        levels = curve(responses, name, "value")
        by_run = by_the_manual(coefficients, typical | {name: levels})
        spread = by_run.std(axis=0, ddof=1) if len(by_run) > 1 else 0
        assert curve(responses, name, "marginal") == pytest.approx(by_run.mean(axis=0), abs=1e-4)
        assert curve(responses, name, "marginal_sd") == pytest.approx(spread, abs=1e-4)
        assert len(levels) == (3 if name == "soil" else 101)
        assert curve(responses, name, "presences").sum() == 40
        assert levels[0] <= at_records[name].min() < at_records[name].max() <= levels[-1]


@pytest.mark.parametrize(
    "procedure",
    [*PROCEDURES.values(), {"ENGINE": "logistic", **SPLITS}],
    ids=[*PROCEDURES, "logistic"],
)
def test_refits_equal_runs_that_are_given_fewer_layers(given, procedure):
    if "ENGINE" in procedure:
        pytest.importorskip("sklearn")
    results = run("maxentmap", **given | procedure, **TABLES)
    (whole,), responses = rows(results["SUMMARY"]), rows(results["RESPONSES"])
    jackknife = {row["predictor"]: row for row in rows(results["JACKKNIFE"])}
    if "TUNE" in procedure:
        procedure = {"FEATURES": whole["features"], "REGULARIZATION": whole["regularization"]}
    assert jackknife["a"]["gain"] == whole["gain"]
    for kind, names in (("without", jackknife.keys() - {"a"}), ("only", {"a"})):
        fewer = run("maxentmap", **with_only(given, names) | procedure, **TABLES)
        (row,) = rows(fewer["SUMMARY"])
        assert jackknife["a"][f"gain_{kind}"] == pytest.approx(row["gain"], abs=1e-3)
        assert jackknife["a"][f"test_auc_{kind}"] == pytest.approx(row["test_auc"], abs=5e-3)
    for ours, theirs in (("value", "value"), ("alone", "marginal"), ("alone_sd", "marginal_sd")):
        expected = curve(rows(fewer["RESPONSES"]), "a", theirs)
        assert curve(responses, "a", ours) == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("engine", ["elapid", "randomforest", "boosting", "ensemble"])
def test_the_library_engines_find_the_predictor_that_matters(given, engine):
    pytest.importorskip("elapid" if engine == "elapid" else "sklearn")
    noise = write("noise.tif", np.random.default_rng(2).normal(size=SOIL.shape))
    given |= {"PREDICTORS": [given["PREDICTORS"][0], noise], "BACKGROUND": 300, "ENGINE": engine}
    results = run("maxentmap", **given, **TABLES, TEST_PERCENT=50, REPORT="report.html")
    aucs = {row["predictor"]: row["test_auc_only"] for row in rows(results["JACKKNIFE"])}
    assert aucs.keys() == {"a", "noise", "soil"}
    assert aucs["a"] > aucs["noise"] + 0.1
    alone = curve(rows(results["RESPONSES"]), "a", "alone")
    assert alone[60:].mean() > 2 * alone[:40].mean()
    assert "Only the built-in Maxent" in refusal("maxentmap", **given, COEFFICIENTS="memory:")


def test_a_model_without_its_only_predictor_has_no_gain(given):
    (row,) = rows(run("maxentmap", **with_only(given, "a"), JACKKNIFE="memory:")["JACKKNIFE"])
    assert (row["gain_without"], row["gain_only"]) == (0, pytest.approx(row["gain"], abs=1e-4))


def test_nothing_is_refitted_unless_it_is_asked_for(given, monkeypatch):
    monkeypatch.setattr(Refits, "_fit", lambda *_: pytest.fail("a model was refitted"))
    run("maxentmap", **given, COEFFICIENTS="memory:", IMPORTANCE="memory:", REPORT="report.html")


def test_a_projections_report_sets_the_scenario_beside_today(given):
    given = with_only(given, "abc") | {"BINARY": "present.tif"}
    later = write_layers("ssp585", climate() + np.float32([3, 0, 0])[:, None, None])
    today = read(run("maxentmap", **given)["BINARY"]).mean()
    projected = read(run("maxentmap", **given, PROJECTION=later, REPORT="r.html")["BINARY"]).mean()
    novel = read(
        run("purvmap", PREDICTORS=given["PREDICTORS"], PROJECTION=later, CLASSES="c.tif")["CLASSES"]
    )
    page = html.unescape(Path("r.html").read_text("utf-8"))
    for words in (
        f"{today:.1%} of the study area today, and in {projected:.1%} of the cells of the scenario",
        f"'ssp585'. Of that scenario's cells, {np.mean(novel > 0):.1%} are novel",
        "We modelled Aus bus from 40 records in 40 cells",
        "10°E to 14°E and 47°N to 50°N (WGS 84), at a resolution of 6 arc-minutes",
        "ODMAP",
    ):
        assert words in page


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [("maxentmap", {}), ("tunemodels", {"TUNE": "none"}), ("nullmodeltest", {"REPLICATES": 19})],
)
def test_a_report_names_its_model_and_the_correlated_predictors(small, algorithm, settings):
    twin = np.float32(climate(3)[0] - 3 * climate()[0])
    r = np.corrcoef(climate()[0].ravel(), twin.ravel())[0, 1]
    small |= {"PREDICTORS": [small["PREDICTORS"][0], write("twin.tif", twin)], "SPECIES": "Aus bus"}
    run(algorithm, **small, **settings, CELL_WEIGHTS="equal", REPORT="r.html")
    page = Path("r.html").read_text("utf-8")
    assert f"a and twin ({r:.2f})" in page
    assert "not corrected for where collectors went. They are not tuned." in page
    assert "28 records, and 16 are of Aus bus: 16 used" in page


def test_the_methods_tell_how_the_runs_were_tuned(given):
    # Of 40 cells, 16 are left for training, which is too few for blocks.
    run("maxentmap", **given, TUNE="auc", RUNS=4, TEST_PERCENT=60, REPORT="r.html")
    methods = Path("r.html").read_text("utf-8").partition("We modelled")[2].partition("</p>")[0]
    assert "on 4 random folds" in methods
    assert "Each run chose its own settings" in methods
