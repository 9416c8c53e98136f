"""Cells made up for the tests that need no QGIS."""

from dataclasses import replace

import numpy as np
from nichecheck.core import Cells
from nichecheck.core.example_island import make_island


def random_area(seed, cells=900):
    """Three skewed predictors of few values, so that every knot of the jar is ours, and a class."""
    rng = np.random.default_rng(seed)
    first = rng.gamma(4, 3, cells)
    values = [
        first,
        first + rng.normal(0, 6, cells),
        rng.uniform(5, 40, cells),
        rng.integers(0, 4, cells),
    ]
    places = np.stack([np.arange(cells) % 30, -(np.arange(cells) // 30)], axis=1) * 0.1
    return rng, Cells(np.arange(cells), np.round(values).T.astype(np.float32), places)


def island_area():
    """The land cells of the example island, with its four climate layers."""
    layers = np.array(list(make_island(1).current.values()))
    rows, columns = np.nonzero(np.isfinite(layers[0]))
    places = np.stack([columns * 0.05, -rows * 0.05], axis=1)
    return Cells(np.arange(len(rows)), layers[:, rows, columns].T.astype(np.float32), places)


def island_cases():
    """The island's species, and two backgrounds: all land, and collection cells with effort."""
    island, area = make_island(1), island_area()
    ids = np.cumsum(np.isfinite(island.soil)).reshape(island.soil.shape) - 1
    found = {one.name: np.unique(ids[tuple(one.cells.T)]) for one in island.species + island.others}
    visited, effort = np.unique(np.concatenate([*found.values()]), return_counts=True)
    species = {one.name: area.take(found[one.name]) for one in island.species}
    return species, {"area": area, "effort": replace(area.take(visited), weights=effort)}


def draw(rng, cells, count, weights=None):
    """A set drawn by numpy, and so independently of the pools under test."""
    chances = None if weights is None else weights / weights.sum(dtype=float)
    return cells.take(np.sort(rng.choice(len(cells), count, False, chances)))


def random_sets(rng, cells, sets, count):
    return cells.take(np.sort([rng.choice(len(cells), count, False) for _ in range(sets)]))


def fit(study, sets, precise=False):
    (data,) = study.training(sets, precise=precise)
    return study.method.fit(data)


def measure(statistic, study, sets):
    (data,) = study.training(sets, precise=False)
    measured = statistic(study.method, data)
    return measured.values, measured.converged
