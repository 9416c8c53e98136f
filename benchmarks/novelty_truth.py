"""Which novelty measure marks the cells where a projection is most wrong, from virtual species."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import data
import numpy as np
from nichecheck import core
from nichecheck.core.novelty.distance import spatial_blocks
from scipy.special import log_expit, logsumexp
from scipy.stats import rankdata

SPECIES = 50
"""For each column of the tables."""
PRESENCES = 100
SAMPLED_CELLS = 10_000
REGIONS, REGION_CELLS = 10, 10_000
APPALACHIA_STEP = 3
"""Only every third row and column is used, so that a region spans about 280 km."""
WRONG_ABOVE = 0.25
"""A cell is wrong if its suitability, from 0 to 1, is off by more."""
WORST_SHARE = 0.1
IMPORTANT_PERCENT = 5
BIOCLIM = (5, 6, 7, 15, 17, 1, 2, 3, 4, 8, 9, 10, 11, 12, 13, 14, 16, 18, 19)
"""The five of Engler & Rödder come first. A species depends on some of those only."""
BRAZIL_LGM_BANDS = [0, 2, 3, 1]
"""In the order of today's."""

Marks = dict[str, tuple[np.ndarray, np.ndarray]]
"""By measure: a score that is high in unfamiliar cells, and the cells that it calls novel."""


@dataclass(frozen=True)
class Case:
    """A training area on a grid of so many columns, and (cells, predictors) values elsewhere."""

    training: core.Cells
    columns: int
    projection: np.ndarray


def borneo(predictors: int) -> list[Case]:
    """From today to the future."""
    now, later = (
        data.area(*(data.DATA / f"borneo/{time}/bio{n}_borneo.asc" for n in BIOCLIM[:predictors]))
        for time in ("current", "future")
    )
    return [Case(now.cells, now.shape[1], later.cells.values)]


def brazil() -> list[Case]:
    """From today to the Last Glacial Maximum."""
    now, then = data.area(*data.BRAZIL), data.area(data.DATA / "brazil/CHELSA_LGM_CCSM4.tif")
    return [Case(now.cells, now.shape[1], then.cells.values[:, BRAZIL_LGM_BANDS])]


def appalachia(predictors: int) -> list[Case]:
    """From the cells around each of some random ones to a sample of all the rest."""
    layers = (data.DATA / f"appalachia/climate/bio_{n}.tif" for n in BIOCLIM[:predictors])
    area, rng, cases = data.area(*layers), np.random.default_rng(0), []
    rows, columns = np.divmod(area.cells.ids, area.shape[1])
    on_grid = (rows % APPALACHIA_STEP == 0) & (columns % APPALACHIA_STEP == 0)
    cells = area.cells.take(np.flatnonzero(on_grid))
    for centre in rng.choice(cells.places, REGIONS):
        order = np.argsort(((cells.places - centre) ** 2).sum(axis=1), kind="stable")
        near, far = order[:REGION_CELLS], rng.choice(order[REGION_CELLS:], SAMPLED_CELLS, False)
        cases.append(Case(cells.take(np.sort(near)), area.shape[1], cells.values[far]))
    return cases


