"""The report of the null-model AUC test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..core.arrays import Floats
from ..core.models.evaluation import STATISTICS
from ..core.models.species import OK
from ..core.nulltests.critical_curve import CurvePoint
from ..core.nulltests.nulls import NULLS
from ..core.nulltests.simulation import Experiment
from ..core.nulltests.species import SpeciesResult
from ..core.sampling.folds import BLOCKS_FROM, FOLDS
from . import null_figures
from .drawing import Picture
from .methods import Run, cited_in, model_sentences, null_sentences
from .page import Page

PICTURED_SPECIES = 120
PICTURED_SETS = 30


def null_model_report(
    run: Run,
    replicates: int,
    alpha: float,
    experiment: Experiment,
    results: Sequence[SpeciesResult],
    distances: Mapping[str, tuple[Floats, Floats]],
    collection_map: Picture | None,
) -> str:
    """The whole page. `distances` are those of `clustering`, by species."""
    nulls = experiment.nulls
    page = Page("Null-model AUC test", _verdict(results, nulls, alpha), run.notes)
    if collection_map is None:
        page.paragraph(
            "No collections were given, so this test does not allow for where collectors went. "
            "Biased collecting alone can make a species significant."
        )
    compared = [species for species in results if species.nulls]
    if len(compared) > 1:
        _add_auc_by_cells(page, compared)
    null_figures.add_verdicts(page, results, nulls, STATISTICS[experiment.statistic].measures[1:])
    if compared:
        _add_histograms(page, run, compared)
    if len(compared) == 1:
        _add_auc_by_cells(page, compared)
    if distances:
        page.heading("How well the spatial null keeps the clustering")
        page.paragraph(
            f"The band holds 90% of the first {min(PICTURED_SETS, replicates)} null sets that were "
            "tested. The species' line should follow it."
        )
        page.gallery((null_figures.distances(*pair), name) for name, pair in distances.items())
    null_figures.add_collection_map(page, collection_map)

    methods = _methods(run, replicates, alpha, experiment)
    return page.finish(methods, cited_in(methods))


def _verdict(results: Sequence[SpeciesResult], nulls: Sequence[str], alpha: float) -> str:
    tested = [species for species in results if species.status == OK]
    chance = NULLS[nulls[-1]].chance
    if len(results) == 1:
        (species,) = results
        if not tested:
            return f"{species.name} could not be tested ({species.status})."
        return (
            f"The model of {species.name} is {'' if species.significant else 'not '}significantly "
            f"better than models of {chance}: "
            f"its AUC is {species.observed['auc']:.3f}, "
            f"and {species.nulls[nulls[-1]].critical:.3f} must be exceeded "
            f"(p = {species.p_value:.3g})."
        )
    significant = sum(bool(species.significant) for species in tested)
    text = (
        f"{significant:,} of the {len(tested):,} species tested have "
        f"a model that is significantly better than models of {chance} "
        f"(p ≤ {alpha:g}). Chance alone would give about {alpha * len(tested):.1f}."
    )
    if len(nulls) > 1:
        easier = sum(
            species.nulls[nulls[0]].comparisons["auc"].p_value <= alpha
            for species in tested
            if nulls[0] in species.nulls
        )
        text += f" Against {NULLS[nulls[0]].chance}, {easier:,} would pass."
    if len(tested) < len(results):
        text += f" {len(results) - len(tested):,} more could not be tested."
    return text


def _add_auc_by_cells(page: Page, results: Sequence[SpeciesResult]) -> None:
    points = [
        CurvePoint(null, species.cells, "", result.sets, result.critical)
        for species in results
        for null, result in species.nulls.items()
    ]
    page.heading("AUC against number of cells")
    caption = "Each species (circles), and the AUC that it must exceed under each null (dashes)."
    page.figure(null_figures.auc_by_cells(results, points), caption)


def _add_histograms(page: Page, run: Run, results: Sequence[SpeciesResult]) -> None:
    def histogram(species: SpeciesResult, width: float = 3.6) -> tuple[bytes, str]:
        run.heartbeat()
        nulls = {null: (result.sets.auc, result.critical) for null, result in species.nulls.items()}
        auc = species.observed["auc"]
        caption = f"{species.name}: {species.cells} cells, AUC {auc:.3f}, {species.verdict}."
        return null_figures.histograms(nulls, auc, width), caption

    page.heading("Null distributions")
    page.paragraph(
        "The red line is the species' AUC, and the dotted lines are the critical values."
        + (
            f" The first {PICTURED_SPECIES} species are shown."
            if len(results) > PICTURED_SPECIES
            else ""
        )
    )
    if len(results) == 1:
        page.figure(*histogram(results[0], 5.5))
    else:
        page.gallery(map(histogram, results[:PICTURED_SPECIES]))


def _methods(run: Run, replicates: int, alpha: float, experiment: Experiment) -> str:
    statistic = "The test statistic was the training AUC of presences against the background."
    if experiment.statistic == "withheld":
        statistic = (
            f"The test statistic was the mean validation AUC over {FOLDS} folds: spatial blocks, "
            f"or random folds below {BLOCKS_FROM} "
            "cells (after Bohl et al. 2019, "
            "but with every null set split and scored on its own cells). Omission at the "
            "10th percentile and the continuous Boyce index were tested likewise."
        )
    nulls = experiment.nulls
    decides = (
        f"The '{nulls[-1]}' null, with a pool of {experiment.pools[nulls[-1]].size:,} cells, "
        "decided."
    )
    return (
        f"{model_sentences(run)} {statistic} {null_sentences(replicates, alpha, nulls)} "
        f"{decides} q-values follow the Benjamini-Hochberg procedure."
    )
