"""The report of the collection-bias test."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.nulltests.collection_bias import BiasResult
from . import odmap
from .drawing import Picture
from .methods import (
    Run,
    collection_sentence,
    engine_name,
    feature_words,
    model_sentences,
    null_sentences,
)
from .null_figures import add_area_map, histograms
from .page import Page, percent


def bias_report(
    run: Run,
    replicates: int,
    alpha: float,
    result: BiasResult,
    cells: int,
    by_predictor: Sequence[Sequence[Any]],
    area: Picture,
) -> str:
    """The whole page."""
    evidence = (
        f"A model of the {cells:,} collection cells ({percent(cells, run.area_cells)} "
        f"of the area) has an AUC of {result.auc:.3f}, "
        "and the critical value for random cells is "
        f"{result.critical:.3f} (p = {result.comparison.p_value:.3g})."
    )
    verdict = (
        "The collections show no significant environmental bias. "
        f"{evidence} Species can be tested against the whole area."
    )
    if result.biased:
        verdict = (
            f"The collections are environmentally biased. {evidence} Test each "
            "species against the collection cells, not against the whole area, and give the "
            "collections to the distribution map, which corrects for them."
        )
    page = Page("Collection-bias test", verdict, run.notes)
    page.paragraph(
        "This report describes one model, of all the collection cells as if they were a species. "
        f"It was fitted with {engine_name(run.study.method)}."
    )
    page.heading("Null distribution")
    figure = histograms({"area": (result.nulls.deciding, result.critical)}, result.auc, 5.5)
    page.figure(
        figure,
        "The AUCs of random sets, their critical value (dotted), "
        "and the AUC of the collection cells (red).",
    )
    add_area_map(page, run, area)
    page.heading("Bias by predictor")
    page.paragraph(
        "The collection cells against the whole area, the most different first. "
        "The shift of the mean is in standard "
        "deviations. The distance is Kolmogorov-Smirnov's, from 0 (alike) to 1."
    )
    page.table(
        ["Predictor", "Shift of the mean", "Distance", "Share of the range sampled"],
        [(*row[:3], percent(row[3])) for row in sorted(by_predictor, key=lambda row: -row[2])],
    )
    tested = "All" if len(result.tested) == cells else f"A random {len(result.tested):,} of the"
    features = f"{feature_words(run.study.method.describe(len(result.tested)))} features"
    workflow = (
        f"{tested} {cells:,} collection cells were modelled as one species, with {features}, and "
        f"the training AUC was tested. {null_sentences(replicates, alpha, ['area'])}"
    )
    answers = {
        "Model objective": "Inference: whether collecting was biased in the environment.",
        "Focal taxon": odmap.for_the_author("the target group"),
        "Workflow": workflow,
        "Biodiversity data": collection_sentence(run),
        "Model settings": f"The model had {features}. The random seed was {run.study.method.seed}.",
        "Performance statistics": evidence,
    }
    return odmap.finish(page, run, (), f"{model_sentences(run)} {workflow}", answers)
