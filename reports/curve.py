"""The report of the null AUC curve."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..core.nulltests.critical_curve import CurvePoint
from ..core.nulltests.species import OK, SpeciesResult
from .methods import Run, cited_in, model_sentences, null_sentences
from .null_figures import add_verdicts, auc_by_cells
from .page import Page


def curve_report(
    run: Run, nulls: Iterable[str], curve: Sequence[CurvePoint], verdicts: Sequence[SpeciesResult]
) -> str:
    """The whole page."""
    nulls = list(nulls)
    page = Page("Null AUC curve", _verdict(nulls[-1], curve, verdicts), run.notes)
    page.heading("Critical AUC by number of cells")
    caption = (
        "Dashes are the critical values, "
        "and lines the curves fitted to each choice of feature classes."
    )
    page.figure(
        auc_by_cells(verdicts, curve), caption + " Circles are the fitted models." * bool(verdicts)
    )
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
        f"{model_sentences(run)} {null_sentences(run, nulls)} For each choice of feature classes, "
        "a polynomial of at most "
        "second degree in the logarithm of the number of cells was fitted by least squares."
        + f" Fitted models were judged against '{nulls[-1]}' sets of exactly their own size."
        * bool(verdicts)
    )
    return page.finish(methods, cited_in(methods))


def _verdict(null: str, curve: Sequence[CurvePoint], verdicts: Sequence[SpeciesResult]) -> str:
    if verdicts:
        tested = sum(own.status == OK for own in verdicts)
        significant = sum(bool(own.significant) for own in verdicts)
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
        + f", and one of {last.cells} cells above {last.critical:.3f}" * (last is not first)
        + "."
    )
