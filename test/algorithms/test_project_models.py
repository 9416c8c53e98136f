"""Saved models under scenarios, against sums that are made here from plain formulas."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from nichecheck.layers.output.styles import counting
from nichecheck.layers.rasters import reader
from nichecheck.layers.rasters.bands import Raster
from nichecheck.layers.rasters.scenarios import group_scenarios
from osgeo import gdal
from saved_support import NAMES, by_formula, ground_km2, made_up_models, table_of
from support import (
    Log,
    climate,
    read,
    refusal,
    run,
    snapshot,
    write,
    write_box,
    write_layers,
)

TODAY = climate()
WARM = TODAY + np.float32([3, 1, 0])[:, None, None]
COLD = TODAY - np.float32([1, 2, 1])[:, None, None]
PERIODS = {"now": TODAY, "warm": WARM}
RASTERS = {name: f"{name.lower()}.tif" for name in ("RICHNESS", "ENDEMISM", "AGREEMENT")}


@pytest.fixture
def given():
    return {
        "SAVED_MODELS": made_up_models(TODAY, 11),
        "PREDICTORS": write_layers("now", TODAY),
        "SCENARIOS": [*write_layers("warm", WARM), write("cold.tif", COLD, names=NAMES)],
    }


def outside_training(values, training=TODAY):
    """Novel by MESS, and by PURV, with a regression for each pair."""
    cells, found = training.reshape(3, -1).astype(float), np.zeros((2, *values.shape[1:]), bool)
    for y in range(3):
        for x in range(3):
            slope = 0 if x == y else np.polyfit(cells[x], cells[y], 1)[0]
            trained, residual = cells[y] - slope * cells[x], values[y] - slope * values[x]
            found[int(x != y)] |= abs(residual - residual.clip(trained.min(), trained.max())) > 1e-5
    return found


@pytest.mark.parametrize("shape", [(30, 40), (270, 530)])
@pytest.mark.parametrize("novel_cells", ["keep", "mask"])
def test_every_output_equals_plain_sums(shape, novel_cells):
    today = climate(shape=shape)
    warm, cold = today + (WARM - TODAY)[:, :1, :1], today + (COLD - TODAY)[:, :1, :1]
    today[0, :2], warm[1, 1:4], cold[2, :, -3:] = np.nan, np.nan, np.nan
    models = made_up_models(TODAY, 11)
    result = run(
        "projectmodels",
        SAVED_MODELS=models,
        PREDICTORS=write_layers("now", today),
        SCENARIOS=[*write_layers("warm", warm), write("cold.tif", cold, names=NAMES)],
        NOVEL_CELLS=novel_cells,
        MAPS="maps",
        **RASTERS,
    )
    table, km2, presence = table_of(result["OUTPUT"]), ground_km2(shape), []
    for band, (name, values) in enumerate({"baseline": today, "warm": warm, "cold": cold}.items()):
        suitability, suitable = by_formula(models, values)
        mess, purv = outside_training(values)
        novel, missing = mess | purv, np.isnan(values).any(axis=0)
        unknown = missing | (novel & (novel_cells == "mask"))
        present = suitable & ~unknown
        presence.append(np.where(unknown, np.nan, present))
        before, now = presence[0], presence[-1]
        gain, loss = (before == 0) & (now == 1), (before == 1) & (now == 0)
        for column, cells in {
            "range_km2": present,
            "stable_km2": (before == 1) & present,
            "gain_km2": gain,
            "loss_km2": loss,
            "novel_km2": present & novel,
            "novel_gain_km2": gain & novel,
            "unknown_km2": (before == 1) & unknown,
            "masked_km2": suitable & unknown & ~missing,
        }.items():
            assert table[name][column] == pytest.approx((cells * km2).sum(axis=(1, 2)), rel=1e-4)
        stable, gained, lost = (table[name][f"{kind}_km2"] for kind in ("stable", "gain", "loss"))
        whole = stable + lost + table[name]["unknown_km2"]
        assert whole == pytest.approx(table["baseline"]["range_km2"], rel=1e-12)
        assert table[name]["change_percent"] == pytest.approx(100 * (gained - lost) / whole)
        assert table[name]["no_dispersal_change_percent"] == pytest.approx(-100 * lost / whole)

        def same(found, expected, **tolerance):
            np.testing.assert_allclose(found, expected, **tolerance)

        same(
            read(f"maps/{name}_suitability.tif"), np.where(unknown, np.nan, suitability), atol=2e-6
        )
        same(read(f"maps/{name}_novelty.tif"), np.where(missing, np.nan, mess + 2 * purv))
        same(read("richness.tif")[band], now.sum(axis=0))
        weights = 1 / table[name]["range_km2"][:, None, None]
        same(read("endemism.tif")[band], (now * weights).sum(axis=0), rtol=1e-5)
        if band:
            change = np.select([np.isnan(before + now), loss, gain, present], [4, 1, 3, 2])
            same(read(f"maps/{name}_change.tif"), np.where(missing, np.nan, change))
    same(read("maps/baseline_presence.tif"), presence[0])
    known = np.isfinite(presence[1:]).sum(axis=0)
    shares = np.nansum(presence[1:], axis=0) / np.where(known, known, np.nan)
    same(read("agreement.tif"), shares)
    assert ("where the baseline has no data" in result["log"]) == (novel_cells == "keep")
    assert table["warm"]["gain_km2"].any() and table["warm"]["loss_km2"].any()
    assert table["warm"]["novel_km2" if novel_cells == "keep" else "masked_km2"].any()
    assert ("'warm' has no data in a part of today's range" in result["log"]) == (
        novel_cells == "keep"
    )


def test_areas_agree_on_a_geographic_and_an_equal_area_copy_of_a_grid():
    north = (10, 0.5, 0, 72, 0, -1)
    given = {"SAVED_MODELS": made_up_models(TODAY, 4)}
    files = [write(f"{name}.tif", values, north, names=NAMES) for name, values in PERIODS.items()]
    geographic = table_of(run("projectmodels", **given, PREDICTORS=files[0], SCENARIOS=files[1]))
    for epsg, bounds in {3035: (43e5, 20e5, 60e5, 56e5), 3857: (11e5, 51e5, 34e5, 118e5)}.items():
        options = {"dstSRS": f"EPSG:{epsg}", "xRes": 4000, "yRes": 4000, "dstNodata": np.nan}
        copies = [Path(f"{epsg}/{file.name}") for file in files]
        copies[0].parent.mkdir()
        for file, copy in zip(files, copies):
            gdal.Warp(str(copy), str(file), outputBounds=bounds, errorThreshold=0, **options)
        found = table_of(run("projectmodels", **given, PREDICTORS=copies[0], SCENARIOS=copies[1]))
        for column in ("range_km2", "stable_km2", "novel_km2"):
            assert found["warm"][column] == pytest.approx(geographic["warm"][column], rel=0.01)


def test_the_results_do_not_depend_on_threads_or_on_the_other_species(given):
    everyone = table_of(run("projectmodels", **given, THREADS=1))
    two = table_of(run("projectmodels", **given, THREADS=4, SPECIES="species_9; Species 2"))
    assert two["warm"]["species"].tolist() == ["Species 2", "Species 9"]
    for column in ("range_km2", "loss_km2", "novel_km2"):
        assert np.array_equal(two["warm"][column], everyone["warm"][column][[2, 9]])
    assert "nearest names are: Species 10" in refusal("projectmodels", **given, SPECIES="Spcies 10")


def test_the_significant_species_are_the_default(given):
    given["SAVED_MODELS"] = made_up_models(TODAY, 3, p_values=[0.5, 0.01, None])
    table = table_of(run("projectmodels", **given))["warm"]
    assert (table["species"].tolist(), table["p_value"].tolist()) == (["Species 1"], [0.01])
    assert run("projectmodels", **given, SPECIES="all")["PROJECTED"] == 3
    given["SAVED_MODELS"] = made_up_models(TODAY, 2, p_values=[0.5, 0.2])
    assert "None of the 2 saved species is significant" in refusal("projectmodels", **given)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("{}/{v}.tif", ["ssp245", "ssp585"]),
        ("future/{v}_{}.tif", ["2050", "2070"]),
        ("future/{v}_{}.tif", ["low", "high"]),
        ("future/{}_{v}_2070.tif", ["MIROC6_ssp245", "UKESM1_ssp245"]),
        ("{}/2070/{v}.tif", ["miroc", "ukesm"]),
        ("future/wc2.1_10m_{v}_{}.tif", ["ssp245_2041-2060", "ssp585_2061-2080"]),
    ],
)
def test_layers_are_sorted_into_scenarios(given, pattern, names):
    expected = table_of(run("projectmodels", **given))
    given["SCENARIOS"] = [
        write(pattern.format(name, v=NAMES[index]), values[index])
        for index in (2, 0, 1)
        for name, values in zip(names, (WARM, COLD))
    ]
    found = table_of(run("projectmodels", **given))
    for (name, table), wanted, twin in zip(list(found.items())[1:], names, ("warm", "cold")):
        assert name.startswith(wanted.partition("_")[0])
        assert np.array_equal(table["range_km2"], expected[twin]["range_km2"])
    assert len(found) == 3


@pytest.mark.parametrize(
    ("pattern", "parts", "names"),
    [
        ("{}{n}", ["cc45bi50", "cc45bi70", "mr85bi70"], ["cc45bi50", "cc45bi70", "mr85bi70"]),
        (
            "CHELSA_bio{n}_{}_V.2.1",
            ["2041-2070_gfdl-esm4_ssp126", "2041-2070_mri-esm2-0_ssp126"],
            ["gfdl-esm4", "mri-esm2-0"],
        ),
        ("bio_{n}_{}", ["run1", "run2"], ["run1", "run2"]),
    ],
)
def test_downloads_in_one_folder_are_sorted_into_scenarios(pattern, parts, names):
    numbers = (1, 2, 12, 19)
    files = [write(f"{pattern.format(part, n=n)}.tif", TODAY[0]) for n in numbers for part in parts]
    rasters, known = [Raster(str(file)) for file in files], [f"bio{n}" for n in numbers]
    found = group_scenarios(rasters, known, lambda bands: len(bands) == len(numbers))
    assert found == {name: rasters[index :: len(parts)] for index, name in enumerate(names)}


def test_a_scenario_that_lacks_a_layer_is_refused_unless_it_is_static(given):
    expected = table_of(run("projectmodels", **given))["warm"]["range_km2"]
    given["SCENARIOS"] = given["SCENARIOS"][:2]
    assert "'warm': 'c' has no layer" in refusal("projectmodels", **given)
    found = table_of(run("projectmodels", **given, STATIC="c"))
    assert np.array_equal(found["warm"]["range_km2"], expected)
    assert "STATIC names 'soil'" in refusal("projectmodels", **given, STATIC="soil")
    given["SCENARIOS"] = [write(f"mixed/{n}.tif", WARM[0]) for n in ("a_2050", "b_2070", "c_2070")]
    assert "'2050': 'b' has no layer" in refusal("projectmodels", **given)
    for one, other in (("ssp245", "ssp585"), ("MIROC6_2070", "UKESM1-0-LL_2070")):
        files = (f"a_{one}", f"b_{other}", f"c_{other}")
        given["SCENARIOS"] = [write(f"{one}/{name}.tif", WARM[0]) for name in files]
        assert "'b' has no layer" in refusal("projectmodels", **given)
    given["PREDICTORS"].pop()
    assert "do not match the models: 'c' has no layer" in refusal("projectmodels", **given)


def test_layers_of_other_names_are_paired_by_partners_or_by_order(given):
    expected = table_of(run("projectmodels", **given))["warm"]["range_km2"]
    given["PREDICTORS"][0] = write("now/heat.tif", TODAY[0])
    given["SCENARIOS"] = [write("warm.tif", WARM[::-1], names=["c", "b", "hot"])]
    found = table_of(run("projectmodels", **given, PARTNERS="a=heat, a=hot"))
    assert np.array_equal(found["warm"]["range_km2"], expected)
    assert "'b=wet', which names no" in refusal(
        "projectmodels", **given, PARTNERS="a=heat, a=hot, b=wet"
    )
    given["SCENARIOS"] = [write("warm.tif", WARM)]
    found = table_of(run("projectmodels", **given, PAIR_BY="order"))
    assert np.array_equal(found["warm"]["range_km2"], expected)


def test_a_scenario_on_another_grid_has_change_only_with_warp(given):
    expected = table_of(run("projectmodels", **given))["warm"]
    finer = (10, 0.05, 0, 50, 0, -0.05)
    given["SCENARIOS"] = write_layers("fine/warm", WARM.repeat(2, 1).repeat(2, 2), finer)
    alone = table_of(run("projectmodels", **given, MAPS="maps", REPORT="a.html"))["warm"]
    assert alone["range_km2"] == pytest.approx(expected["range_km2"])
    assert np.isnan(alone["loss_km2"]).all()
    assert read("maps/warm_presence.tif").shape == (11, 60, 80)
    assert "Turn on WARP" in refusal("projectmodels", **given, RICHNESS="richness.tif")
    warped = table_of(run("projectmodels", **given, WARP=True))["warm"]
    assert np.array_equal(warped["loss_km2"], expected["loss_km2"])


def test_a_study_area_and_a_larger_scenario_are_cut_to_the_baseline(given):
    wider = np.pad(WARM, [(0, 0), (5, 0), (5, 0)], "edge")
    given["SCENARIOS"] = write_layers("wide/warm", wider, (9.5, 0.1, 0, 50.5, 0, -0.1))
    area = write_box("area.geojson", 11, 48, 13, 49)
    table = table_of(run("projectmodels", **given, STUDY_AREA=area, RICHNESS="richness.tif"))
    present = by_formula(given["SAVED_MODELS"], WARM)[1][:, 10:20, 10:30]
    assert np.array_equal(read("richness.tif")[1], present.sum(axis=0))
    km2 = (present * ground_km2((30, 40))[10:20]).sum(axis=(1, 2))
    assert table["warm"]["range_km2"] == pytest.approx(km2, rel=1e-4)
    nowhere = write_box("nowhere.geojson", 31, 48, 33, 49)
    assert "holds no cell" in refusal("projectmodels", **given, STUDY_AREA=nowhere)


def test_layers_in_other_units_are_refused(given):
    factors = np.float32([10, 1, 1])[:, None, None]
    tenths = {"SCENARIOS": write_layers("tenths", WARM * factors)}
    assert "'tenths': The projection seems" in refusal("projectmodels", **given | tenths)
    kelvin = {"PREDICTORS": write_layers("kelvin", TODAY + 273), "SCENARIOS": []}
    assert "looks like other units" in refusal("projectmodels", **given | kelvin)
    assert "Check that the units" in run("projectmodels", **given | kelvin, SAME_UNITS=True)["log"]


@pytest.mark.parametrize("measure", ["mess", "purv", "exdet", "mop", "shape", "aoa"])
def test_each_measure_masks_the_cells_that_its_own_map_calls_novel(given, measure):
    layers = {"PREDICTORS": given["PREDICTORS"], "PROJECTION": write_layers("hot", WARM + 3)}
    if measure in ("mess", "purv", "exdet"):
        score = read(run(f"{measure}map", **layers)["OUTPUT"])
        novel = (score < 0) | ((score > 1) & (measure == "exdet"))
    else:
        novel = read(run("distancemap", **layers, METHOD=measure, NOVEL="n.tif")["NOVEL"]) == 1
    given["SCENARIOS"] = layers["PROJECTION"]
    run(
        "projectmodels",
        **given,
        NOVEL_CELLS=measure,
        MAPS="maps",
        REPORT="a.html",
        SPECIES="Species 1",
    )
    assert 0 < novel.mean() < 1
    assert np.array_equal(np.isnan(read("maps/hot_suitability.tif")), novel)


def test_species_with_their_own_training_areas_get_their_own_novelty(given):
    areas = [TODAY[:, :, :20], TODAY[:, :, 15:]]
    given["SAVED_MODELS"] = made_up_models(TODAY, 2, areas=areas)
    run("projectmodels", **given, MAPS="maps", REPORT="a.html")
    for found, area in zip(read("maps/warm_novelty.tif"), areas):
        mess, purv = outside_training(WARM, area)
        assert np.array_equal(found, mess + 2 * purv)


def test_distances_need_the_layers_that_the_models_were_fitted_on(given):
    given["PREDICTORS"] = write_layers("elsewhere", TODAY + 12)
    assert "do not span them" in refusal("projectmodels", **given, NOVEL_CELLS="shape")


def test_names_stay_text(given):
    names = ["../<script>x</script>", "=1+1", "$x_{$", "Aus/bus", "aus_bus"]
    given["SAVED_MODELS"] = made_up_models(TODAY, 5, names=names)
    given["SCENARIOS"] = write_layers("<b>&$", WARM) + write_layers("x/baseline", COLD)
    before = set(snapshot())
    run("projectmodels", **given, OUTPUT="a.csv", MAPS="maps", LAMBDAS="jar", REPORT="a.html")
    assert {path.parts[0] for path in set(snapshot()) - before} == {
        "a.csv",
        "maps",
        "jar",
        "a.html",
    }
    assert len(list(Path("jar").iterdir())) == 5
    assert len(list(Path("maps").glob("*_suitability.tif"))) == 3
    page = Path("a.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "<b>" not in page and "&lt;script&gt;" in page
    assert "\n=1+1" not in Path("a.csv").read_text(encoding="utf-8")


def test_the_report_names_the_scenarios_and_its_figures_are_the_tables(given):
    table = table_of(run("projectmodels", **given, REPORT="a.html", **RASTERS))["warm"]
    page = Path("a.html").read_text(encoding="utf-8").replace("&#x27;", "'")
    changes = table["change_percent"]
    assert (
        f"In 'warm' the ranges of {(changes < 0).sum()} species shrink and those of "
        f"{(changes > 0).sum()} grow, with a median change of {np.median(changes):+.1f}%; "
        f"{table['novel_km2'].sum() / table['range_km2'].sum():.1%} of the range area" in page
    )
    listed = re.findall(r">(Species \d+)<", page.partition("Winners and losers")[2])[:11]
    assert listed != sorted(listed) and len(set(listed)) == 11
    assert "onto the scenarios 'warm' and 'cold'" in page
    style = Path("richness.qml").read_text(encoding="utf-8")
    top = float(re.search('classificationMax="(.*?)"', style)[1])
    assert top == counting(np.nanmax(read("richness.tif")))[-1][0]


@pytest.mark.parametrize("percent", [10, 50, 86, 90])
def test_a_cancel_leaves_no_file_or_folder(given, percent):
    log, before = Log(), snapshot()
    log.progressChanged.connect(lambda done: done >= percent and log.cancel())
    outputs = {"MAPS": "new/maps", "LAMBDAS": "jar", "OUTPUT": "a.csv", "REPORT": "a.html"}
    assert "Cancelled" in refusal("projectmodels", feedback=log, **given, **outputs, **RASTERS)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer NicheCheck"),
        (lambda text: text.replace('"hinge"', '"spline"'), "features[1][0] must be one of"),
        (lambda _: json.dumps({"type": "FeatureCollection"}), "not a file of saved models"),
        (lambda _: "[" * 100_000, "not a file of saved models"),
        (lambda _: "", "not a file of saved models"),
    ],
)
def test_a_bad_file_gets_a_clear_error(given, spoil, message):
    file = given["SAVED_MODELS"]
    file.write_text(spoil(file.read_text(encoding="utf-8")), encoding="utf-8")
    assert message in refusal("projectmodels", **given)


def test_an_oversized_file_is_refused_unread_and_the_models_are_never_overwritten(given):
    assert "overwrite the input" in refusal("projectmodels", **given, OUTPUT=given["SAVED_MODELS"])
    with given["SAVED_MODELS"].open("r+b") as file:
        file.truncate(101_000_000)
    assert "limit for saved models is 100 MB" in refusal("projectmodels", **given)


def test_each_layer_is_read_once_for_all_species(given, monkeypatch):
    cells, original = [], reader.read_window
    monkeypatch.setattr(
        reader,
        "read_window",
        lambda band, window: cells.append(window.size) or original(band, window),
    )
    run("projectmodels", **given, SAME_UNITS=True, MAPS="maps", **RASTERS)
    assert sum(cells) == 3 * TODAY.size


def test_rasters_without_a_crs_that_fit_no_degrees_are_refused(given):
    given["PREDICTORS"] = write_layers("bare", TODAY, (5e5, 100, 0, 5e6, 0, -100), None)
    assert "CRS" in refusal("projectmodels", **given | {"SCENARIOS": []})
