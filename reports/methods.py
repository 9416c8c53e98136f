"""The sentences that methods paragraphs share."""

from __future__ import annotations

import configparser
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.models.collinearity import CorrelatedPair
from ..core.models.fitted_sets import Settings
from ..core.models.libraries import TREE_ENGINES
from ..core.models.maxent.rules import CLASS_NAMES, HINGE_FROM, QUADRATIC_FROM, feature_letters
from ..core.models.procedure import MAXENT_ENGINES, Method
from ..core.models.study import Study
from ..core.models.tuning import Tuning
from ..core.nulltests.nulls import NULLS
from ..core.sampling.folds import BLOCKS_FROM, FOLDS, fold_kind
from .data_words import Ground, Modelled, in_natural_order, listed, sample_size, taxa

LIBRARY_WORDS = {
    "logistic": "logistic regression on linear and quadratic terms",
    "randomforest": "random forests",
    "boosting": "gradient-boosted trees",
}
TREE_WORDS = (
    "The others were forests of 100 extremely randomised trees (Geurts et al. 2006; scikit-learn), "
    "one with at least 1% of the weight in each leaf and one at most 8 splits deep. The three "
    "probabilities of presence, with the presences weighing as much as the background, were "
    "averaged"
)
RULE_WORDS = {
    "auc": "the highest mean validation AUC",
    "omission": "the lowest mean omission at the 10th percentile, then the highest validation AUC",
    "aicc": "the lowest AICc",
}
FOLD_WORDS = {
    "auto": f"{FOLDS} spatial blocks, or {FOLDS} random folds below {BLOCKS_FROM} cells",
    "blocks": f"{FOLDS} spatial blocks",
    "checkerboard": f"the {FOLDS} folds of two nested checkerboards",
    "random": f"{FOLDS} random folds",
    "jackknife": "folds that left out each cell in turn",
}
CORRECTION_WORDS = {
    "none": "not corrected for where collectors went",
    "collections": "corrected for where collectors went",
    "effort": "corrected for collecting effort",
}


@dataclass(frozen=True)
class Run:
    """The settings of a run that fits models."""

    study: Study
    pool_sizes: Mapping[str, int]
    """The cells of the `area`, and of any `collections` and `effort`."""
    by_area: bool
    """Whether the cells of the area count by their ground area."""
    ground: Ground
    records: Mapping[str, int]
    """By species, the records that lie on cells of the study area."""
    collection_records: int
    """0 if the collections are a raster, or are not given."""
    correlated: Sequence[CorrelatedPair]
    notes: Sequence[str]
    heartbeat: Callable[[], None]

    @property
    def area_cells(self) -> int:
        """The size of the study area."""
        return self.pool_sizes["area"]


def software() -> str:
    """The name and version."""
    metadata = configparser.ConfigParser()
    metadata.read(Path(__file__).parent.parent / "metadata.txt", encoding="utf-8")
    return f"NicheCheck {metadata['general']['version']}"


def which_model(study: Study) -> str:
    """Sentences that tell this run's models from those of another."""
    method, traits = study.method, []
    if study.buffers:
        traits.append(f"fitted within {study.buffers.km:g} km of each species")
    if method.keep_predictors:
        traits.append(f"reduced to at most {method.keep_predictors} predictors")
    tuning = _tuning_of(method)
    traits.append(f"tuned by {RULE_WORDS[tuning.rule]}" if tuning else "not tuned")
    return (
        f"This report describes models fitted with {engine_name(method)}, and "
        f"{CORRECTION_WORDS[study.correction]}. They are {listed(traits)}."
    )


def engine_name(method: Method) -> str:
    """In a word or a few."""
    if method.engine == "ensemble":
        return "an ensemble of Maxent and trees"
    return LIBRARY_WORDS.get(method.engine, "Maxent")


def _tuning_of(method: Method) -> Tuning | None:
    """Trees have nothing to tune."""
    return None if method.engine in TREE_ENGINES else method.tuning


def model_sentences(run: Run, species: Sequence[Modelled] = ()) -> str:
    """The data, the method, the predictors, the background and the seed."""
    method, ground, sentences = run.study.method, run.ground, []
    if species:
        sentences.append(f"We modelled {taxa(species)} from {sample_size(species, run.records)}.")
    sentences.append(
        f"The study area had {run.area_cells:,} cells within {ground.extent}, at a resolution of "
        f"{ground.resolution}."
    )
    sentences += [
        collection_sentence(run),
        f"Models were fitted in {software()} with {engine_words(method)}.",
        f"The predictors were {predictor_names(run.study)}.",
        f"Presences counted once per cell, and the background was {background_words(run)}.",
        selection_sentence(method),
        tuning_sentence(method, species),
    ]
    if method.tuning or method.keep_predictors or method.features.strip().lower() == "auto":
        sentences.append(settings_sentence(method, species))
    return " ".join(filter(None, [*sentences, f"The random seed was {method.seed}."]))


def collection_sentence(run: Run) -> str:
    """Where collectors went, if that is known."""
    if "collections" not in run.pool_sizes:
        return ""
    source = "a raster of collecting effort"
    if run.collection_records:
        source = f"{run.collection_records:,} records of the target group"
    source += " and the species' own records" if run.records else ""
    return f"The {run.pool_sizes['collections']:,} collection cells came from {source}."


def predictor_names(study: Study) -> str:
    """Those that the models could use."""
    names, classes = study.background.names, study.background.classes
    return listed(
        in_natural_order(
            f"{names[i]} (categorical)" if i in classes else names[i]
            for i in study.background.columns
        )
    )


