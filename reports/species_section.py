"""One species' part of the distribution report: its maps, predictors and responses."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np

from ..core.models.distribution import Distribution
from ..core.models.maxent.function import maxent_function
from ..core.novelty.purv import CLASSES
from ..layers.output.styles import CHANGE_CLASSES, CLASS_COLOURS, YES_NO_COLOURS, sequential
from . import model_figures as figures
from .data_words import listed
from .drawing import map_figure
from .mapped import THRESHOLD_WORDS, MapResults, NovelCells
from .methods import Run
from .page import Page, percent

MAP_INCHES, LEGEND_INCHES = 4.2, 1.1
MOST_RESPONSES = 24
MOST_COEFFICIENTS = 30
Figure = tuple[bytes, str]


def add_species(page: Page, run: Run, results: MapResults, name: str, model: Distribution) -> None:
    """Among many species, each gets fewer figures."""
    is_alone = len(results.fitted) == 1
    page.heading("Maps" if is_alone else name)
    thresholds = [f"{model.summary[rule]:.3g} ({words})" for rule, words in THRESHOLD_WORDS.items()]
    page.paragraph(f"The thresholds are {listed(thresholds)}.")
    maps, bars = _maps(run, results, name), _bars(results, name, model)
    if is_alone:
        page.gallery([*maps, _range_map(results, name, model)], large=True)
        page.heading("Performance and predictors")
        roc = figures.roc_curves(model), "The ROC curve, against the background."
        page.gallery([*bars, roc], large=True)
        page.heading("Response curves")
    else:
        page.gallery([*maps, *bars], large=True)
    _add_responses(page, run, results, name, model, MOST_RESPONSES if is_alone else figures.PANELS)
    if is_alone and results.with_coefficients:
        _add_coefficients(page, model)


def novelty_map(novel: NovelCells, scenario: str) -> Figure:
    """Which measure calls each cell novel."""
    classes = list(zip(range(len(CLASSES)), CLASS_COLOURS, CLASSES))
    caption = (
        f"In '{scenario}', {percent(novel.share)} of the cells are novel: beyond the background's "
        "range of a predictor (MESS), or off its relation between two predictors (PURV)."
    )
    return map_figure(
        novel.picture, classes, width=MAP_INCHES, legend_inches=LEGEND_INCHES
    ), caption


def _maps(run: Run, results: MapResults, name: str) -> Iterator[Figure]:
    today, scenario, form = results.today, results.scenario, results.protocol.form
    pictures = [today.pictures[name], *([scenario.mapped.pictures[name]] if scenario else [])]
    highest = max(np.nan_to_num(one.image).max() for one in pictures) if form == "raw" else 1
    ramp = sequential(0, float(highest))
    draw = partial(map_figure, ramp=ramp, width=MAP_INCHES, unit=f"suitability ({form})")
    run.heartbeat()
    yield (
        draw(pictures[0], records=results.records[name]),
        f"{name}{' today' if scenario else ''}: present in {percent(today.present_shares[name])} "
        f"of the study area. The dots are its {len(results.records[name]):,} cells with records.",
    )
    if not scenario:
        return
    novel, share = scenario.mapped.novelty[name], scenario.mapped.present_shares[name]
    caption = f"{name} in '{scenario.name}': present in {percent(share)} of the cells."
    if novel.share_of_range is not None:
        caption += f" Of that range, {percent(novel.share_of_range)} lies in novel cells."
    yield draw(pictures[1]), caption
    if len(results.fitted) == 1 or not scenario.one_novelty:
        yield novelty_map(novel, scenario.name)


def _range_map(results: MapResults, name: str, model: Distribution) -> Figure:
    """Where the species is present, and how that changes in a scenario on the same grid."""
    today, scenario = results.today.pictures[name], results.scenario
    later = scenario.mapped.pictures[name] if scenario else today
    before, after = (model.is_present(one.image, results.threshold) for one in (today, later))
    shown, caption = copy(later), "Predicted presence"
    codes, unknown = 1 * after, np.isnan(later.image)
    classes = list(zip((0, 1), YES_NO_COLOURS, ("absent", "present")))
    if scenario and scenario.mapped.ground.matches(results.today.ground):
        # The codes of absent, lost, stable and gained.
        codes, classes = np.where(after, 3 - before, before), list(CHANGE_CLASSES[:4])
        unknown |= np.isnan(today.image)
        caption = f"The change from today to '{scenario.name}', with unlimited dispersal"
    elif scenario:
        caption += f" in '{scenario.name}'"
    shown.image = np.where(unknown, np.nan, codes)
    figure = map_figure(shown, classes, width=MAP_INCHES, legend_inches=LEGEND_INCHES)
    return figure, f"{caption}, at the threshold of {model.summary[results.threshold]:.3g}."


def _bars(results: MapResults, name: str, model: Distribution) -> Iterator[Figure]:
    importance, kept = dict(zip(model.names, model.importance)), model.kept_predictors
    cut = f" The first {figures.MOST_BARS} are shown." if len(kept) > figures.MOST_BARS else ""
    yield (
        figures.importance_bars({predictor: importance[predictor] for predictor in kept}),
        f"The fall in training AUC when a predictor is shuffled, as a share of all falls.{cut}",
    )
    if jackknife := results.jackknives.get(name):
        yield (
            figures.jackknife_bars(jackknife, model.summary["gain"]),
            "The jackknife. A predictor with a high gain by itself is informative. One whose loss "
            f"lowers the gain holds information that the others lack.{cut}",
        )
        if len(results.fitted) == 1 and np.isfinite(whole := model.summary["test_auc"]):
            figure = figures.jackknife_bars(jackknife, whole, on_test=True)
            yield figure, "The same models, on the cells that were held out."


def _add_responses(
    page: Page, run: Run, results: MapResults, name: str, model: Distribution, most: int
) -> None:
    importance = dict(zip(model.names, model.importance))
    every = sorted(results.responses[name], key=lambda one: -importance[one.predictor])
    shown = every[:most]
    caption = (
        f"Responses to the {len(shown)} most important of {len(every)} predictors"
        if len(shown) < len(every)
        else "Responses to each predictor, the most important first"
    )
    caption += ", with the others held at the presences' mean or commonest class (green)"
    caption += "." if shown[0].alone is None else ", and in a model of that one alone (blue)."
    caption += " The ticks are the presences."
    if len(model.runs) > 1:
        caption += " The bands are one standard deviation over the runs."
    for start in range(0, len(shown), figures.PANELS):
        run.heartbeat()
        end = start + figures.PANELS
        figure = figures.response_curves(shown[start:end], model.form)
        page.figure(figure, caption if end >= len(shown) else "")


def _add_coefficients(page: Page, model: Distribution) -> None:
    features = maxent_function(model.models[0].function).features
    largest = sorted(features, key=lambda one: -abs(one.coefficient))[:MOST_COEFFICIENTS]
    page.heading("Coefficients")
    page.paragraph(
        f"{'The first run' if len(model.runs) > 1 else 'The model'} has {len(features)} features"
        f"{f', and these are the largest {len(largest)}' if len(largest) < len(features) else ''}. "
        "Each goes from 0 at its start to 1 at its end, in the units of its predictor, square or "
        "product. A threshold is 1 from its start upwards, and a class is 1 at that code."
    )
    page.table(
        ["Predictor", "Feature", "Coefficient", "Start", "End"],
        [
            (
                " x ".join(dict.fromkeys(one.predictors)),
                one.kind,
                one.coefficient,
                f"{one.start:,.7g}",
                f"{one.end:,.7g}" if one.end != one.start else None,
            )
            for one in largest
        ],
    )
