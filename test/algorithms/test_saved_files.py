"""What the algorithms save, what maxent.jar leaves behind, and files of earlier versions."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from saved_support import by_formula, table_of
from support import (
    by_species,
    climate,
    read,
    refusal,
    rows,
    run,
    two_species,
    write,
    write_layers,
    write_records,
)

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture
def fitting(island, example):
    return example | {"CATEGORICAL": [island / "soil.tif"], "SAVED_MODELS": "models.json"}


@pytest.fixture
def projecting(island, example):
    return {
        "SAVED_MODELS": "models.json",
        "PREDICTORS": [island / "soil.tif", *example["PREDICTORS"]],
        "SCENARIOS": sorted(island.glob("future_hot/*.tif")),
        "STATIC": "soil",
        "MAPS": "maps",
    }


@pytest.mark.parametrize(
    "settings",
    [
        *({"FEATURES": features} for features in ("l", "lq", "lqp", "h", "t", "lqhpt")),
        {"BUFFER_KM": 40, "OUTPUT_FORMAT": "logistic", "THRESHOLD": "p10_presence"},
        {"BIAS_CORRECTION": "effort", "OUTPUT_FORMAT": "raw", "THRESHOLD": "min_presence"},
        {"BIAS_CORRECTION": "collections", "BUFFER_KM": 80, "RUNS": 4, "TEST_PERCENT": 25},
        {
            "TUNE": "auc",
            "TUNE_FEATURES": "l,lq",
            "KEEP_PREDICTORS": 3,
            "RUNS": 3,
            "TEST_PERCENT": 20,
        },
    ],
    ids=str,
)
def test_a_saved_model_maps_as_the_distribution_map_does(island, fitting, projecting, settings):
    if "BIAS_CORRECTION" in settings:
        fitting["COLLECTIONS"] = island / "collections.csv"
    future = [*projecting["SCENARIOS"], island / "soil.tif"]
    run("maxentmap", **fitting, **settings, PROJECTION=future, OUTPUT="a.tif", BINARY="b.tif")
    scale = {key: settings[key] for key in ("OUTPUT_FORMAT", "THRESHOLD") if key in settings}
    run("projectmodels", **projecting, **scale, RICHNESS="richness.tif", REPORT="a.html")
    np.testing.assert_allclose(
        read("maps/future_hot_suitability.tif"), read("a.tif"), rtol=1e-6, atol=1e-30
    )
    np.testing.assert_array_equal(read("richness.tif")[1], read("b.tif").sum(axis=0))


@pytest.mark.parametrize("algorithm", ["nullmodeltest", "tunemodels"])
def test_the_test_and_tuning_save_the_models_that_they_judged(fitting, projecting, algorithm):
    settings = {"TUNE": "omission", "TUNE_FEATURES": "l,lq", "TUNE_REGULARIZATION": "1,3"}
    more = {"REPLICATES": 19} if algorithm == "nullmodeltest" else {}
    judged = rows(run(algorithm, **fitting, **settings, **more)["OUTPUT"])
    table = table_of(run("projectmodels", **projecting))["baseline"]
    if algorithm == "nullmodeltest":
        passed = {row["species"]: row["p_value"] for row in judged if row["significant"]}
        assert dict(zip(table["species"], table["p_value"])) == passed
    fitting["SAVED_MODELS"], names = None, ";".join(table["species"])
    mapped = run("maxentmap", **fitting, **settings, SPECIES=names, OUTPUT="a.tif", SUMMARY="a.csv")
    assert mapped["MAPPED"] > 1
    np.testing.assert_allclose(read("maps/baseline_suitability.tif"), read("a.tif"), atol=1e-6)
    for row in judged:
        if row["species"] in table["species"] and row.get("chosen", 1):
            mapped_auc = float(by_species("a.csv")[row["species"]]["auc"])
            assert row["auc"] == pytest.approx(mapped_auc, abs=0.002)


@pytest.mark.parametrize("algorithm", ["nullmodeltest", "tunemodels", "maxentmap"])
def test_another_engine_is_refused_before_the_work(fitting, algorithm):
    pytest.importorskip("sklearn")
    assert "Only the built-in Maxent" in refusal(algorithm, **fitting, ENGINE="logistic")


def test_no_record_is_in_a_novel_cell_of_the_baseline_and_the_file_locates_none(small):
    transform, records = (101.23, 0.1, 0, 87.65, 0, -0.1), two_species()
    records = [(name, x + 91.23, y + 37.65) for name, x, y in records]
    layers = write_layers("there", climate(), transform)
    given = {"PREDICTORS": layers, "SAVED_MODELS": "models.json"}
    run("maxentmap", **given, OCCURRENCES=write_records("secret.csv", records), BACKGROUND=100)
    run("projectmodels", **given, MAPS="maps")
    x, y = np.transpose([xy for _, *xy in records])
    novelty = read("maps/baseline_novelty.tif")
    assert novelty.any()
    assert not novelty[((87.65 - y) * 10).astype(int), ((x - 101.23) * 10).astype(int)].any()
    text = Path("models.json").read_text(encoding="utf-8")
    numbers = np.array(re.findall(r"\d+\.\d+", text), float)
    assert abs(numbers[:, None] - np.append(x, y)).min() > 1e-4
    assert not re.search(f"secret|{re.escape(Path.cwd().name)}", text)


def test_classes_are_matched_by_name_and_an_unseen_one_is_novel(small):
    def soil(path, codes, labels):
        dataset = gdal.Open(str(write(path, codes.astype(np.uint8))), gdal.GA_Update)
        dataset.GetRasterBand(1).SetCategoryNames(labels)
        return Path(path).absolute()

    codes = (np.indices((30, 40))[1] >= 28) * 1
    today = soil("now/soil.tif", codes, ["sand", "clay"])
    run("maxentmap", **small, CATEGORICAL=[today], SAVED_MODELS="models.json", SPECIES="Aus bus")
    codes = 1 - codes
    codes[0] = 2
    later = [soil("later/soil.tif", codes, ["clay", "sand", "peat"])]
    given = {"PREDICTORS": [*small["PREDICTORS"], today], "SCENARIOS": later, "STATIC": "a, b, c"}
    run("projectmodels", SAVED_MODELS="models.json", **given, MAPS="maps")
    before, after = (read(f"maps/{name}_suitability.tif") for name in ("baseline", "soil"))
    assert '"class"' in Path("models.json").read_text(encoding="utf-8")
    assert np.array_equal(before[1:], after[1:])
    assert np.array_equal(read("maps/soil_novelty.tif"), codes == 2)


def test_a_predictor_that_was_constant_in_training_is_novel_where_it_changes(small):
    frost = np.zeros((30, 40), np.float32)
    small["PREDICTORS"] = [*small["PREDICTORS"], write("now/frost.tif", frost)]
    run("maxentmap", **small, SAVED_MODELS="models.json")
    frost[:3] = 2
    given = {"PREDICTORS": small["PREDICTORS"], "SCENARIOS": write("later/frost.tif", frost)}
    given |= {"SAVED_MODELS": "models.json", "STATIC": "a, b, c", "MAPS": "maps"}
    for measure in ("mask", "exdet", "shape", "aoa"):
        run("projectmodels", **given, NOVEL_CELLS=measure)
        today, later = (read(f"maps/{name}_suitability.tif")[0] for name in ("baseline", "frost"))
        assert np.array_equal(np.isnan(later), np.isnan(today) | (frost > 0))


def stored_layers():
    """The predictors of test/data/predictions.csv as rasters of one row, and its other columns."""
    table = np.genfromtxt(DATA / "predictions.csv", delimiter=",", names=True)
    names = ["heat", "rain", "soil"]
    return table, [write(f"{name}.tif", table[name][None].astype(np.float32)) for name in names]


def test_a_file_of_format_1_predicts_what_it_did_when_it_was_written():
    table, layers = stored_layers()
    given = {"SAVED_MODELS": DATA / "format-1.json", "PREDICTORS": layers}
    run("projectmodels", **given, MAPS="maps")
    expected = np.array([table[f"suitability_{number}"] for number in (1, 2)])
    present = np.array([table[f"present_{number}"] for number in (1, 2)])
    assert read("maps/baseline_suitability.tif")[:, 0] == pytest.approx(expected, abs=1e-6)
    assert np.array_equal(read("maps/baseline_presence.tif")[:, 0], present)
    assert np.array_equal(read("maps/baseline_novelty.tif")[0], table["novelty"])
    documented = by_formula(
        given["SAVED_MODELS"], np.array([*map(read, layers)]), table.dtype.names
    )
    assert documented[0][:, 0] == pytest.approx(expected, abs=2e-6)
    saved = json.loads(given["SAVED_MODELS"].read_text(encoding="utf-8"))
    kinds = {f[0] for one in saved["species"] for run_ in one["runs"] for f in run_["features"]}
    assert kinds == {"linear", "quadratic", "product", "hinge", "threshold", "class"}


@pytest.mark.parametrize("source", ["", "maxentResults.csv"])
def test_the_jars_folder_gives_its_own_maps_and_thresholds(source):
    table, layers = stored_layers()
    given = {"SAVED_MODELS": DATA / "jar" / source, "PREDICTORS": layers, "MAPS": "maps"}
    expected = np.array([table[f"jar_{number}"] for number in (1, 2)])
    results = {row["Species"]: row for row in rows(DATA / "jar/maxentResults.csv")}
    for rule, column in {
        "max_sss": "Maximum training sensitivity plus specificity",
        "p10_presence": "10 percentile training presence",
        "min_presence": "Minimum training presence",
    }.items():
        found = run("projectmodels", **given, THRESHOLD=rule, REPORT="a.html")
        names = table_of(found)["baseline"]["species"].tolist()
        assert names == ["Aus_bus", "Cus_dus"]
        assert read("maps/baseline_suitability.tif")[:, 0] == pytest.approx(expected, abs=1e-5)
        cuts = [[float(results[f"{n} (average)"][f"{column} Cloglog threshold"])] for n in names]
        assert np.array_equal(read("maps/baseline_presence.tif")[:, 0], expected >= cuts)
    assert "MESS alone" in found["log"]
    assert set(read("maps/baseline_novelty.tif").ravel()) == {0, 1}


def test_a_lambdas_file_alone_has_maps_and_no_areas():
    given = {"SAVED_MODELS": shutil.copy(DATA / "jar/Aus_bus_0.lambdas", "Aus.lambdas")}
    given["PREDICTORS"] = stored_layers()[1]
    table = table_of(run("projectmodels", **given, MAPS="maps", REPORT="a.html"))["baseline"]
    assert np.isnan(table["range_km2"]).all()
    assert np.isfinite(read("maps/baseline_suitability.tif")).all()
    assert "no threshold" in refusal("projectmodels", **given, RICHNESS="richness.tif")
    assert "would overwrite the models" in refusal("projectmodels", **given, LAMBDAS=Path())
    assert "Give TRAINING_AREA" in refusal("projectmodels", **given, NOVEL_CELLS="purv")
    Path("Aus.lambdas").write_text("heat, 1.0, 0, 1\nrain, ?, 0, 1\n")
    assert "line 2 has '?'" in refusal("projectmodels", **given)


def test_results_of_another_run_or_a_folder_without_models_are_refused():
    given = {"PREDICTORS": stored_layers()[1]}
    shutil.copytree(DATA / "jar", "jar")
    shutil.copy("jar/Cus_dus_0.lambdas", "jar/Aus_bus_0.lambdas")
    assert "from another run" in refusal("projectmodels", **given, SAVED_MODELS=Path("jar"))
    assert "no .lambdas file" in refusal("projectmodels", **given, SAVED_MODELS=Path())


def test_exported_lambdas_map_as_the_saved_models_do():
    given = {"PREDICTORS": stored_layers()[1]}
    run("projectmodels", **given, SAVED_MODELS=DATA / "format-1.json", LAMBDAS="jar", MAPS="ours")
    run("projectmodels", **given, SAVED_MODELS=Path("jar"), MAPS="again")
    ours, again = (read(f"{folder}/baseline_suitability.tif") for folder in ("ours", "again"))
    assert again == pytest.approx(ours, abs=1e-6)
    shutil.copy(DATA / "jar/Aus_bus_0.lambdas", "jar/Earlier.lambdas")
    found = run("projectmodels", **given, SAVED_MODELS=DATA / "format-1.json", LAMBDAS="jar")
    assert "such as Earlier.lambdas" in found["log"]


def test_the_jars_maps_of_borneo(shared):
    folder = shared / "reference/jar_project"
    current, future = (sorted(shared.glob(f"data/borneo/{t}/*.asc")) for t in ("current", "future"))
    given = {"PREDICTORS": [*current, folder / "belt.tif"], "SCENARIOS": future, "STATIC": "belt"}
    run("projectmodels", SAVED_MODELS=folder / "Macaranga_conifera.lambdas", **given, MAPS="maps")
    for ours, theirs in (("baseline", "current"), ("future", "future")):
        expected = read(folder / f"conifera_{theirs}.tif")
        np.testing.assert_allclose(read(f"maps/{ours}_suitability.tif"), expected, atol=1e-5)


def test_the_borneo_mammals_from_the_gbif_file_to_richness(shared, qgis_process):
    current, future = (
        [shared / f"data/borneo/{time}/bio{number}_borneo.asc" for number in (5, 6, 7, 15, 17)]
        for time in ("current", "future")
    )
    records = shared / "data/borneo/records/mammals_gbif.csv"
    given = {"PREDICTORS": current, "SCENARIOS": future, "OCCURRENCES": records, "REPLICATES": 19}
    given |= {"COLLECTIONS": records, "collectionbiastest:BIAS": "bias.csv"}
    given |= {"nullmodeltest:VERDICTS": "a.csv", "nullmodeltest:SAVED_MODELS": "models.json"}
    given |= {"projectmodels:RANGES": "b.csv", "projectmodels:RICHNESS": "b.tif"}
    qgis_process.run("recordstorichness", **given)
    significant = [row["species"] for row in rows("a.csv") if row["significant"] == "1"]
    table = table_of("b.csv")
    assert table["future"]["species"].tolist() == significant != []
    for richness, scenario in zip(read("b.tif"), table.values()):
        # Within 8 degrees of the equator, a cell of 5 arc-minutes has 84.7 to 85.5 km².
        assert np.nansum(richness) * 85.3 == pytest.approx(scenario["range_km2"].sum(), rel=0.005)
