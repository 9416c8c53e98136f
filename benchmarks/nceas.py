"""Maps and verdicts, judged by the independent surveys of Elith et al. (2020)."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cache

import data
import numpy as np
from false_positives import rate, verdicts
from nichecheck import core
from nichecheck.core.models.comparison import compare_candidates
from nichecheck.core.models.tuning import RULES, best
from osgeo import osr
from scipy.stats import mannwhitneyu

PREDICTORS = {
    "CAN": "alt asp2 ontprec ontslp onttemp ontveg watdist",
    "NZ": "age deficit hillshade mas mat r2pet slope sseas toxicats tseas vpd",
    "SA": "sabio2 sabio4 sabio5 sabio6 sabio12 sabio15 sabio17 sabio18",
}
CATEGORICAL = {"ontveg", "age", "toxicats"}
NEW_ZEALAND_MAP_GRID = 27200
REPLICATES = 99

Scores = dict[str, np.ndarray]
"""By region, each species' survey AUC."""


@dataclass(frozen=True)
class Region:
    """A site is a cell, and the target group is all of the region's records."""

    names: list[str]
    species: dict[str, core.Cells]
    pools: dict[str, core.Pool]
    surveyed: np.ndarray
    """(survey sites, predictors)"""
    found: dict[str, np.ndarray]
    """By species, the survey sites at which it was present."""

    def study(self, correction: str, method: core.Method | None = None) -> core.Study:
        known = [self.pools[name].cells.values for name in ("area", "collections")]
        classes = {
            column: np.unique(np.vstack(known)[:, column])
            for column, name in enumerate(self.names)
            if name in CATEGORICAL
        }
        cells = self.pools["area" if correction == "none" else correction].background(10_000, 1)
        background = core.Background(cells, classes, self.names, known)
        return core.Study(background, method, correction=correction)


def read_table(name: str) -> dict[str, np.ndarray]:
    with (data.DATA / f"nceas/{name}.csv").open(encoding="utf-8") as file:
        return {column[0]: np.array(column[1:]) for column in zip(*csv.reader(file))}


def numbers(table: dict[str, np.ndarray], columns: list[str]) -> np.ndarray:
    return np.column_stack([table[column].astype(float) for column in columns])


def degrees(places: np.ndarray, epsg: int) -> np.ndarray:
    source = osr.SpatialReference()
    source.ImportFromEPSG(epsg)
    target = source.CloneGeogCS()
    for crs in (source, target):
        crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return np.array(osr.CoordinateTransformation(source, target).TransformPoints(places))[:, :2]


@cache
def region(code: str) -> Region:
    records, random, surveys, environment = (
        read_table(code + part) for part in ("train_po", "train_bg", "test_pa", "test_env")
    )
    names = PREDICTORS[code].split()
    sites = np.vstack([numbers(table, ["x", "y", *names]) for table in (records, random)])
    places, first, ids = np.unique(sites[:, :2], return_index=True, return_inverse=True, axis=0)
    places = degrees(places, NEW_ZEALAND_MAP_GRID) if code == "NZ" else places
    cells = core.Cells(np.arange(len(places)), sites[first, 2:].astype(np.float32), places)
    recorded, background = np.split(ids.ravel(), [len(records["spid"])])
    pools = core.collection_pools(cells, core.count_effort(cells, recorded, records["spid"]))
    species = {
        name: cells.take(np.unique(recorded[records["spid"] == name]))
        for name in np.unique(records["spid"]).tolist()
    }
    return Region(
        names,
        species,
        {"area": core.Pool(cells.take(np.unique(background))), **pools},
        numbers(environment, names),
        {name: surveys[name] == "1" for name in species},
    )


def survey_auc(suitability: np.ndarray, found: np.ndarray) -> float:
    """By scipy, and so independently of the AUC under test."""
    present, absent = suitability[found], suitability[~found]
    return mannwhitneyu(present, absent).statistic / (len(present) * len(absent))


def map_auc(here: Region, study: core.Study, name: str) -> float:
    """One species' map, scored on the surveys."""
    fitted = core.fit_distribution(study, here.species[name], core.Protocol(importance=False))
    return survey_auc(fitted.predict(here.surveyed)[0], here.found[name])


@cache
def survey_aucs(correction: str, engine: str = "maxent") -> Scores:
    """Those of the untuned models."""
    scores = {}
    for code in PREDICTORS:
        here = region(code)
        study = here.study(correction, core.Method(engine))
        scores[code] = np.array([map_auc(here, study, name) for name in here.species])
    return scores


