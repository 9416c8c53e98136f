"""The layers of another time or place, paired with the predictors."""

from __future__ import annotations

from dataclasses import replace

from ...core.arrays import Floats
from ...layers.rasters.alignment import common_grid
from ...layers.rasters.bands import read_bands
from ...layers.rasters.pairing import PAIRINGS, looks_rescaled, pair_layers
from ...layers.rasters.stack import Stack
from ..framework import parameters as p
from ..framework.job import Job
from ..framework.parameters import Definition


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
            "bio_01_2070. order takes both lists as they stand, with categorical layers last.",
            PAIRINGS,
        )
    ]


def read(job: Job, training: Stack) -> Stack:
    """The PROJECTION bands in the order of their training partners; else the training stack."""
    if not job.has("PROJECTION"):
        return training
    offered = read_bands(job.inputs.rasters["PROJECTION"])
    ours, by = training.bands, job.text("PAIR_BY")
    if by == "name":
        # A layer that is listed twice is no ambiguity.
        ours, offered = list(dict.fromkeys(ours)), list(dict.fromkeys(offered))
    positions = pair_layers([band.name for band in ours], [band.name for band in offered], by)
    partners = [offered[position] for position in positions]
    if by == "name":
        partners = [partners[ours.index(band)] for band in training.bands]
    bands = [
        replace(partner, categorical=own.categorical)
        for partner, own in zip(partners, training.bands)
    ]
    if spare := [band.name for band in offered if band not in partners]:
        job.warn(
            f"These projection layers match no predictor and are not used: {', '.join(spare)}."
        )
    for name, band in zip(training.names, bands):
        job.say(f"Pairing '{name}' with '{band.name}'.")
    return Stack(bands, common_grid(bands, job.flag("WARP"), job.note), job.flag("WARP"))


def log_pairs(job: Job, training: Stack, projected: Stack, ours: Floats, theirs: Floats) -> None:
    """Note each pair of layers with both (low, high) ranges, and warn of a change of units."""
    if projected is training:
        return
    for band, name, partner, own, other in zip(
        training.bands, training.names, projected.names, ours, theirs
    ):
        pair = (
            f"'{name}' ({own[0]:.6g} to {own[1]:.6g}) is paired "
            f"with '{partner}' ({other[0]:.6g} to {other[1]:.6g})."
        )
        if looks_rescaled(own, other) and not band.categorical:
            job.warn(
                f"{pair} They look ten times or more apart: check that their units are the same."
            )
        else:
            job.note(pair)
