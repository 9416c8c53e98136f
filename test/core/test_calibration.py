"""Random species must be significant about 5% of the time under the null they come from."""

from dataclasses import replace

import numpy as np
import pytest
import slow
from generated import draw, island_area
from nichecheck.core import (
    Cells,
    Method,
    Pool,
    SpatialPool,
    Study,
    Tuning,
    null_model_test,
    sample_cells,
)
from nichecheck.core.models.evaluation import STATISTICS, Measured
from nichecheck.core.nulltests.simulation import Experiment, Request, _shares, simulate
from nichecheck.core.parallel.tasks import threads
from nichecheck.core.sampling.samples import Reservoir
from scipy.stats import binom


@pytest.fixture(scope="module")
def area():
    return island_area()


def significant(area, species, pools, **options):
    study = Study(sample_cells(area, 1000, 1), Method())
    with threads() as executor:
        results = null_model_test(
            study, dict(enumerate(species)), pools, executor=executor, **options
        )
    return sum(result.significant for result in results)


@pytest.mark.parametrize(
    ("null", "statistic"),
    [
        ("area", "training"),
        ("collections", "training"),
        ("effort", "training"),
        ("effort", "withheld"),
    ],
)
def test_false_positives_on_a_sampled_background(area, null, statistic):
    rng = np.random.default_rng(1)
    cells = area if null == "area" else draw(rng, area, 600, area.values[:, 0].astype(float))
    weights = np.exp(cells.values[:, 3] / 400.0).astype(float) if null == "effort" else None
    species = [draw(rng, cells, count, weights) for count in (6, 9, 12, 16, 22) * 80]
    found = significant(
        area, species, {null: Pool(cells, weights)}, replicates=299, statistic=statistic
    )
    assert binom.ppf(0.002, 400, 0.05) <= found <= binom.ppf(0.998, 400, 0.05)


def test_the_spatial_null_clears_blobs_that_the_area_null_passes(area):
    rng = np.random.default_rng(2)
    blobs = [
        draw(rng, area, 14, np.exp(-((area.places - centre) ** 2).sum(axis=1) / (2 * 0.4**2)))
        for centre in area.places[rng.choice(len(area), 100)]
    ]
    assert significant(area, blobs, {"area": Pool(area)}, replicates=19) > 70
    assert significant(area, blobs, {"spatial": SpatialPool(area)}, replicates=19) <= 10


def test_spatial_sets_keep_the_count_and_the_distances(area):
    rng = np.random.default_rng(3)
    blob = draw(rng, area, 25, np.exp(-((area.places - area.places[3000]) ** 2).sum(axis=1) / 0.5))
    sets = SpatialPool(area).draw(rng, 60, blob)
    assert (np.diff(sets, axis=1) > 0).all()
    assert len(np.unique(sets)) > 900
    spans = [
        slow.haversine_km(own[:, None], own).mean() for own in (blob.places, *area.places[sets])
    ]
    assert spans[1:] == pytest.approx([spans[0]] * 60, rel=0.15)


def test_tasks_cover_every_replicate_once_and_start_with_a_batch():
    for replicates, size in np.random.default_rng(0).integers(1, [400, 40], (500, 2)).tolist():
        shares = _shares(replicates, size)
        assert [own for share in shares for own in share] == list(range(replicates))
        assert all(share.start % size == 0 and 0 < len(share) <= 2 * size for share in shares)


def test_weighted_draws_match_drawing_one_cell_at_a_time():
    weights = np.array([30.0, 8, 4, 2, 1, 1, 1, 1])
    rng = np.random.default_rng(4)
    ours = Pool(Cells(np.arange(8), np.zeros((8, 1))), weights).draw(rng, 8000, 4)
    plain = np.array([rng.choice(8, 4, False, weights / weights.sum()) for _ in range(8000)])
    assert (np.diff(ours, axis=1) > 0).all()
    assert np.bincount(ours.ravel()) / 8000 == pytest.approx(
        np.bincount(plain.ravel()) / 8000, abs=0.025
    )


@pytest.mark.parametrize("blocks", [1, 7, 60])
def test_a_sample_does_not_depend_on_how_cells_arrive(area, blocks):
    reservoir = Reservoir(200, seed=5, stream=0)
    for part in np.array_split(np.random.default_rng(blocks).permutation(len(area)), blocks):
        reservoir.add(area.ids[part], area.values[part])
    assert (reservoir.sample()[0].ids == sample_cells(area, 200, 5).ids).all()


def drawn_sets(monkeypatch, count, replicates, nulls=("area",), **method):
    area = Cells(np.arange(3000), np.random.default_rng(0).integers(500, size=(3000, 12)))

    def note(_, data):
        return Measured(data.sets.ids, np.ones(len(data), bool))

    monkeypatch.setitem(STATISTICS, "training", replace(STATISTICS["training"], compute=note))
    experiment = Experiment(Study(area, Method(**method)), dict.fromkeys(nulls, Pool(area)))
    requests = [Request(null, count, replicates) for null in nulls]
    return simulate(experiment, requests, None, lambda _: None)[-1].values


@pytest.mark.parametrize(
    ("count", "total", "last"),
    [(6, 18_996_733, [872, 1821, 2070]), (40, 125_852_470, [203, 323, 417])],
)
def test_a_seed_keeps_drawing_the_same_sets(monkeypatch, count, total, last):
    drawn = drawn_sets(monkeypatch, count, 2100)
    assert (len(drawn), np.sum(drawn), drawn[-1][:3].tolist()) == (2100, total, last)


def test_a_null_set_depends_only_on_the_seed_the_null_its_size_and_its_number(monkeypatch):
    sets = drawn_sets(monkeypatch, 20, 999, ["effort"], features="lq")
    for method in ({"features": "lqh"}, {"tuning": Tuning()}, {"tuning": Tuning("aicc")}):
        assert (drawn_sets(monkeypatch, 20, 999, ["area", "effort"], **method) == sets).all()
    assert (drawn_sets(monkeypatch, 20, 45, ["effort"]) == sets[:45]).all()
    for other in ({"nulls": ["area"]}, {"nulls": ["effort"], "seed": 2}):
        assert (drawn_sets(monkeypatch, 20, 999, **other) != sets).any(axis=1).all()
