"""How a model is fitted."""

from __future__ import annotations

from ...core import limits
from ...core.models.procedure import ENGINES, Method
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition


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
        "maxent is built in, and by far the fastest. elapid needs the Python package elapid; "
        "logistic, randomforest and boosting need scikit-learn.",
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
            "A larger study area is sampled down to this many.",
            10_000,
            10,
        ),
        seed(),
    ]


def seed() -> Definition:
    return p.number(
        "SEED", "Random seed", "The same data, settings and seed give the same numbers.", 1, 0
    )


def read(job: Job) -> Method:
    """The model settings."""
    limits.BACKGROUND.check(job.integer("BACKGROUND"))
    return Method(
        job.text("ENGINE") if job.defines("ENGINE") else "maxent",
        job.text("FEATURES"),
        job.number("REGULARIZATION"),
        job.integer("SEED"),
    )


def warn_of_unconverged(job: Job, fits: int) -> None:
    """Report fits that stopped early."""
    if fits:
        job.warn(f"{fits:,} fits stopped short of the optimum. Their values are used as they are.")
