"""Every report, drawn from the core's results alone."""

import html
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import harness
import numpy as np
import pytest
from generated import draw, island_area
from nichecheck import core
from nichecheck.core.models.refits import Refits
from nichecheck.core.models.responses import marginal_responses, with_alone
from nichecheck.core.models.species import fit_species
from nichecheck.core.novelty.moments import Moments
from nichecheck.core.nulltests.simulation import Experiment
from nichecheck.core.nulltests.species import clustering
from nichecheck.layers.output.styles import distance_ramp
from nichecheck.reports import bias, curve, distribution, novelty, nullmodel, tuning
from nichecheck.reports.data_words import Ground
from nichecheck.reports.distance import distance_report
from nichecheck.reports.mapped import Mapped, MapResults, NovelCells, Scenario
from nichecheck.reports.methods import Run

AREA = core.sample_cells(island_area(), 1500, 1)
NAMES = ["heat", "cold", "rain", "season"]
STUDY = core.Study(AREA, names=NAMES)
GROUND = Ground((0, 40, 9, 49), (1, 1), "WGS 84", "degree")
RECORDS = {f"Aus {cells}": 2 * cells for cells in (8, 12, 24)}
SIZES = {"area": len(AREA), "collections": 99}
RUN = Run(STUDY, SIZES, False, GROUND, RECORDS, 500, [], ["A note."], lambda: None)
POOLS = {"area": core.Pool(AREA)}
PICTURE = SimpleNamespace(image=np.eye(9), bounds=(0, 40, 9, 49), is_geographic=True)


@pytest.fixture(scope="module")
def species():
    rng = np.random.default_rng(0)
    rain = AREA.values[:, 2].astype(float)
    return {f"Aus {n}": draw(rng, AREA, n, np.exp(rain / (20 * n))) for n in (8, 12, 24)}


def figures(page):
    return page.count("data:image/png")


def test_reports_and_core_import_neither_qgis_nor_gdal():
    files = [
        path for name in ("core", "reports") for path in (harness.CHECKOUT / name).rglob("*.py")
    ]
    modules = ", ".join(map(harness.module_of, files))
    code = f"import sys; sys.modules.update(qgis=None, osgeo=None); import {modules}"
    done = subprocess.run([sys.executable, "-c", code], cwd=harness.home() / "plugins")
    assert done.returncode == 0


def test_null_model_report(species):
    pools = POOLS | {"spatial": core.SpatialPool(AREA)}
    results = core.null_model_test(STUDY, species, pools, replicates=19, statistic="withheld")
    experiment = Experiment(STUDY, pools, "withheld")
    distances = {name: clustering(experiment, cells, 19, 30) for name, cells in species.items()}
    page = nullmodel.null_model_report(RUN, 19, 0.05, experiment, results, distances, PICTURE)
    assert figures(page) == 8
    assert "of the 3 species tested" in page


def test_bias_and_curve_reports(species):
    result = core.collection_bias_test(
        STUDY, core.Pool(species["Aus 24"]), POOLS["area"], replicates=19
    )
    assert figures(bias.bias_report(RUN, 19, 0.05, result, 24, [], PICTURE)) == 2
    points = core.fit_curve(core.null_points(STUDY, POOLS, [5, 6, 7], replicates=19))
    assert figures(curve.curve_report(RUN, 19, 0.05, ["area"], points, [])) == 1


@pytest.mark.parametrize(("count", "pictures"), [(1, 9), (3, 18)])
def test_distribution_report(species, count, pictures):
    protocol, names = core.Protocol(runs=2, test_percent=25), list(species)[-count:]
    models = [fit_species(STUDY, name, species[name], protocol) for name in names]
    responses, jackknives = {}, {}
    for model in models:
        given = STUDY, species[model.name], model.distribution
        refits = Refits(*given)
        responses[model.name] = with_alone(marginal_responses(*given), refits.alone(), "cloglog")
        jackknives[model.name] = refits.jackknife()
    today, later = (
        Mapped(
            GROUND,
            81,
            dict.fromkeys(names, share),
            dict.fromkeys(names, PICTURE),
            dict.fromkeys(names, NovelCells(PICTURE, novel, 0.5)),
        )
        for share, novel in ((0.076, 0), (0.647, 0.25))
    )
    places = {name: species[name].places for name in names}
    scenario = Scenario("<2070>", later, True)
    results = MapResults(
        protocol, "max_sss", models, today, scenario, places, responses, jackknives, True
    )
    page = html.unescape(written := distribution.distribution_report(RUN, results))
    assert figures(page) == pictures
    assert "<2070>" not in written
    assert (
        "7.6% of the study area today, and in 64.7% of the cells of the scenario '<2070>'" in page
    )
    assert "25.0% are novel" in page


def test_tuning_report(species):
    study = core.Study(STUDY.background, core.Method(tuning=core.Tuning("aicc")))
    result = core.compare_candidates(study, "Aus 24", species["Aus 24"])
    centres = {"Aus 24": species["Aus 24"].places}
    page = tuning.tuning_report(replace(RUN, study=study), [result], centres, PICTURE)
    assert figures(page) == 3
    assert "Of 20 candidates for Aus 24" in page


def test_novelty_reports():
    training, later = core.training_from(AREA.values.T), AREA.values.T + 2 * np.eye(4, 1)
    run = novelty.NoveltyRun(
        NAMES, "here", 100, training, Moments.of(later), later, [], lambda: None
    )
    purv = core.Purv(training, NAMES)
    shares = purv.score(later).flagged / len(AREA)
    page = novelty.purv_report(
        run, purv, np.array([1, 2, 3, 4]), shares, np.arange(4), [PICTURE] * 3
    )
    assert "heat ~ cold" in page
    # Three maps, the correlations, and one plot for all the pairs of the predictor that moved.
    assert figures(page) == 5
    assert figures(novelty.mess_report(run, 5, np.arange(4), PICTURE)) == 1
    assert figures(novelty.exdet_report(run, 4, np.ones((2, 4), int), PICTURE)) == 2
    for kind in (core.Mop, core.Shape, core.AreaOfApplicability):
        measure = kind(training)
        found = measure.score(later)
        page = distance_report(
            run,
            measure,
            novel=int(found.novel.sum()),
            outside=found.flagged,
            sample=(found.score, found.novel),
            ramp=distance_ramp(found.score.max(), measure.threshold),
            pictures=[PICTURE] * 2,
        )
        assert figures(page) == 3
        assert f"{found.novel.mean():.1%} of the 1,500 cells" in page
