"""The report of the distribution map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.models.distribution import ROC_SHARES, Distribution, Protocol, Response
from ..layers.output.rasters import Preview
from ..layers.output.styles import sequential
from .drawing import label, map_figure, plots, png
from .methods import Run, cited_in, model_sentences
from .page import Page, percent

DETAILED_SPECIES = 24
SPECIES_PER_TABLE = 6
THRESHOLD_WORDS = {
    "min_presence": "minimum training presence",
    "p10_presence": "10th percentile training presence",
    "max_sss": "maximum sensitivity plus specificity",
}


@dataclass
class MappedSpecies:
    """One species, filled in as it is fitted and mapped."""

    name: str
    cells: int
    status: str
    distribution: Distribution | None = None
    features: str | None = None
    responses: list[Response] = field(default_factory=list)
    band: int | None = None
    present_share: float | None = None

    @property
    def summary(self) -> dict[str, float]:
        """See `Distribution`. Empty if there is no model."""
        return self.distribution.summary if self.distribution else {}


def distribution_report(
    run: Run,
    protocol: Protocol,
    species: Sequence[MappedSpecies],
    previews: Sequence[Preview],
    threshold: str,
    buffer_km: float,
    projected: bool,
) -> str:
    """The whole page."""
    fitted = [own for own in species if own.distribution]
    what = f"{len(fitted):,} species were mapped."
    if len(fitted) == 1:
        what = (
            f"{fitted[0].name} has a training AUC of {fitted[0].summary['auc']:.3f}, "
            "and is predicted present "
            f"in {percent(fitted[0].present_share or 0)} of the mapped cells."
        )
    page = Page(
        "Distribution map",
        f"{what} A high AUC alone does not show that a model beats chance: "
        "the null-model AUC test does.",
        run.notes,
    )
    page.heading("Models")
    rows = [
        (
            own.name,
            own.cells,
            own.features,
            own.summary["auc"],
            own.summary["test_auc"],
            own.present_share,
        )
        for own in fitted
    ]
    page.table(
        ["Species", "Cells", "Features", "Training AUC", "Test AUC", "Share predicted present"],
        rows,
    )
    if untested := [(own.name, own.status) for own in species if not own.distribution]:
        page.heading("Species without a map")
        page.table(["Species", "Reason"], untested)
    if len({own.summary["max_sss_area"] for own in fitted}) >= 3:
        page.heading("AUC against predicted area")
        page.figure(*_auc_by_area(fitted))

    detailed = fitted[:DETAILED_SPECIES]
    page.heading("Performance, importance and thresholds")
    if len(detailed) < len(fitted):
        page.paragraph(
            f"From here on the first {DETAILED_SPECIES} species are shown. "
            "The table outputs have all of them."
        )
    for start in range(0, len(detailed), SPECIES_PER_TABLE):
        _add_table_one(page, run, detailed[start : start + SPECIES_PER_TABLE])
    page.heading("Maps")
    page.gallery(_map(run, protocol, own, preview) for own, preview in zip(detailed, previews))
    page.heading("ROC and response curves")
    page.paragraph(
        "Each response varies one of the most important predictors, "
        "and holds the others at the presences' mean."
    )
    for own in detailed:
        run.heartbeat()
        page.figure(_curves(run, protocol, own), own.name)
    methods = _methods(run, protocol, threshold, buffer_km, projected)
    return page.finish(methods, cited_in(methods))


def _add_table_one(page: Page, run: Run, species: Sequence[MappedSpecies]) -> None:
    """Table 1 of Engler & Rödder (2012)."""
    importance = np.transpose([own.distribution.importance for own in species if own.distribution])
    rows = [
        [title, *(own.summary[key] for own in species)]
        for key, title in (("auc", "Training AUC"), ("test_auc", "Test AUC"))
    ]
    rows += [
        [f"Importance of {name} (%)", *(f"{value:.1f}" for value in values)]
        for name, values in zip(run.predictors, importance)
    ]
    rows += [
        [f"Threshold: {title}", *(own.summary[key] for own in species)]
        for key, title in THRESHOLD_WORDS.items()
    ]
    page.table(["", *(own.name for own in species)], rows)


def _map(
    run: Run, protocol: Protocol, species: MappedSpecies, preview: Preview
) -> tuple[bytes, str]:
    run.heartbeat()
    highest = float(np.nan_to_num(preview.image).max()) if protocol.form == "raw" else 1
    caption = (
        f"{species.name}: {protocol.form} suitability, from 0 (purple) to {highest:.2g} (yellow)."
    )
    return map_figure(preview, sequential(0, highest), width=3.8, legend=False), caption


def _curves(run: Run, protocol: Protocol, species: MappedSpecies) -> bytes:
    roc, *others = plots(1.8, 1.9, 1 + len(species.responses), (0.55, 0.45, 0.08, 0.1))
    roc.plot([0, 1], [0, 1], color="#bbb", linewidth=1)
    for curve, name in zip(
        species.distribution.roc if species.distribution else [], ("training", "test")
    ):
        if np.isfinite(curve).all():
            roc.plot(ROC_SHARES, curve, label=name)
    roc.locator_params(nbins=3)
    roc.legend(frameon=False, fontsize=7, loc="lower right", handlelength=1)
    label(roc, "share of background", "sensitivity")
    for axes, response in zip(others, species.responses):
        draw = axes.bar if response.predictor in run.study.classes else axes.plot
        draw(response.levels, response.prediction, color="#1b7f3b")
        axes.set_ylim(0, None if protocol.form == "raw" else 1.02)
        axes.locator_params(nbins=3)
        label(axes, run.predictors[response.predictor][-24:], "suitability" * (axes is others[0]))
    return png(roc)


def _auc_by_area(species: Sequence[MappedSpecies]) -> tuple[bytes, str]:
    area, auc = np.array(
        [(100 * own.summary["max_sss_area"], own.summary["auc"]) for own in species]
    ).T
    slope, intercept = np.polyfit(area, auc, 1)
    (axes,) = plots(5.5, 3.4)
    axes.plot(area, auc, "o", markersize=4)
    axes.plot(np.sort(area), intercept + slope * np.sort(area), color="#46525e")
    label(axes, "background predicted present (%)", "training AUC")
    fit = 1 - np.var(auc - slope * area) / (np.var(auc) or 1)
    caption = (
        f"AUC = {intercept:.3f} {slope:+.4f} x area (R² = {fit:.2f}, {len(auc)} species), "
        "with the area at the maximum of sensitivity "
        "plus specificity. A widespread species cannot reach a high AUC, "
        "so no fixed AUC marks a good model."
    )
    return png(axes), caption


def _methods(
    run: Run, protocol: Protocol, threshold: str, buffer_km: float, projected: bool
) -> str:
    near = (
        f"the cells within {buffer_km:g} km of each species' records (Engler & Rödder 2012), "
        f"at most {len(run.study.background):,} of them"
    )
    splits = (
        f" Results are means over {protocol.runs} runs, "
        f"each with a random {protocol.test_percent:g}% of the cells held out for testing."
    )
    if protocol.runs == 1:
        splits = f" A random {protocol.test_percent:g}% of the cells were held out for testing."
    return (
        model_sentences(run, near * bool(buffer_km))
        + splits * bool(protocol.test_percent)
        + f" Suitability is on the {protocol.form} scale"
        + ", and was projected with predictors and features clamped to their training ranges"
        * projected
        + f". Presence was predicted from the threshold of {THRESHOLD_WORDS[threshold]}. "
        "A predictor's importance is the fall "
        "in training AUC when it is permuted, as a percentage of all such falls."
    )
