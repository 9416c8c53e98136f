"""The report of the distribution map."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..core.models.distribution import Distribution, Protocol
from ..core.models.libraries import ENGINES_WITH_TREES
from ..core.models.species import SpeciesModel, auc_by_area
from . import model_figures as figures
from . import odmap
from .collinearity import add_correlated_pairs
from .data_words import Modelled
from .mapped import THRESHOLD_WORDS, Mapped, MapResults, Scenario
from .methods import Run, fold_words, model_sentences, tuning_sentence, which_model
from .page import Page, percent
from .species_section import add_species, novelty_map
from .species_tables import add_left_out, add_species_table

IMPORTANCE = (
    "A predictor's importance is the fall in training AUC when it is permuted, as a percentage of "
    "all such falls."
)
JACKKNIFE = "For the jackknife, each model was refitted without each predictor and with it alone."
NOVELTY = (
    "Cells were called novel if MESS (Elith et al. 2010) or PURV (Engler & Rödder 2012) put them "
    "outside a model's background. They were not masked."
)


def distribution_report(run: Run, results: MapResults) -> str:
    """The whole page."""
    fitted, scenario = results.fitted, results.scenario
    models = {one.name: one.distribution for one in fitted if one.distribution}
    title = (
        f"Distribution map, projected onto '{scenario.name}'" if scenario else "Distribution map"
    )
    page = Page(title, _verdict(results), run.notes)
    page.paragraph(
        f"{which_model(run.study)} A high AUC alone does not show that a model beats chance: the "
        "null-model AUC test does."
    )
    add_correlated_pairs(page, run.correlated)
    if len(fitted) > 1:
        _add_overview(page, results, list(models.values()))
    _add_models(page, run, results, models)
    if advice := _advice(run, results):
        page.paragraph(advice)
    for name in results.records:
        add_species(page, run, results, name, models[name])
    unmapped = ((one.name, one.status) for one in results.species if not one.distribution)
    add_left_out(page, "Species without a map", unmapped)

    species = [
        Modelled(
            one.name, one.cells, models[one.name].settings, results.protocol.held_out(one.cells)
        )
        for one in fitted
    ]
    text = f"{model_sentences(run, species)} {_methods(results)}"
    return odmap.finish(page, run, species, text, _protocol_answers(run, results))


def _verdict(results: MapResults) -> str:
    fitted, today, scenario = results.fitted, results.today, results.scenario
    subject = f"{fitted[0].name} is"
    if len(fitted) > 1:
        subject = f"{len(fitted):,} species were mapped. The median species is"
    text = f"{subject} predicted present in {_median_share(today)} of the study area"
    if scenario:
        text += (
            f" today, and in {_median_share(scenario.mapped)} of the cells of the scenario "
            f"'{scenario.name}'. {_novel_shares(results, scenario)}"
        )
        if scenario.mapped.cells != today.cells or not today.ground.matches(scenario.mapped.ground):
            text += (
                f" The scenario has {scenario.mapped.cells:,} cells and the study area "
                f"{today.cells:,}. Where they cover different ground, the two shares do not "
                "measure a change of range."
            )
    return f"{text if scenario else text + '.'} {_performance(fitted)}"


def _median_share(mapped: Mapped) -> str:
    return percent(float(np.median(list(mapped.present_shares.values()))))


def _novel_shares(results: MapResults, scenario: Scenario) -> str:
    novelty = list(scenario.mapped.novelty.values())
    if len(results.fitted) == 1:
        whose, of_range = "its model", novelty[0].share_of_range
        whose += f", and they hold {percent(of_range)} of the projected range" if of_range else ""
    elif scenario.one_novelty:
        whose = "the models"
    else:
        whose = f"the models of the {len(novelty)} species that are shown below"
    text = f"Of that scenario's cells, {_span(one.share for one in novelty)} are novel to {whose}."
    if any(shares := [one.share for one in results.today.novelty.values()]):
        text += (
            f" The background is only part of the study area, so {_span(shares)} are novel today."
        )
    return text


def _span(shares: Iterable[float]) -> str:
    ordered = sorted(shares)
    return " to ".join(dict.fromkeys(map(percent, (ordered[0], ordered[-1]))))


def _performance(fitted: Sequence[SpeciesModel]) -> str:
    median = "median " if len(fitted) > 1 else ""
    text = f"The {median}training AUC is {np.median([one.summary['auc'] for one in fitted]):.3f}"
    tested = [auc for one in fitted if np.isfinite(auc := one.summary["test_auc"])]
    return f"{text}, and the {median}test AUC {np.median(tested):.3f}." if tested else f"{text}."


def _add_models(page: Page, run: Run, results: MapResults, models: dict[str, Distribution]) -> None:
    method, scenario = run.study.method, results.scenario
    maps = {"Present today" if scenario else "Present": results.today}
    maps |= {f"Present in '{scenario.name}'": scenario.mapped} if scenario else {}

    def row(species: SpeciesModel) -> list[Any]:
        model = models[species.name]
        settings, first = model.settings, model.importance.argmax()
        return [
            species.name,
            run.records[species.name],
            species.cells,
            settings.features,
            f"{settings.regularization:g}" if method.tuning else None,
            *(model.summary[key] for key in ("auc", "test_auc", results.threshold)),
            *(percent(mapped.present_shares[species.name]) for mapped in maps.values()),
            model.names[first] if model.importance[first] else None,
        ]

    header = ["Species", "Records", "Cells", "Features", "Multiplier", "Training AUC", "Test AUC"]
    page.heading("Models" if len(models) > 1 else "Model")
    page.paragraph(
        "A species counts as present where its suitability reaches the threshold of "
        f"{THRESHOLD_WORDS[results.threshold]}. The shares are of the cells with data. "
        f"{_varied_settings(results)}"
    )
    add_species_table(
        page, [*header, "Threshold", *maps, "Most important predictor"], map(row, results.fitted)
    )


def _add_overview(page: Page, results: MapResults, models: Sequence[Distribution]) -> None:
    mean = dict(zip(models[0].names, np.mean([model.importance for model in models], axis=0)))
    caption = f"The predictors' importance, on average over the {len(models):,} species."
    gallery = [(figures.importance_bars(mean, "mean importance"), caption)]
    if line := auc_by_area(results.fitted):
        gallery.append(figures.auc_by_area(results.fitted, line))
    if (scenario := results.scenario) and scenario.one_novelty:
        gallery.append(novelty_map(next(iter(scenario.mapped.novelty.values())), scenario.name))
    page.heading("All species together")
    page.gallery(gallery, large=True)


def _advice(run: Run, results: MapResults) -> str:
    sentences, shown = [], len(results.records)
    if shown < len(results.fitted):
        sentences.append(f"The {shown} species with the most cells follow.")
    if shown > 1:
        sentences.append("For all the figures of one species, name it alone in SPECIES.")
    if next(iter(results.responses.values()))[0].alone is None:
        sentences.append("Ask for RESPONSES to add the curve of each predictor alone.")
    if not results.jackknives:
        sentences.append("Ask for JACKKNIFE to add the gain with and without each predictor.")
    elif run.study.method.engine in ENGINES_WITH_TREES:
        sentences.append(
            "Trees gain from any predictor by fitting noise, so set TEST_PERCENT and read their "
            "jackknife by its test AUCs."
        )
    return " ".join(sentences)


def _splits(protocol: Protocol) -> str:
    held_out = f"random {protocol.test_percent:g}% of the cells"
    if protocol.runs > 1:
        return (
            f"Results are means over {protocol.runs} runs, each with a {held_out} held out for "
            "testing."
        )
    return f"A {held_out} were held out for testing." if protocol.test_percent else ""


def _varied_settings(results: MapResults) -> str:
    models = [one.distribution for one in results.fitted if one.distribution]
    if all(run.settings == model.runs[0].settings for model in models for run in model.runs):
        return ""
    return "Each run chose its own settings, and those that are named are the commonest."


def _transfer(scenario: Scenario) -> str:
    ground = scenario.mapped.ground
    return (
        f"The models were projected onto the scenario '{scenario.name}', with predictors and "
        f"features clamped to their training ranges. It had {scenario.mapped.cells:,} cells within "
        f"{ground.extent}, at {ground.resolution}."
    )


def _threshold(results: MapResults) -> str:
    return f"Presence was predicted from the threshold of {THRESHOLD_WORDS[results.threshold]}."


def _methods(results: MapResults) -> str:
    sentences = [_splits(results.protocol), _varied_settings(results)]
    sentences += [f"Suitability is on the {results.protocol.form} scale."]
    sentences += [_threshold(results), IMPORTANCE, JACKKNIFE if results.jackknives else ""]
    sentences += [_transfer(results.scenario), NOVELTY] if results.scenario else []
    return " ".join(filter(None, sentences))


def _protocol_answers(run: Run, results: MapResults) -> dict[str, str]:
    method, protocol, scenario = run.study.method, results.protocol, results.scenario
    steps = "Each species' model was fitted, mapped and cut at a threshold"
    spread = f"The standard deviation over {protocol.runs} runs." if protocol.runs > 1 else ""
    answers = {
        "Model objective": "Forecast and transfer." if scenario else "Mapping and interpolation.",
        "Workflow": f"{steps}, and projected onto a scenario." if scenario else f"{steps}.",
        "Model estimates": f"{IMPORTANCE} {JACKKNIFE if results.jackknives else ''}",
        "Threshold selection": _threshold(results),
        "Performance statistics": _performance(results.fitted),
        "Plausibility check": "Maps and response curves were drawn.",
        "Prediction output": f"Suitability on the {protocol.form} scale, and predicted presence.",
        "Uncertainty quantification": spread or odmap.NONE,
    }
    if protocol.runs > 1:
        mean = f"The map is the mean of {protocol.runs} runs."
        answers["Model selection and averaging"] = f"{tuning_sentence(method)} {mean}"
    if protocol.test_percent:
        folds = (
            f" Tuning used {fold_words(method)} of the rest."
            if method.validates and tuning_sentence(method)
            else ""
        )
        answers["Data partitioning"] = _splits(protocol) + folds
    if scenario:
        question = odmap.for_the_author("its source, period, climate model and pathway")
        answers["Transfer data"] = f"{_transfer(scenario)} {question}"
        answers["Uncertainty quantification"] = (
            f"{spread} {NOVELTY} {_novel_shares(results, scenario)}"
        )
    return answers
