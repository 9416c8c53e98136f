"""The report of the null-model AUC test."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..core.models.evaluation import BLOCKS_FROM, FOLDS, STATISTICS
from ..core.nulltests.critical_curve import CurvePoint
from ..core.nulltests.simulation import Experiment, Request, draw_positions
from ..core.nulltests.species import OK, SpeciesResult
from ..core.sampling.cells import Cells
from ..core.sampling.spatial import pairwise_km
from ..layers.output.rasters import Preview
from . import null_figures
from .methods import Run, cited_in, model_sentences, null_sentences
from .page import Page

PICTURED_SPECIES = 120
PICTURED_SETS = 30
CHANCE = {
    "area": "random cells of the study area",
    "collections": "random cells where collectors went",
    "effort": "random cells drawn as collectors sampled them",
    "spatial": "random cells with the same clustering",
}


def null_model_report(
    run: Run,
    experiment: Experiment,
    species: Mapping[str, Cells],
    results: Sequence[SpeciesResult],
    collection_map: Preview | None,
) -> str:
    """The whole page."""
    nulls = experiment.nulls
    page = Page("Null-model AUC test", _verdict(results, nulls, run.alpha), run.notes)
    if collection_map is None:
        page.paragraph(
            "No collections were given, so this test does not allow for where collectors went. "
            "Biased collecting alone can make a species significant."
        )
    compared = [own for own in results if own.nulls]
    if len(compared) > 1:
        _add_auc_by_cells(page, compared)
    null_figures.add_verdicts(page, results, nulls, STATISTICS[experiment.statistic].measures[1:])
    if compared:
        _add_histograms(page, run, compared)
    if len(compared) == 1:
        _add_auc_by_cells(page, compared)
    if clustered := [own.name for own in compared[:PICTURED_SPECIES] if "spatial" in own.nulls]:
        page.heading("How well the spatial null keeps the clustering")
        page.paragraph(
            f"The band holds 90% of {PICTURED_SETS} null sets. The species' line should follow it."
        )
        page.gallery(_distances(run, experiment, {name: species[name] for name in clustered}))
    null_figures.add_collection_map(page, collection_map)

    methods = _methods(run, experiment)
    return page.finish(methods, cited_in(methods))


def _verdict(results: Sequence[SpeciesResult], nulls: Sequence[str], alpha: float) -> str:
    tested = [own for own in results if own.status == OK]
    chance = CHANCE[nulls[-1]]
    if len(results) == 1:
        (own,) = results
        if not tested:
            return f"{own.name} could not be tested ({own.status})."
        return (
            f"The model of {own.name} is {'' if own.significant else 'not '}significantly "
            f"better than models of {chance}: "
            f"its AUC is {own.observed['auc']:.3f}, "
            f"and {own.nulls[nulls[-1]].critical:.3f} must be exceeded (p = {own.p_value:.3g})."
        )
    significant = sum(bool(own.significant) for own in tested)
    text = (
        f"{significant:,} of the {len(tested):,} species tested have "
        f"a model that is significantly better than models of {chance} "
        f"(p ≤ {alpha:g}). Chance alone would give about {alpha * len(tested):.1f}."
    )
    if len(nulls) > 1:
        easier = sum(
            own.nulls[nulls[0]].comparisons["auc"].p_value <= alpha
            for own in tested
            if nulls[0] in own.nulls
        )
        text += f" Against {CHANCE[nulls[0]]}, {easier:,} would pass."
    if len(tested) < len(results):
        text += f" {len(results) - len(tested):,} more could not be tested."
    return text


def _add_auc_by_cells(page: Page, results: Sequence[SpeciesResult]) -> None:
    points = [
        CurvePoint(null, own.cells, "", result.sets, result.critical)
        for own in results
        for null, result in own.nulls.items()
    ]
    page.heading("AUC against number of cells")
    caption = "Each species (circles), and the AUC that it must exceed under each null (dashes)."
    page.figure(null_figures.auc_by_cells(results, points), caption)


def _add_histograms(page: Page, run: Run, results: Sequence[SpeciesResult]) -> None:
    def histogram(own: SpeciesResult, width: float = 3.6) -> tuple[bytes, str]:
        run.heartbeat()
        nulls = {null: (result.sets.auc, result.critical) for null, result in own.nulls.items()}
        auc = own.observed["auc"]
        caption = f"{own.name}: {own.cells} cells, AUC {auc:.3f}, {own.verdict}."
        return null_figures.histograms(nulls, auc, width), caption

    page.heading("Null distributions")
    page.paragraph(
        "The red line is the species' AUC, and the dotted lines are the critical values."
        + f" The first {PICTURED_SPECIES} species are shown." * (len(results) > PICTURED_SPECIES)
    )
    if len(results) == 1:
        page.figure(*histogram(results[0], 5.5))
    else:
        page.gallery(map(histogram, results[:PICTURED_SPECIES]))


def _distances(
    run: Run, experiment: Experiment, species: Mapping[str, Cells]
) -> Iterator[tuple[bytes, str]]:
    for name, cells in species.items():
        run.heartbeat()
        positions = draw_positions(experiment, Request("spatial", cells), 0, PICTURED_SETS)
        drawn = experiment.pools["spatial"].cells.take(positions)
        yield null_figures.distances(pairwise_km(cells), pairwise_km(drawn)), name


def _methods(run: Run, experiment: Experiment) -> str:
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
        f"{model_sentences(run)} {statistic} {null_sentences(run, nulls)} "
        f"{decides} q-values follow the Benjamini-Hochberg procedure."
    )
