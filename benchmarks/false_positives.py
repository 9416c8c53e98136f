"""How often species without a niche are called significant at 5%."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import data
import numpy as np
from nichecheck import core
from nichecheck.core.models.evaluation import training
from nichecheck.core.nulltests.significance import compare
from nichecheck.core.nulltests.simulation import Experiment, Request, simulate
from nichecheck.core.sampling.geography import zone_km2
from scipy.ndimage import gaussian_filter

TESTS = {
    "AUC, area": ("none", "area", "training"),
    "AUC, collections": ("none", "collections", "training"),
    "AUC, effort": ("none", "effort", "training"),
    "withheld, effort": ("none", "effort", "withheld"),
    "gain, collections": ("collections", "collections", "gain"),
    "gain, effort": ("effort", "effort", "gain"),
}
"""The correction, the null and the statistic."""


def verdicts(
    study: core.Study, species: Iterable[core.Cells], pools: Mapping[str, core.Pool], **options
) -> list[bool]:
    """Of the species that get one."""
    results = core.null_model_test(study, dict(enumerate(species)), pools, **options)
    return [result.significant for result in results if result.significant is not None]


def rate(found: Sequence[bool]) -> str:
    return f"{np.mean(found):.1%}"


def study_of(pools: Mapping[str, core.Pool], correction: str) -> core.Study:
    pool = pools["area" if correction == "none" else correction]
    return core.Study(pool.background(10_000, 1), correction=correction)


def shuffled() -> None:
    """Real records with their names dealt anew, so that only the collecting is left in them."""
    rng, area, rows = np.random.default_rng(0), data.area(*data.BORNEO_SIX), []
    for title, path, shuffles in (("Macaranga", data.MACARANGA, 30), ("mammals", data.MAMMALS, 4)):
        names, ids = area.records(path)
        even, found = core.Study(area.cells), {test: [] for test in TESTS}
        for seed in range(shuffles):
            names = rng.permutation(names)
            species, pools = area.by_species(names, ids).values(), area.pools(names, ids)
            for test, (correction, null, statistic) in TESTS.items():
                background = even if correction == "none" else study_of(pools, correction)
                study = core.Study(
                    background.background, core.Method(seed=seed), correction=correction
                )
                found[test] += verdicts(
                    study, species, {null: pools[null]}, replicates=19, statistic=statistic
                )
        rows.append([title, len(found["gain, effort"]), *map(rate, found.values())])
    data.print_table("Shuffled names", ["records", "species", *TESTS], rows)


def calibration() -> None:
    """600 species of 6 to 40 cells, drawn by numpy from the cells of each null."""
    rng, rows = np.random.default_rng(0), []
    for title, layers, path in (
        ("Borneo", data.BORNEO_SIX, data.MACARANGA),
        ("Appalachia", data.PAPER_FIVE, data.DIAPENSIACEAE),
    ):
        area = data.area(*layers)
        pools = area.pools(*area.records(path))
        rows.append([title])
        for correction, null, statistic in TESTS.values():
            pool, sizes = pools[null], (6, 12, 20, 28, 40) * 120
            species = [data.draw(rng, pool.cells, size, pool.weights) for size in sizes]
            study = study_of(pools, correction)
            rows[-1].append(rate(verdicts(study, species, {null: pool}, statistic=statistic)))
    data.print_table("Random species", ["area", *TESTS], rows)


def latitudes() -> None:
    """300 species of each size, scattered evenly over the globe's surface on a grid in degrees."""
    rng, rows = np.random.default_rng(0), []
    for south, north, step in ((10, 75, 0.25), (-90, 90, 1)):
        tops = np.arange(north, south, -step)
        noise = gaussian_filter(rng.normal(size=(3, len(tops), 120)), (0, 6, 6))
        trends = np.array([-0.5, 0.2, 0])[:, None, None] * abs(tops)[:, None]
        values = (trends + 4 * noise / noise.std()).reshape(3, -1).T.astype(np.float32)
        cells = core.Cells(np.arange(len(values)), values)
        areas = np.repeat(zone_km2(tops - step, tops, step), 120)
        for weights in (None, areas):
            pool = core.Pool(replace(cells, weights=weights))
            rows.append([f"{south} to {north}", "equal" if weights is None else "area"])
            for size in (20, 60, 200):
                # On a sphere, the sine of the latitude is uniform.
                sines = rng.uniform(*np.sin(np.radians([south, north])), (300, 2 * size))
                ids = (north - np.degrees(np.arcsin(sines))) // step * 120
                ids = ids.astype(int) + rng.integers(120, size=ids.shape)
                species = [cells.take(np.sort([*dict.fromkeys(row)][:size])) for row in ids]
                study = study_of({"area": pool}, "none")
                rows[-1].append(rate(verdicts(study, species, {"area": pool})))
    header = ["latitudes", "CELL_WEIGHTS", "20 cells", "60 cells", "200 cells"]
    data.print_table("Species that are even on the ground", header, rows)


