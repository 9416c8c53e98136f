"""Scoring each fold of a set with a model of the other folds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Flags, Floats, Ints
from ..sampling.folds import Folds
from . import metrics
from .fitted_sets import FittedSets, Settings
from .model import Scale
from .scored import ScoredBackground
from .training_sets import TrainingSets


@dataclass(frozen=True)
class Split:
    """Folds of equal size, of any of the sets, which can therefore be fitted as one batch."""

    set_index: Ints
    fold: Ints
    training: TrainingSets
    unseen: Floats
    """(folds, cells, predictors) values of the withheld presences"""
    whole_weights: Floats
    """Those of the background before a block of it was withheld."""


@dataclass
class Validation:
    """How one procedure did on the folds of some sets."""

    by_fold: dict[str, Floats]
    """(sets, folds) values of each measure, with 0 for a fold that has no cell"""
    counted: Flags
    """(sets, folds) those that have cells"""
    converged: Flags
    settings: list[Settings] = field(default_factory=list)
    """Those of the first set's folds."""
    pooled_boyce: Floats | None = None

    def mean(self, measure: str) -> Floats:
        """(sets,) over the folds. The Boyce index pools them instead."""
        if measure == "boyce" and self.pooled_boyce is not None:
            return self.pooled_boyce
        return self.by_fold[measure].sum(axis=1) / self.counted.sum(axis=1)


def split(data: TrainingSets, folds: Folds, batch_size: int) -> list[Split]:
    """Every fold of every set, with its presences and its part of the background taken away."""
    sizes = (folds.presences[:, :, None] == np.arange(folds.presences.max() + 1)).sum(axis=1)
    return [
        _split(data, folds, *pairs)
        for size in np.unique(sizes[sizes > 0])
        for pairs in _in_runs(np.array(np.nonzero(sizes == size)), batch_size)
    ]


def _in_runs(pairs: Ints, most: int) -> list[Ints]:
    return np.array_split(pairs, -(-pairs.shape[1] // most), axis=1)


def _split(data: TrainingSets, folds: Folds, set_index: Ints, fold: Ints) -> Split:
    whole, rows = data.take(set_index), np.arange(len(fold))[:, None]
    withheld = folds.presences[set_index] == fold[:, None]
    seen, unseen = (np.nonzero(part)[1].reshape(len(fold), -1) for part in (~withheld, withheld))
    weights = whole.weights
    if folds.background is not None:
        weights = weights * (folds.background[set_index] != fold[:, None].astype(np.int8))
    training = replace(whole, sets=whole.sets.take((rows, seen)), weights=weights)
    return Split(set_index, fold, training, whole.sets.values[rows, unseen], whole.weights)


def cross_validate(
    splits: list[Split],
    fit: Callable[[TrainingSets], Iterable[FittedSets]],
    measures: Collection[str],
) -> list[Validation]:
    """A validation for each of the models that `fit` gives. See `_measures` for their names."""
    shape = tuple(1 + np.max([(part.set_index.max(), part.fold.max()) for part in splits], axis=0))
    counted = np.zeros(shape, bool)
    validations: dict[int, Validation] = defaultdict(
        lambda: Validation(defaultdict(lambda: np.zeros(shape)), counted, np.ones(shape[0], bool))
    )
    for_boyce: dict[int, list[metrics.ScoredFolds]] = defaultdict(list)
    for part in splits:
        counted[part.set_index, part.fold] = True
        for step, fitted in enumerate(fit(part.training)):
            validation, scored = validations[step], _score(part, fitted)
            for name, values in _measures(fitted, scored, measures):
                validation.by_fold[name][part.set_index, part.fold] = values
            validation.converged[part.set_index[~fitted.fits.converged]] = False
            validation.settings += map(
                fitted.settings, np.flatnonzero(part.set_index == 0).tolist()
            )
            if "boyce" in measures:
                for_boyce[step].append((part.set_index, Scale.over(fitted.scored), scored))
    for step, scored_folds in for_boyce.items():
        validations[step].pooled_boyce = metrics.boyce(scored_folds)
    return list(validations.values())


def _score(part: Split, fitted: FittedSets) -> ScoredBackground:
    """The withheld presences and the whole background, clamped to each model's ranges."""
    unseen = fitted.fits.score(part.unseen)
    return ScoredBackground(
        fitted.fits.whole_background(), part.whole_weights, unseen, np.zeros_like(unseen)
    )


def _measures(
    fitted: FittedSets, scored: ScoredBackground, wanted: Collection[str]
) -> Iterator[tuple[str, Floats | Flags]]:
    """Omission is the share of the withheld presences below a threshold of the training ones."""
    seen, unseen, magnitude = fitted.fits.presences, scored.presences, fitted.fits.magnitude
    auc = metrics.auc(scored, unseen, magnitude)
    yield "validation_auc", auc
    yield "has_features", fitted.fits.used.any(axis=1)
    for name, threshold in (("p10", metrics.tenth_percentile(seen)), ("min", seen.min(axis=1))):
        yield f"omission_{name}", np.mean(unseen < threshold[:, None] - metrics.TIE, axis=1)
    if "auc_difference" in wanted:
        yield "auc_difference", abs(metrics.auc(scored, seen, magnitude) - auc)
    if "fold_boyce" in wanted:
        yield "boyce", metrics.boyce([(np.arange(len(auc)), Scale.over(fitted.scored), scored)])
