"""The report of tuning: every candidate's measures, the choice, and the folds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.models.comparison import Candidate, SpeciesTuning
from . import odmap
from .collinearity import add_correlated_pairs
from .data_words import Modelled
from .drawing import Picture, label, plots, png
from .methods import (
    RULE_WORDS,
    Run,
    fold_words,
    kept_predictors,
    model_sentences,
    tuning_sentence,
    which_model,
)
from .page import Page
from .species_tables import add_left_out, add_species_table

PICTURED_SPECIES = 6
MEASURES = {
    "validation_auc": "validation AUC",
    "boyce": "Boyce index",
    "auc_difference": "AUC difference",
    "omission_p10": "omission at 10%",
    "omission_min": "omission at minimum",
    "delta_aicc": "ΔAICc",
}
HEADER = ["Features", "Multiplier", "Training AUC"]
HEADER += [title[0].upper() + title[1:] for title in MEASURES.values()]
MEASURE_ROWS = {
    ("validation_auc", "boyce", "auc_difference"): (
        "The ring marks the chosen model. A higher AUC and Boyce index are better. The difference "
        "between training and validation AUC grows with overfitting."
    ),
    ("omission_p10", "omission_min", "delta_aicc"): (
        "The share of withheld cells below two thresholds, and the AICc. Lower is better."
    ),
}
TUNED = (
    "A model that was chosen for its score looks better than it is, so these scores do not show "
    "that it beats chance. The null-model test does, if it repeats the tuning: give it the same "
    "TUNE rule, and not the settings that won here."
)
UNTUNED = "These scores do not show that a model beats chance. The null-model test does."
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555")
MARKERS = "os^Dv"


def tuning_report(
    run: Run, results: Sequence[SpeciesTuning], centres: Mapping[str, Floats], area: Picture
) -> str:
    """The whole page. `centres` has the x and y of each species' cells, on the `area`."""
    method = run.study.method
    tuned = [(result, result.chosen) for result in results if result.chosen]
    verdict = _verdict(run, tuned)
    page = Page("Tuning and evaluation", verdict, run.notes)
    page.paragraph(f"{which_model(run.study)} {TUNED if tuning_sentence(method) else UNTUNED}")
    add_correlated_pairs(page, run.correlated)
    page.heading("Chosen models" if method.tuning else "Models")
    rows = (
        [result.name, result.cells, *_row(result, chosen), kept_predictors(run, chosen.settings)]
        for result, chosen in tuned
    )
    add_species_table(page, ["Species", "Cells", *HEADER, "Predictors"], rows)
    if len(tuned) > 1 and len(tuned[0][0].candidates) > 1:
        _add_choices(page, tuned)
    if len(tuned) > PICTURED_SPECIES:
        page.paragraph(
            f"The {PICTURED_SPECIES} species with the most cells follow. For the figures of "
            "another, name it in SPECIES."
        )
    for result, chosen in sorted(tuned, key=lambda pair: -pair[0].cells)[:PICTURED_SPECIES]:
        run.heartbeat()
        page.heading(result.name)
        if len(result.candidates) > 1:
            for measures, caption in MEASURE_ROWS.items():
                page.figure(_measures(result, measures), caption)
        page.figure(_folds(result, centres[result.name], area), "The cells of each fold.")
        if len(tuned) == 1:
            page.heading("All candidates")
            candidates = [_row(result, candidate) for candidate in result.candidates]
            page.table(HEADER, candidates, [one is chosen for one in result.candidates])
    untuned = ((result.name, result.status) for result in results if not result.chosen)
    add_left_out(page, "Species without a model", untuned)

    species = [Modelled(result.name, result.cells, chosen.settings) for result, chosen in tuned]
    folds = f"Models were evaluated on {fold_words(method, species)}."
    scoring = (
        "Each fold was scored against the whole background (Kass et al. 2021). The continuous "
        "Boyce index pools the folds, and the other measures are their means."
    )
    answers = {
        "Model objective": "Evaluation, and the choice of settings.",
        "Workflow": "Each candidate was fitted to all folds but one, and scored on that one.",
        "Data partitioning": folds,
        "Performance statistics": f"{scoring} {verdict}",
    }
    names_folds = method.validates and tuning_sentence(method)
    text = f"{model_sentences(run, species)} {'' if names_folds else folds} {scoring}"
    return odmap.finish(page, run, species, text, answers)


