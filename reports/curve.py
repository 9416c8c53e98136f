"""The report of the null AUC curve."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.models.study import OK
from ..core.nulltests.critical_curve import CurvePoint
from ..core.nulltests.species import SpeciesResult
from . import odmap
from .data_words import listed
from .methods import Run, model_sentences, null_sentences, which_model
from .null_figures import add_verdicts, by_cells
from .nullmodel import q_sentences
from .page import Page
from .species_tables import add_feature_key


def curve_report(
    run: Run,
    replicates: int,
    alpha: float,
    nulls: Sequence[str],
    curve: Sequence[CurvePoint],
    verdicts: Sequence[SpeciesResult],
) -> str:
    """The whole page."""
    verdict = _verdict(nulls[-1], curve, verdicts, replicates, alpha)
    page = Page("Null AUC curve", verdict, run.notes)
    page.paragraph(
        f"{which_model(run.study)} The critical values hold only for models that were fitted in "
        "that way, on the same layers."
    )
    page.heading("Critical AUC by number of cells")
    caption = (
        "Dashes are the critical values, "
        "and lines the curves fitted to each choice of feature classes."
    )
    if verdicts:
        caption += " Circles are the fitted models."
    page.figure(by_cells(verdicts, curve), caption)
    add_verdicts(page, verdicts, nulls)
    page.heading("Critical values")
    critical = {(point.cells, point.null): point.critical for point in curve}
    sizes = {point.cells: point.features for point in curve}
    page.table(
        ["Cells", "Features", *(f"Critical AUC: {null}" for null in nulls)],
        [(*size, *(critical[size[0], null] for null in nulls)) for size in sizes.items()],
    )
    add_feature_key(page, sizes.values())
    workflow = (
        f"Critical training AUCs were found for {len(sizes)} "
        f"numbers of cells from {min(sizes)} to {max(sizes)}. "
        f"{null_sentences(replicates, alpha, nulls)} "
        "For each choice of feature classes, a polynomial of at most "
        "second degree in the logarithm of the number of cells was fitted by least squares."
    )
    if verdicts:
        workflow += f" Fitted models were judged against '{nulls[-1]}' sets of their own size."
    taxon = odmap.for_the_author("the species that the curve is used for")
    answers = {
        "Model objective": "Inference: the AUC that a model must exceed to beat chance.",
        "Focal taxon": f"{listed((model.name for model in verdicts), 10)}." if verdicts else taxon,
        "Workflow": workflow,
        "Performance statistics": verdict,
    }
    return odmap.finish(page, run, (), f"{model_sentences(run)} {workflow}", answers)


def _verdict(
    null: str,
    curve: Sequence[CurvePoint],
    verdicts: Sequence[SpeciesResult],
    replicates: int,
    alpha: float,
) -> str:
    if verdicts:
        tested = [model for model in verdicts if model.status == OK]
        significant = sum(bool(model.significant) for model in verdicts)
        return (
            f"{significant:,} of the {len(tested):,} models judged "
            f"are significantly better than the '{null}' null (p ≤ {alpha:g}). "
            f"{q_sentences(tested, replicates, alpha) if len(tested) > 1 else ''} "
            "This holds only if they were fitted with the layers and settings given below."
        )
    known = [point for point in curve if point.null == null and point.sets]
    if not known:
        return f"The '{null}' pool is too small for any of these sizes."
    first, last = known[0], known[-1]
    return (
        f"To beat the '{null}' null, a model of {first.cells} "
        f"cells needs a training AUC above {first.critical:.3f}"
        + ("." if last is first else f", and one of {last.cells} cells above {last.critical:.3f}.")
    )
