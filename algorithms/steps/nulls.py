"""Which null models are run, and how they are judged."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ...core.errors import NicheCheckError
from ...core.models.evaluation import Measured
from ...core.nulltests.nulls import NULLS, check_nulls, in_order, usual_nulls
from ...core.nulltests.significance import check_replicates
from ...core.parallel.tasks import Progress
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition
from . import collections, procedure

FIRST_ESTIMATE_SECONDS = 5.0


def choice(*, per_species: bool = True) -> Definition:
    offered = [name for name, null in NULLS.items() if per_species or not null.per_species]
    kinds = " ".join(f"{name}: {NULLS[name].chance}." for name in offered)
    return p.choice(
        "NULLS",
        "Null models (if none is ticked, effort decides with collections, else area)",
        f"What a model is compared with. {kinds} The last of these that is run decides. "
        "By default area, and with collections also collections and effort. With a bias "
        "correction, the null of the same name.",
        offered,
        several=True,
    )


def replicates() -> Definition:
    return p.number("REPLICATES", "Replicates", "Random sets per null distribution.", 999, 1)


def alpha() -> Definition:
    return p.number(
        "ALPHA",
        "Significance level",
        "One-sided. A p-value at or below it is significant.",
        0.05,
        0,
        1,
    )


def values_output() -> Definition:
    return p.table_output("NULL_VALUES", "Null values", "The statistic of every random set.")


def read(job: Job) -> list[str]:
    """The nulls to run, in order."""
    collected, correction = collections.are_given(job), procedure.correction(job)
    wanted = in_order(job.words("NULLS") or usual_nulls(collected, correction))
    check_nulls(wanted, correction)
    for null in wanted:
        if NULLS[null].needs_collections and not collected:
            raise NicheCheckError(f"The '{null}' null needs COLLECTIONS or COLLECTION_RASTER.")
    return wanted


def read_level(job: Job) -> tuple[int, float]:
    """REPLICATES and ALPHA, if they can give a verdict."""
    check_replicates(job.integer("REPLICATES"), job.number("ALPHA"))
    return job.integer("REPLICATES"), job.number("ALPHA")


def timed(job: Job, progress: Progress) -> Progress:
    """The same progress, which also logs how long the fits will take, ever more rarely."""
    start, due = time.monotonic(), FIRST_ESTIMATE_SECONDS

    def report(share: float) -> None:
        nonlocal due
        elapsed = time.monotonic() - start
        if elapsed >= due and share:
            due, left = 4 * elapsed, elapsed * (1 - share) / share
            time_left = f"{left:.0f} seconds" if left < 90 else f"{left / 60:,.0f} minutes"
            job.say(f"{share:.1%} of the fits are done. About {time_left} are left.")
        progress(share)

    return report


def warn_of_fits(job: Job, measured: Sequence[Measured]) -> None:
    """Report fits that went wrong."""
    if failed := sum(sets.failed for sets in measured):
        cause = next((sets.failure for sets in measured if sets.failure), "")
        job.warn(
            f"{failed:,} fits failed. A failed null fit counts as beating the species. "
            f"{cause}".strip()
        )
    procedure.warn_of_unconverged(job, sum(sets.unconverged for sets in measured))
