"""The report of the distribution map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.models.distribution import ROC_SHARES, Protocol
from ..core.models.species import Regression, SpeciesModel, auc_by_area
from ..layers.output.styles import sequential
from .drawing import Picture, label, map_figure, plots, png
from .methods import Run, cited_in, model_sentences, which_model
from .page import Page, percent

DETAILED_SPECIES = 24
SPECIES_PER_TABLE = 6
THRESHOLD_WORDS = {
    "min_presence": "minimum training presence",
    "p10_presence": "10th percentile training presence",
    "max_sss": "maximum sensitivity plus specificity",
}


@dataclass(frozen=True)
class MapSettings:
    """How the species were mapped."""

    protocol: Protocol
    threshold: str
    is_projected: bool


def distribution_report(
    run: Run,
    settings: MapSettings,
    species: Sequence[SpeciesModel],
    present_shares: Mapping[str, float],
    pictures: Sequence[Picture],
) -> str:
    """The whole page."""
    protocol, fitted = settings.protocol, [model for model in species if model.distribution]
    what = f"{len(fitted):,} species were mapped."
    if len(fitted) == 1:
        what = (
            f"{fitted[0].name} has a training AUC of {fitted[0].summary['auc']:.3f}, "
            "and is predicted present "
            f"in {percent(present_shares[fitted[0].name])} of the mapped cells."
        )
    page = Page(
        "Distribution map",
        f"{what} {which_model(run.study)} "
        "A high AUC alone does not show that a model beats chance: "
        "the null-model AUC test does.",
        run.notes,
    )
    page.heading("Models")
    rows = [
        (
            model.name,
            model.cells,
            model.distribution.settings.features if model.distribution else None,
            model.summary["auc"],
            model.summary["test_auc"],
            present_shares[model.name],
        )
        for model in fitted
    ]
    page.table(
        ["Species", "Cells", "Features", "Training AUC", "Test AUC", "Share predicted present"],
        rows,
    )
    if untested := [(model.name, model.status) for model in species if not model.distribution]:
        page.heading("Species without a map")
        page.table(["Species", "Reason"], untested)
    if line := auc_by_area(fitted):
        page.heading("AUC against predicted area")
        page.figure(*_auc_by_area(fitted, line))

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
    page.gallery(_map(run, protocol, model, picture) for model, picture in zip(detailed, pictures))
    page.heading("ROC and response curves")
    page.paragraph(
        "Each response varies one of the most important predictors, "
        "and holds the others at the presences' mean."
    )
    for model in detailed:
        run.heartbeat()
        page.figure(_curves(run, protocol, model), model.name)
    methods = _methods(run, settings)
    return page.finish(methods, cited_in(methods))


def _add_table_one(page: Page, run: Run, species: Sequence[SpeciesModel]) -> None:
    """Table 1 of Engler & Rödder (2012)."""
    importance = np.transpose(
        [model.distribution.importance for model in species if model.distribution]
    )
    rows = [
        [title, *(model.summary[key] for model in species)]
        for key, title in (("auc", "Training AUC"), ("test_auc", "Test AUC"))
    ]
    rows += [
        [f"Importance of {name} (%)", *(f"{value:.1f}" for value in values)]
        for name, values in zip(run.study.background.names, importance)
    ]
    rows += [
        [f"Threshold: {title}", *(model.summary[key] for model in species)]
        for key, title in THRESHOLD_WORDS.items()
    ]
    page.table(["", *(model.name for model in species)], rows)


def _map(
    run: Run, protocol: Protocol, species: SpeciesModel, picture: Picture
) -> tuple[bytes, str]:
    run.heartbeat()
    highest = float(np.nan_to_num(picture.image).max()) if protocol.form == "raw" else 1
    caption = (
        f"{species.name}: {protocol.form} suitability, from 0 (purple) to {highest:.2g} (yellow)."
    )
    return map_figure(picture, sequential(0, highest), width=3.8, legend=False), caption


def _curves(run: Run, protocol: Protocol, species: SpeciesModel) -> bytes:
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
        draw = axes.bar if response.predictor in run.study.background.classes else axes.plot
        draw(response.levels, response.prediction, color="#1b7f3b")
        axes.set_ylim(0, None if protocol.form == "raw" else 1.02)
        axes.locator_params(nbins=3)
        label(
            axes,
            run.study.background.names[response.predictor][-24:],
            "suitability" if axes is others[0] else "",
        )
    return png(roc)


def _auc_by_area(species: Sequence[SpeciesModel], line: Regression) -> tuple[bytes, str]:
    area, auc = np.array(
        [(100 * model.summary["max_sss_area"], model.summary["auc"]) for model in species]
    ).T
    (axes,) = plots(5.5, 3.4)
    axes.plot(area, auc, "o", markersize=4)
    axes.plot(np.sort(area), line.intercept + line.slope * np.sort(area), color="#46525e")
    label(axes, "background predicted present (%)", "training AUC")
    caption = (
        f"AUC = {line.intercept:.3f} {line.slope:+.4f} x area "
        f"(R² = {line.r_squared:.2f}, {len(auc)} species), "
        "with the area at the maximum of sensitivity "
        "plus specificity. A widespread species cannot reach a high AUC, "
        "so no fixed AUC marks a good model."
    )
    return png(axes), caption


def _methods(run: Run, settings: MapSettings) -> str:
    protocol, text = settings.protocol, model_sentences(run)
    held_out = f"random {protocol.test_percent:g}% of the cells"
    if protocol.runs > 1:
        text += (
            f" Results are means over {protocol.runs} runs, "
            f"each with a {held_out} held out for testing."
        )
    elif protocol.test_percent:
        text += f" A {held_out} were held out for testing."
    text += f" Suitability is on the {protocol.form} scale"
    if settings.is_projected:
        text += ", and was projected with predictors and features clamped to their training ranges"
    return (
        f"{text}. Presence was predicted from the threshold of "
        f"{THRESHOLD_WORDS[settings.threshold]}. A predictor's importance is the fall in training "
        "AUC when it is permuted, as a percentage of all such falls."
    )
