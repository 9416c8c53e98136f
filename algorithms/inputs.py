"""The shared parameters, read into stacks, regions and records."""

from __future__ import annotations

from dataclasses import replace

from ..core.arrays import Floats
from ..core.errors import NicheCheckError
from ..core.pairing import looks_rescaled, pair_layers
from ..layers.alignment import common_grid
from ..layers.bands import read_bands
from ..layers.geometries import read_geometries
from ..layers.grid import Grid
from ..layers.records import Fate, Records, read_records
from ..layers.regions import Polygons, Region
from ..layers.stack import Stack
from .job import Job


def predictors(job: Job) -> Stack:
    """PREDICTORS and CATEGORICAL."""
    bands = read_bands(job.layers("PREDICTORS"), job.layers("CATEGORICAL"))
    if not bands:
        raise NicheCheckError("PREDICTORS is empty. Choose at least one raster layer.")
    return Stack(bands, common_grid(bands, job.flag("WARP"), job.note), job.flag("WARP"))


def projection(job: Job, training: Stack) -> Stack:
    """The PROJECTION bands in the order of their training partners; else the training stack."""
    if not job.has("PROJECTION"):
        return training
    offered = read_bands(job.layers("PROJECTION"))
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


def area(job: Job, name: str, grid: Grid) -> Region | None:
    """The cells in a polygon parameter, or None if it is unset."""
    source = job.source(name)
    return None if source is None else Polygons(read_geometries(source, grid, job.heartbeat), grid)


def records(job: Job, name: str, grid: Grid) -> Records | None:
    """OCCURRENCES or COLLECTIONS, placed on the grid, or None if unset."""
    if not job.has(name):
        return None
    prefix = "" if name == "OCCURRENCES" else f"{name}_"
    read = read_records(*job.table(name, prefix), job.heartbeat)
    placed = read.placed(grid)
    diagnosis = read.diagnosis(grid) if placed.mostly_off_grid else ""
    if not (placed.fate == Fate.USED).any():
        raise NicheCheckError(f"{diagnosis} {placed.account()}".strip())
    if diagnosis:
        job.warn(diagnosis)
    return placed
