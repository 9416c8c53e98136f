"""Which null models are run, and how they are judged."""

from __future__ import annotations

from ...core.errors import NicheCheckError
from ...core.sampling.pools import NULLS
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition
from . import collections


def choice(words: tuple[str, ...]) -> Definition:
    spatial = " spatial: sets clustered like the species." * ("spatial" in words)
    return p.choice(
        "NULLS",
        "Null models",
        "Where random cells come from. area: anywhere. collections: the collection cells. effort: "
        f"those, in proportion to the species recorded in each.{spatial} The last of these that "
        "is run decides. By default area, and with collections also collections and effort.",
        words,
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
    return p.table_output("NULL_VALUES", "Null values", "The AUC of every random set.")


def read(job: Job) -> list[str]:
    """The nulls to run, in order."""
    collected = collections.are_given(job)
    wanted = job.words("NULLS") or (NULLS[:3] if collected else NULLS[:1])
    for null in wanted:
        if null not in NULLS:
            raise NicheCheckError(f"NULLS has '{null}'. Choose from {', '.join(NULLS)}.")
        if null in ("collections", "effort") and not collected:
            raise NicheCheckError(f"The '{null}' null needs COLLECTIONS or COLLECTION_RASTER.")
    return [null for null in NULLS if null in wanted]