def niche(rng: np.random.Generator, training: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A random species' log density, from two or three of the first five predictors.

    Each response is a bell or a sigmoid, centred on one training cell and 0.5 to 1.5 standard
    deviations wide.
    """
    used = rng.choice(min(training.shape[1], 5), rng.integers(2, 4), False)
    centre = training[rng.integers(len(training)), used]
    width = training[:, used].std(axis=0, dtype=float) * rng.uniform(0.5, 1.5, len(used))
    is_bell, direction = rng.random(len(used)) < 0.5, rng.choice([-1, 1], len(used))

    def log_density(values: np.ndarray) -> np.ndarray:
        steps = (values[:, used] - centre) / width
        return np.where(is_bell, -(steps**2) / 2, log_expit(2 * direction * steps)).sum(axis=1)

    return log_density


def true_cloglog(background: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """What a perfect model would map, from the log densities of both sets of cells."""
    total = logsumexp(background)
    entropy = -np.exp(background - total) @ (background - total)
    return 1 - np.exp(-np.exp(projection - total + entropy))


def similarities(training: np.ndarray, projection: np.ndarray) -> Marks:
    """MESS, PURV and both, of (predictors, cells) values. One predictor has only MESS."""
    area, names = core.training_from(training), list(map(str, range(len(training))))
    mess = core.Mess(area, names).score(projection)
    purv = core.Purv(area, names).score(projection) if len(names) > 1 else mess
    return {
        "MESS": (-mess.score, mess.novel),
        "PURV": (-purv.score, purv.novel),
        "MESS or PURV": (-np.minimum(mess.score, purv.score), mess.novel | purv.novel),
    }


def projections(case: Case, species: int, seed: int) -> Iterator[tuple[np.ndarray, Marks]]:
    """For each species, the error of its projected cloglog map and the measures' marks."""
    rng, cells = np.random.default_rng(seed), case.training
    study = core.Study(core.sample_cells(cells, SAMPLED_CELLS, 1))
    training, later = core.training_from(cells.values.T), case.projection.T.astype(float)
    blocks = spatial_blocks(*np.divmod(cells.ids, case.columns))

    def distance(measure: core.Mop | core.Shape | core.AreaOfApplicability) -> tuple:
        found = measure.score(later)
        return found.score, found.novel

    exdet = core.ExDet(training).score(later)
    marks = similarities(cells.values.T, later) | {
        # Cells outside a range rank above those in a new combination.
        "ExDet": (np.where(exdet.nt1 < 0, 1 - exdet.nt1, -1 / (1 + exdet.nt2)), exdet.novel),
        "MOP": distance(core.Mop(training)),
        "Shape": distance(core.Shape(training)),
        "AOA": distance(core.AreaOfApplicability(training)),
        "AOA, blocks": distance(core.AreaOfApplicability(training, folds=blocks)),
    }
    for _ in range(species):
        log_density = niche(rng, cells.values)
        presences = data.draw(rng, cells, PRESENCES, np.exp(log_density(cells.values)))
        model = core.fit_distribution(study, presences, core.Protocol())
        truth = true_cloglog(*map(log_density, (study.background.cells.values, later.T)))
        weighted = distance(core.AreaOfApplicability(training, model.importance, blocks))
        error = np.abs(model.predict(case.projection)[0] - truth)
        important = model.importance >= IMPORTANT_PERCENT
        fewer = similarities(cells.values.T[important], later[important])
        by_model = {
            f"{name}, important predictors": fewer[name] for name in ("MESS", "MESS or PURV")
        }
        yield error, marks | {"AOA, blocks, weights": weighted} | by_model


def auc(score: np.ndarray, worst: np.ndarray) -> float:
    """The chance that one of the worst cells scores above another cell. 0.5 if there are none."""
    if worst.all() or not worst.any():
        return 0.5
    return (rankdata(score)[worst].mean() - (worst.sum() + 1) / 2) / (~worst).sum()


def mean_and_error(values: np.ndarray, weights: np.ndarray) -> str:
    """A weighted mean with its standard error."""
    mean = np.average(values, weights=weights)
    return f"{mean:.2f} ({np.linalg.norm(weights * (values - mean)) / weights.sum():.2f})"


def figures_of(cases: list[Case]) -> dict[str, np.ndarray]:
    """By measure, a row for each species with the figures that `summary` names."""
    figures = defaultdict(list)
    for seed, case in enumerate(cases):
        for error, marks in projections(case, SPECIES // len(cases), seed):
            wrong, worst = error > WRONG_ABOVE, error >= np.quantile(error, 1 - WORST_SHARE)
            unmasked = {"no mask": (np.zeros(len(error)), np.zeros(len(error), bool))}
            for name, (score, novel) in (unmasked | marks).items():
                shares = np.mean([wrong, novel, wrong & novel], axis=1)
                figures[name].append([auc(score, wrong), auc(score, worst), *shares])
    return {name: np.array(rows) for name, rows in figures.items()}


def summary(figures: np.ndarray) -> dict[str, str]:
    """One measure's entry in each table."""
    for_wrong, for_worst, wrong, novel, caught = figures.T
    kept = 1 - novel.mean()
    return {
        "AUC for the wrong cells (standard error)": mean_and_error(for_wrong, wrong),
        "AUC for each species' worst tenth": mean_and_error(for_worst, np.ones(len(wrong))),
        "Masked: of all cells / of the wrong": (
            f"{novel.mean():.0%} / {caught.sum() / wrong.sum():.0%}"
        ),
        "Wrong, of the kept cells": (
            f"{(wrong - caught).mean() / kept:.1%}" if kept > 0.001 else "none kept"
        ),
    }


def novelty() -> None:
    """Maxent models of virtual species, projected where their true suitability is known."""
    columns = {
        "Borneo, 5": borneo(5),
        "Borneo, 19": borneo(19),
        "Brazil, 4": brazil(),
        "Appalachia, 5": appalachia(5),
        "Appalachia, 19": appalachia(19),
    }
    tables: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cases in columns.values():
        for name, figures in figures_of(cases).items():
            for title, entry in summary(figures).items():
                tables[title][name].append(entry)
    for title, table in tables.items():
        data.print_table(
            title, ["measure", *columns], [[name, *row] for name, row in table.items()]
        )