def buffers() -> None:
    """400 random species of 12 and 30 cells, each with a buffer of its own."""
    rng, cells, rows = np.random.default_rng(0), data.area(*data.BORNEO_SIX).cells, []
    pool = core.Pool(cells)
    for km, size in ((20, 10_000), (50, 10_000), (50, 1000)):
        study = core.Study(pool.background(size, 1), buffers=core.Buffers(pool, km, size, 1))
        species = [data.draw(rng, cells, count) for count in (12, 30) * 200]
        rows.append([km, size, rate(verdicts(study, species, {"area": pool}, replicates=399))])
    data.print_table("Buffers", ["BUFFER_KM", "BACKGROUND", "significant"], rows)


def procedures() -> None:
    """300 random species of 30 cells, whose choices are repeated on the null sets, or are not."""
    rng, rows = np.random.default_rng(0), []
    for title, layers, method in (
        ("keep 4 of 20", data.BORNEO, core.Method(keep_predictors=4)),
        *(
            (f"tune by {rule}", data.BORNEO_SIX, core.Method(tuning=core.Tuning(rule)))
            for rule in ("auc", "omission", "aicc")
        ),
        (
            "keep 3 of 6, then tune by auc",
            data.BORNEO_SIX,
            core.Method(keep_predictors=3, tuning=core.Tuning("auc")),
        ),
    ):
        cells = data.area(*layers).cells
        study, repeated, afterwards = core.Study(cells, method), [], []
        experiment = Experiment(study, {"area": core.Pool(cells)})
        (nulls,) = simulate(experiment, [Request("area", 30, 599)], None, lambda _: None)
        for _ in range(10):
            # Thirty species at a time, which is far quicker than one by one.
            (sets,) = study.training(_random_sets(rng, cells, 30))
            fitted = method.fit(sets)
            for number, auc in enumerate(fitted.auc().tolist()):
                repeated.append(compare(auc, nulls.deciding).p_value <= 0.05)
                afterwards.append(auc > _highest_null_auc(rng, study, fitted.settings(number)))
        rows.append([title, rate(repeated), rate(afterwards)])
    header = ["procedure", "repeated on every null set", "done first, and tested afterwards"]
    data.print_table("Selection and tuning", header, rows)


def candidates() -> None:
    """The same 480 random sets of 30 cells, tuned as species and as null sets."""
    rng, rows = np.random.default_rng(0), []
    for layers, tuning in (
        (data.BORNEO_SIX, core.Tuning("auc")),
        (data.BORNEO_SIX, core.Tuning("omission")),
        (data.BORNEO, core.Tuning("auc")),
    ):
        cells = data.area(*layers).cells
        study = core.Study(cells, core.Method(tuning=tuning))
        batches = [_random_sets(rng, cells, 24) for _ in range(20)]
        (chosen, aucs), (null_chosen, null_aucs) = (
            _tuned(study, batches, precise) for precise in (True, False)
        )
        same = rate([one == other for one, other in zip(chosen, null_chosen)])
        critical = np.quantile(null_aucs, 0.95)
        shift = f"{null_aucs.mean() - aucs.mean():+.4f}"
        rows.append([len(layers), tuning.rule, same, shift, rate(list(aucs > critical))])
    header = ["predictors", "rule", "same winner", "shift in mean AUC", "species above the 95%"]
    data.print_table("A null set's candidates", header, rows)


def _tuned(study: core.Study, batches: Sequence[core.Cells], precise: bool):
    """Each set's winning candidate and training AUC."""
    chosen, aucs = [], []
    for sets in batches:
        fitted = study.method.fit(next(study.training(sets, precise=precise)))
        chosen += fitted.candidates
        aucs.append(fitted.auc())
    return chosen, np.concatenate(aucs)


def _random_sets(rng: np.random.Generator, cells: core.Cells, count: int) -> core.Cells:
    return cells.take(np.sort([rng.choice(len(cells), 30, False) for _ in range(count)]))


def _highest_null_auc(rng: np.random.Generator, study: core.Study, settings) -> float:
    """Of 19 sets at a species' chosen settings. To exceed it is a p of 0.05."""
    (sets,) = study.training(_random_sets(rng, study.background.cells, 19), precise=False)
    kept = np.tile(np.isin(study.background.names, settings.predictors), (19, 1))
    method = core.Method(features=settings.features, regularization=settings.regularization)
    return training(method, replace(sets, predictors=kept)).deciding.max()


PARTS = (shuffled, calibration, latitudes, buffers, procedures, candidates)
