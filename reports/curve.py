"""The report of the null AUC curve."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.models.study import OK
from ..core.nulltests.critical_curve import CurvePoint
from ..core.nulltests.species import SpeciesResult
from .methods import Run, cited_in, model_sentences, null_sentences, which_model
from .null_figures import add_verdicts, by_cells
from .page import Page


def curve_report(
    run: Run,
    replicates: int,
    alpha: float,
    nulls: Sequence[str],
    curve: Sequence[CurvePoint],
    verdicts: Sequence[SpeciesResult],
) -> str:
    """The whole page."""
    page = Page("Null AUC curve", _verdict(nulls[-1], curve, verdicts), run.notes)
    page.paragraph(which_model(run.study))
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
        ["Cells", "Features", *nulls],
        [(*size, *(critical[size[0], null] for null in nulls)) for size in sizes.items()],
    )
    methods = (
        f"Critical training AUCs were found for {len(sizes)} "
        f"numbers of cells from {min(sizes)} to {max(sizes)}. "
        f"{model_sentences(run)} {null_sentences(replicates, alpha, nulls)} "
        "For each choice of feature classes, a polynomial of at most "
        "second degree in the logarithm of the number of cells was fitted by least squares."
    )
    if verdicts:
        methods += f" Fitted models were judged against '{nulls[-1]}' sets of their own size."
    return page.finish(methods, cited_in(methods))


def _verdict(null: str, curve: Sequence[CurvePoint], verdicts: Sequence[SpeciesResult]) -> str:
    if verdicts:
        tested = sum(model.status == OK for model in verdicts)
        significant = sum(bool(model.significant) for model in verdicts)
        return (
            f"{significant:,} of the {tested:,} models judged "
            f"are significantly better than the '{null}' null. "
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