def tuned_aucs(code: str, correction: str) -> np.ndarray:
    """(species, RULES). One comparison of the candidates serves every rule."""
    here, aucs = region(code), []
    study = here.study(correction, core.Method(tuning=core.Tuning()))
    for name, cells in here.species.items():
        candidates = compare_candidates(study, name, cells).candidates
        measures = {
            measure: np.array([[candidate.measures[measure]] for candidate in candidates])
            for measure in candidates[0].measures
        }
        for rule in RULES:
            chosen = candidates[best(rule, measures)[0]].settings
            method = core.Method("maxent", chosen.features, chosen.regularization)
            aucs.append(map_auc(here, core.Study(study.background, method), name))
    return np.reshape(aucs, (-1, len(RULES)))


def by_region(scores: Scores) -> list[str]:
    """The mean within each region, and the mean of those."""
    means = [aucs.mean() for aucs in scores.values()]
    return [f"{mean:.4f}" for mean in (*means, np.mean(means))]


def difference(scores: Scores, others: Scores) -> str:
    """That between two means, with its standard error from the species within each region."""
    gaps = [scores[code] - others[code] for code in scores]
    error = np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps)) / len(gaps)
    return f"{np.mean([gap.mean() for gap in gaps]):+.4f} ({error:.4f})"


def survey_maps() -> None:
    """Untuned Maxent under each bias correction."""
    rows = [[name, *by_region(survey_aucs(name))] for name in ("none", "collections", "effort")]
    data.print_table("Survey AUC by bias correction", ["correction", *PREDICTORS, "mean"], rows)


def survey_ensemble() -> None:
    """The ensemble beside its Maxent alone."""
    rows = []
    for correction in ("collections", "effort"):
        scores = survey_aucs(correction, "ensemble")
        rows.append([correction, *by_region(scores), difference(scores, survey_aucs(correction))])
    header = ["correction", *PREDICTORS, "mean", "above Maxent (standard error)"]
    data.print_table("Survey AUC of the ensemble", header, rows)


def survey_tuning() -> None:
    """Each rule on the default grid and folds."""
    rows = []
    for correction in ("effort", "none"):
        untuned = survey_aucs(correction)
        tuned = {code: tuned_aucs(code, correction) for code in PREDICTORS}
        rows.append([correction, "untuned", *by_region(untuned), ""])
        for column, rule in enumerate(RULES):
            scores = {code: aucs[:, column] for code, aucs in tuned.items()}
            rows.append([correction, rule, *by_region(scores), difference(scores, untuned)])
    header = ["correction", "rule", *PREDICTORS, "mean", "change (standard error)"]
    data.print_table("Survey AUC by tuning rule", header, rows)


def survey_verdicts() -> None:
    """Each test's verdicts against the `effort` null, and the survey AUC of the tested model."""
    rows = []
    for statistic, correction in (("training", "none"), ("gain", "effort")):
        passed, aucs = {}, dict(survey_aucs(correction))
        for code in PREDICTORS:
            here = region(code)
            results = core.null_model_test(
                here.study(correction),
                here.species,
                {"effort": here.pools["effort"]},
                replicates=REPLICATES,
                statistic=statistic,
            )
            passed[code] = np.array([result.verdict for result in results])
        for scores in (passed, aucs):
            scores["all"] = np.concatenate(list(scores.values()))
        for verdict in np.unique(passed["all"])[::-1]:
            groups = [aucs[code][passed[code] == verdict] for code in passed]
            means = [f"{group.mean():.3f} ({len(group)})" if len(group) else "" for group in groups]
            rows.append([statistic, correction, verdict, *means])
    header = ["statistic", "correction", "verdict", *PREDICTORS, "all species"]
    data.print_table("Survey AUC (species) by verdict", header, rows)


def ensemble_verdicts(size: int, collecting: str, seed: int) -> list[bool]:
    """A target group of 20 species without a niche, each found where mammals were collected."""
    rng, area = np.random.default_rng([size, seed]), data.area(*data.BORNEO_SIX)
    visits = core.count_effort(area.cells, area.records(data.MAMMALS)[1])
    chances = visits if collecting == "as recorded" else 1.0 * (visits > 0)
    species = [data.draw(rng, area.cells, size, chances) for _ in range(20)]
    names, ids = np.repeat(np.arange(20), size), np.concatenate([cells.ids for cells in species])
    pool = area.pools(names, ids)["effort"]
    method = core.Method("ensemble", seed=seed)
    study = core.Study(pool.background(10_000, seed), method, correction="effort")
    return verdicts(study, species, {"effort": pool}, replicates=19, statistic="withheld")


def ensemble_calibration() -> None:
    """Ten target groups for each case. Species of 12 cells get random folds, and of 30 blocks."""
    rows = []
    for case in ((12, "as recorded"), (30, "as recorded"), (30, "even")):
        found = [verdict for seed in range(10) for verdict in ensemble_verdicts(*case, seed)]
        rows.append([*case, len(found), rate(found)])
    header = ["cells", "collecting", "species", "significant"]
    data.print_table("False positives of the ensemble", header, rows)


PARTS = (survey_maps, survey_ensemble, survey_tuning, survey_verdicts, ensemble_calibration)
