"""How a model is fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core import limits
from ...core.errors import NicheCheckError
from ...core.models.fitted_sets import Settings
from ...core.models.procedure import ENGINES, Method
from ...core.models.study import CORRECTIONS
from ...core.models.tuning import RULES, Tuning
from ...core.sampling.folds import FOLD_KINDS
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition
from . import collections


def min_cells() -> Definition:
    return p.number(
        "MIN_CELLS",
        "Fewest cells",
        "A species with fewer gets a row that says so, and no model.",
        5,
        2,
    )


def engine() -> Definition:
    return p.choice(
        "ENGINE",
        "Modelling method",
        "maxent is built in, and by far the fastest. ensemble averages it with trees. elapid "
        "needs the Python package elapid, and the others need scikit-learn.",
        ENGINES,
    )


def settings() -> list[Definition]:
    return [
        p.text(
            "FEATURES",
            "Feature classes",
            "Letters out of lqhpt: linear, quadratic, hinge, product, threshold. auto is linear "
            "below 10 cells, adds quadratic from 10 and hinge from 15.",
            "auto",
        ),
        p.number(
            "REGULARIZATION", "Regularization multiplier", "Higher gives smoother models.", 1.0, 0
        ),
        p.number(
            "BACKGROUND",
            "Background cells",
            "A larger background is sampled down to this many.",
            10_000,
            10,
        ),
        p.choice(
            "CELL_WEIGHTS",
            "Cells count by",
            "area: a cell counts by its ground area, which shrinks towards the poles on a grid in "
            "degrees. equal: every cell counts the same, as in maxent.jar.",
            ("area", "equal"),
        ),
        seed(),
    ]


def bias_correction(default: str) -> Definition:
    return p.choice(
        "BIAS_CORRECTION",
        "Bias correction",
        "The background of the model. none: the study area. collections: the cells where "
        "collectors went. effort: the same, weighted by collecting effort. auto: effort if "
        "collections are given, else none.",
        _starting_with(default, ("auto", *CORRECTIONS)),
    )


def tune(default: str = "none") -> Definition:
    return p.choice(
        "TUNE",
        "Tuning rule",
        "How feature classes and the multiplier are chosen. auc: the highest validation AUC. "
        "omission: the lowest omission at the 10th percentile, then that AUC. aicc: the lowest "
        "AICc. none: those given as Feature classes and Regularization multiplier.",
        _starting_with(default, ("none", *RULES)),
    )


def grid() -> list[Definition]:
    usual = Tuning()
    return [
        p.text(
            "TUNE_FEATURES",
            "Feature classes to try",
            "Choices of letters, with commas between them.",
            ",".join(usual.features),
        ),
        p.text(
            "TUNE_REGULARIZATION",
            "Multipliers to try",
            "Numbers with commas between them, and with a point for decimals.",
            ",".join(map(str, usual.multipliers)),
        ),
    ]


def refinements() -> list[Definition]:
    """What the algorithms that model species all take, beside the correction and the tuning."""
    return [
        p.choice(
            "FOLDS",
            "Validation folds",
            "auto: four spatial blocks from 20 cells, else four random folds. jackknife leaves out "
            "each cell in turn.",
            FOLD_KINDS,
        ),
        p.number(
            "KEEP_PREDICTORS",
            "Predictors to keep",
            "Drop each model's least important predictor and refit, until so many are left. "
            "0 keeps all.",
            0,
            0,
        ),
        p.number(
            "BUFFER_KM",
            "Background buffer (km)",
            "Above 0, a species' background is the cells within this ground distance of its own.",
            0.0,
            0,
        ),
        min_cells(),
        engine(),
        *settings(),
    ]


def _starting_with(default: str, words: Sequence[str]) -> list[str]:
    return sorted(words, key=lambda word: word != default)


def seed() -> Definition:
    return p.number(
        "SEED", "Random seed", "The same data, settings and seed give the same numbers.", 1, 0
    )


def read(job: Job) -> Method:
    """The model settings."""
    limits.BACKGROUND.check(job.integer("BACKGROUND"))
    method = Method(
        "maxent", job.text("FEATURES"), job.number("REGULARIZATION"), job.integer("SEED")
    )
    if not job.defines("TUNE"):
        return method
    return replace(
        method,
        engine=job.text("ENGINE"),
        tuning=_tuning(job) if job.text("TUNE") != "none" else None,
        folds=job.text("FOLDS"),
        keep_predictors=job.integer("KEEP_PREDICTORS"),
    )


def correction(job: Job) -> str:
    """The bias correction, with `auto` settled."""
    if not job.defines("BIAS_CORRECTION"):
        return "none"
    chosen, collected = job.text("BIAS_CORRECTION"), collections.are_given(job)
    if chosen == "auto":
        return "effort" if collected else "none"
    if chosen != "none" and not collected:
        raise NicheCheckError(
            f"BIAS_CORRECTION '{chosen}' needs COLLECTIONS or COLLECTION_RASTER: where collectors "
            "went."
        )
    return chosen


def _tuning(job: Job) -> Tuning:
    try:
        multipliers = tuple(map(float, job.words("TUNE_REGULARIZATION")))
    except ValueError:
        raise NicheCheckError(
            f"TUNE_REGULARIZATION is '{job.text('TUNE_REGULARIZATION')}'. Give numbers with commas "
            "between them, such as '0.5,1,2'."
        ) from None
    return Tuning(job.text("TUNE"), tuple(job.words("TUNE_FEATURES")), multipliers)


def settings_cells(settings: Settings) -> dict[str, Any]:
    """The columns `features`, `regularization` and `predictors` of a table."""
    return {**vars(settings), "predictors": ";".join(settings.predictors)}


def warn_of_unconverged(job: Job, fits: int) -> None:
    """Report fits that stopped early."""
    if fits:
        job.warn(f"{fits:,} fits stopped short of the optimum. Their values are used as they are.")