def _add_choices(page: Page, tuned: Sequence[tuple[SpeciesTuning, Candidate]]) -> None:
    wins = Counter((one.settings.features, one.settings.regularization) for _, one in tuned)
    offered = [one.settings for result, _ in tuned for one in result.candidates]
    multipliers = sorted({settings.regularization for settings in offered})
    page.heading("How often each candidate was chosen")
    page.table(
        ["Features", *(f"Multiplier {value:g}" for value in multipliers)],
        [
            [features, *(wins[features, value] for value in multipliers)]
            for features in dict.fromkeys(settings.features for settings in offered)
        ],
    )


def _verdict(run: Run, tuned: Sequence[tuple[SpeciesTuning, Candidate]]) -> str:
    (result, chosen), tuning = tuned[0], run.study.method.tuning
    aucs = [candidate.measures["validation_auc"] for _, candidate in tuned]
    if len(tuned) > 1:
        return (
            f"{len(tuned):,} species were {'tuned' if tuning else 'evaluated'}. Their models have "
            f"a median validation AUC of {np.median(aucs):.3f}, from {min(aucs):.3f} to "
            f"{max(aucs):.3f}."
        )
    if len(result.candidates) == 1 or not tuning:
        return f"The model of {result.name} has a validation AUC of {aucs[0]:.3f}."
    return (
        f"Of {len(result.candidates)} candidates for {result.name}, "
        f"'{chosen.settings.features}' with a multiplier of "
        f"{chosen.settings.regularization:g} has {RULE_WORDS[tuning.rule]}. "
        f"Its validation AUC is {aucs[0]:.3f}."
    )


def _value(result: SpeciesTuning, candidate: Candidate, measure: str) -> float:
    return result.delta_aicc(candidate) if measure == "delta_aicc" else candidate.measures[measure]


def _row(result: SpeciesTuning, candidate: Candidate) -> list[Any]:
    settings = candidate.settings
    values = [_value(result, candidate, measure) for measure in ("auc", *MEASURES)]
    return [settings.features, f"{settings.regularization:g}", *values]


def _measures(result: SpeciesTuning, measures: Sequence[str]) -> bytes:
    by_features: dict[str, list[Candidate]] = {}
    for candidate in result.candidates:
        by_features.setdefault(candidate.settings.features, []).append(candidate)

    def points(candidates: Sequence[Candidate], measure: str) -> Floats:
        return np.transpose(
            [(one.settings.regularization, _value(result, one, measure)) for one in candidates]
        )

    panels = plots(2.8, 2.3, len(measures), (0.7, 0.45, 0.1, 0.35))
    for axes, measure in zip(panels, measures):
        for number, (features, candidates) in enumerate(by_features.items()):
            axes.plot(*points(candidates, measure), label=features, **_style(number))
        if result.chosen:
            ring = {"markersize": 12, "fillstyle": "none", "color": "k"}
            axes.plot(*points([result.chosen], measure), "o", **ring)
        axes.margins(0.08)
        label(axes, "regularization multiplier", MEASURES[measure])
    panels[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=8, frameon=False, fontsize=8)
    return png(panels[0])


def _folds(result: SpeciesTuning, centres: Floats, area: Picture) -> bytes:
    west, south, east, north = area.bounds
    middle = np.radians(np.clip((south + north) / 2, -75, 75))
    (axes,) = plots(5.2, 3.6, margins=(0.65, 0.3, 1.2, 0.15))
    axes.imshow(
        np.where(np.isfinite(area.image), 0.15, np.nan),
        extent=(west, east, south, north),
        aspect=1 / np.cos(middle) if area.is_geographic else 1,
        cmap="Greys",
        clim=(0, 1),
        interpolation="nearest",
    )
    # With a fold for each cell, colours would tell nothing.
    folds = result.folds if result.folds.max() < len(COLOURS) else np.zeros_like(result.folds)
    for fold in np.unique(folds).tolist():
        name = f"fold {fold + 1}" if folds is result.folds else "a fold each"
        axes.plot(*centres[folds == fold].T, linestyle="", label=name, **_style(fold))
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=9)
    return png(axes)


def _style(number: int) -> dict[str, Any]:
    colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1}
