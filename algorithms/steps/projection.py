"""The layers of another time or place, paired with the predictors."""

from __future__ import annotations

from dataclasses import replace

from ...core.arrays import Floats
from ...core.errors import NicheCheckError
from ...layers.rasters.bands import Band, read_bands
from ...layers.rasters.classes import recoded
from ...layers.rasters.pairing import PAIRINGS, pair_layers
from ...layers.rasters.stack import Stack
from ...layers.rasters.units import looks_rescaled, unit_changes
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition
from . import predictors


def layers() -> Definition:
    return p.layers(
        "PROJECTION",
        "Projection layers",
        "The same predictors for another time or place, on any grid. "
        "By default the predictors themselves.",
        optional=True,
    )


def pairing() -> list[Definition]:
    return [
        p.choice(
            "PAIR_BY",
            "Pair projection layers by",
            "name finds each predictor's partner even if it is spelt another way, such as bio1 and "
            "bio_01_2070. order takes both lists as they stand, with the layers of "
            "CATEGORICAL last, and is refused if the names contradict it.",
            PAIRINGS,
        ),
        p.text(
            "PARTNERS",
            "Explicit pairs",
            "Pairs that the names do not give, as predictor=projection layer with commas between "
            "them, such as bio1=heat_2070, bio12=rain_2070.",
        ),
        p.flag(
            "SAME_UNITS",
            "The projection layers are in the predictors' units",
            "Otherwise a layer is refused if, at the same places, it looks like its predictor "
            "times ten or more, or in Kelvin or Fahrenheit.",
        ),
    ]


def read(job: Job, training: Stack) -> Stack:
    """The PROJECTION bands in the order of their training partners; else the training stack."""
    if not job.has("PROJECTION"):
        return training
    offered = read_bands(job.inputs.rasters["PROJECTION"])
    partners = _partners(job, training.bands, offered)
    if spare := [band.name for band in dict.fromkeys(offered) if band not in partners]:
        job.warn(
            f"These projection layers match no predictor and are not used: {', '.join(spare)}."
        )
    bands = []
    for name, original, partner in zip(training.names, training.bands, partners):
        job.say(f"Pairing '{name}' with '{partner.name}'.")
        band = replace(partner, categorical=original.categorical)
        bands.append(recoded(band, original.labels, job.warn) if original.categorical else band)
        if bands[-1].recoding:
            job.note(f"The classes of '{band.name}' are matched with those of '{name}' by name.")
    projected = predictors.stacked(job, bands)
    check_units(job, training, projected)
    return projected


def check_units(job: Job, training: Stack, projected: Stack) -> None:
    """Refuse paired stacks whose units differ, unless SAME_UNITS vouches for them."""
    if not job.flag("SAME_UNITS") and (changes := unit_changes(training, projected)):
        raise NicheCheckError(
            f"The projection seems to be in other units than the predictors. {' '.join(changes)} "
            "Convert such layers with the raster calculator, or turn on SAME_UNITS if the "
            "difference is real."
        )


def _partners(job: Job, training: list[Band], offered: list[Band]) -> list[Band]:
    ours, by = sorted(training, key=lambda band: band.position), job.text("PAIR_BY")
    if by == "name":
        # A layer that is listed twice is no ambiguity.
        ours, offered = list(dict.fromkeys(ours)), list(dict.fromkeys(offered))
    names = [band.name for band in ours], [band.name for band in offered]
    found = pair_layers(*names, by, job.names("PARTNERS"))
    return [
        offered[found[band.position if by == "order" else ours.index(band)]] for band in training
    ]


def log_pairs(job: Job, training: Stack, projected: Stack, ours: Floats, theirs: Floats) -> None:
    """Note each pair of layers with both (low, high) ranges, and warn if they are far apart.

    On other ground, that is the only sign of a change of units.
    """
    if projected is training:
        return
    for band, name, partner, before, after in zip(
        training.bands, training.names, projected.names, ours, theirs
    ):
        pair = (
            f"'{name}' ({before[0]:.6g} to {before[1]:.6g}) is paired "
            f"with '{partner}' ({after[0]:.6g} to {after[1]:.6g})."
        )
        if looks_rescaled(before, after) and not band.categorical:
            job.warn(
                f"{pair} They look ten times or more apart: check that their units are the same."
            )
        else:
            job.note(pair)