def kept_predictors(run: Run, settings: Settings) -> str | None:
    """Those of one model, for a table. None if every model has them all."""
    kept = ", ".join(in_natural_order(settings.predictors))
    return kept if run.study.method.keep_predictors else None


def selection_sentence(method: Method) -> str:
    """How predictors were selected, if they were."""
    if not method.keep_predictors:
        return ""
    return (
        "The predictor with the least permutation importance was dropped and the model refitted, "
        f"until {method.keep_predictors} were left."
    )


def settings_sentence(method: Method, species: Sequence[Modelled]) -> str:
    """What the rules and the tuning came to for these species."""
    chosen = [one.settings for one in species if one.settings]
    if len(chosen) == 1:
        (settings,), parts = chosen, []
        if method.engine in MAXENT_ENGINES:
            parts.append(f"{feature_words(settings.features)} features")
        if method.engine not in TREE_ENGINES:
            parts.append(f"a multiplier of {settings.regularization:g}")
        if method.keep_predictors:
            parts.append(f"the predictors {listed(in_natural_order(settings.predictors))}")
        return f"The model had {', with '.join(parts)}." if parts else ""
    if not chosen or method.engine not in MAXENT_ENGINES:
        return ""
    counts = Counter(settings.features for settings in chosen).most_common()
    features = "; ".join(f"{feature_words(letters)} for {n:,} species" for letters, n in counts)
    multipliers = sorted(settings.regularization for settings in chosen)
    span = " to ".join(dict.fromkeys(f"{multipliers[end]:g}" for end in (0, -1)))
    return f"The features were {features}. The multiplier was {span}."


def feature_words(letters: str) -> str:
    """The names of some feature classes."""
    return listed(CLASS_NAMES[letter] for letter in letters)


def engine_words(method: Method) -> str:
    """The engine, with the settings that are not left to tuning."""
    if method.engine == "ensemble":
        maxent = engine_words(replace(method, engine="maxent"))
        return f"an ensemble of three models. One was {maxent}. {TREE_WORDS}"
    is_fixed = not method.tuning or method.keep_predictors
    multiplier = f"a regularization multiplier of {method.regularization:g}"
    if method.engine in LIBRARY_WORDS:
        words = f"{LIBRARY_WORDS[method.engine]} (scikit-learn)"
        return f"{words} and {multiplier}" if method.engine == "logistic" and is_fixed else words
    program = "as implemented in elapid" if method.engine == "elapid" else "its own implementation"
    words = f"Maxent (Phillips et al. 2006; {program})"
    if not is_fixed:
        return words
    features = f"{feature_words(feature_letters(method.features, 1))} features"
    if method.features.strip().lower() == "auto":
        features += (
            f", adding quadratic ones from {QUADRATIC_FROM} cells and hinges from {HINGE_FROM}"
        )
    return f"{words}, {'at first ' if method.tuning else ''}using {features}, and {multiplier}"


def background_words(run: Run) -> str:
    """What the presences were contrasted with."""
    study = run.study
    if study.correction == "none":
        size, cells = run.area_cells, "cells of the study area"
        weights = ", weighted by their ground area" if run.by_area else ""
    else:
        size, cells = run.pool_sizes[study.correction], "collection cells of the target group"
        weights = ", weighted by collecting effort" if study.correction == "effort" else ""
        weights += " (Phillips et al. 2009)"
    if study.buffers:
        return (
            f"the {cells} within {study.buffers.km:g} km of each species' cells "
            f"(Engler & Rödder 2012), at most {len(study.background):,} of them{weights}"
        )
    count = len(study.background)
    sample = "all" if count == size else f"a random {count:,} of the"
    return f"{sample} {size:,} {cells}{weights}"


def fold_words(method: Method, species: Sequence[Modelled] = ()) -> str:
    """How cells were withheld."""
    kinds = {fold_kind(method.folds, one.cells - one.held_out) for one in species}
    kind = kinds.pop() if len(kinds) == 1 else method.folds
    words = FOLD_WORDS[kind]
    if kind in ("random", "jackknife"):
        return words
    return f"{words}, with a spatial fold's background withheld along with its presences"


def tuning_sentence(method: Method, species: Sequence[Modelled] = ()) -> str:
    """The candidates and the rule, if there was tuning."""
    if not (tuning := _tuning_of(method)):
        return ""
    grid = f"the multipliers {', '.join(f'{value:g}' for value in tuning.multipliers)}"
    if method.engine in MAXENT_ENGINES:
        grid = f"the feature classes {', '.join(tuning.features)} and {grid}"
    folds = f", on {fold_words(method, species)}" if method.validates else ""
    return (
        f"Each model was tuned over {grid}, and the candidate with {RULE_WORDS[tuning.rule]} was "
        f"chosen (after Kass et al. 2021){folds}."
    )


def null_sentences(replicates: int, alpha: float, nulls: Sequence[str]) -> str:
    """How the null distributions were made and used."""
    drawn = "; ".join(f"{NULLS[null].drawn} ('{null}')" for null in nulls)
    return (
        f"Each null distribution came from {replicates:,} random sets of as many cells, "
        "fitted in the same way "
        f"(Raes & ter Steege 2007). Sets were drawn without replacement {drawn}. "
        "The one-sided p-value is "
        f"(1 + null values at or above the observed) / {replicates + 1:,}, "
        f"and the significance level was {alpha:g}."
    )
