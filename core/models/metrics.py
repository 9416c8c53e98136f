"""How well one model's scores set presences apart from the background."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Ints, count_below
from .model import Scale
from .scored import ScoredBackground

TIE = 1e-5
"""Scores closer than this differ only by float32 rounding."""
BOYCE_WINDOWS = 101
BOYCE_ROUNDING = 1e-7


def auc(background: ScoredBackground, presences: Floats, magnitude: Floats | None = None) -> Floats:
    """For each set, P(presence > background) + P(presence = background) / 2.

    A background cell is drawn in proportion to its weight. Scores that differ by no more than
    their rounding are equal; `magnitude` is that of `Fits`.

    >>> scores, weights, presences = np.array([[0.0, 2, 3]]), np.array([[2, 1, 1]]), [[2.0, 4.0]]
    >>> background = ScoredBackground(scores, weights, np.array(presences), np.zeros((1, 2)))
    >>> auc(background, background.presences).tolist()
    [0.8125]
    """
    tie = TIE if magnitude is None else TIE * np.minimum(abs(presences) + magnitude[:, None], 1)
    aucs = background.mean_share_up_to(
        np.hstack([_float32_below(presences - tie), presences + tie])
    )
    return np.where(np.isfinite(presences).all(axis=1), aucs, np.nan)


def gain(background: ScoredBackground, presences: Floats) -> Floats:
    """For each set, the presences' mean of log(raw output x total weight), before the penalty.

    It is the log-likelihood ratio per presence, against drawing cells by their weights alone.
    """
    log_normaliser = Scale.over(background).log_normaliser[:, 0]
    return presences.mean(axis=1, dtype=float) - log_normaliser + np.log(background.total_weight)


def tenth_percentile(presences: Floats) -> Floats:
    """The jar's threshold: the presence score at index n // 10, not an interpolated one."""
    return np.sort(presences)[..., presences.shape[-1] // 10]


def share_below(background: ScoredBackground, scores: Floats) -> Floats:
    """For (sets, cuts) scores, the share of the background's weight that lies clearly below."""
    return background.weight_up_to(_float32_below(scores - TIE)) / background.total_weight[:, None]


def max_sensitivity_specificity(background: ScoredBackground) -> float:
    """The presence score that best separates one set from its background; the lowest of equals."""
    candidates = np.sort(background.presences[0])
    omitted = candidates.searchsorted(candidates - TIE) / len(candidates)
    return float(candidates[np.argmax(share_below(background, candidates[None])[0] - omitted)])


ScoredFolds = tuple[Ints, Scale, ScoredBackground]
"""Some folds: the set of each, its model's scale, and its background and withheld presences."""


def boyce(folds: Sequence[ScoredFolds]) -> Floats:
    """Each set's continuous Boyce index (Hirzel et al. 2006), pooled over its folds.

    It is the rank correlation of cloglog suitability with the ratio of presences to background, in
    windows a tenth of the range wide. A flat model gets 0.
    """
    sets = 1 + max(set_index.max() for set_index, _, _ in folds)
    ranges = [_score_range(scored) for _, _, scored in folds]
    low, high = np.full(sets, np.inf), np.full(sets, -np.inf)
    for (set_index, scale, _), scores in zip(folds, ranges):
        lowest, highest = scale.output(scores).T
        np.minimum.at(low, set_index, lowest)
        np.maximum.at(high, set_index, highest)
    width = (high - low) / 10
    starts = np.linspace(low, high - width, BOYCE_WINDOWS, axis=1)
    edges = np.hstack([starts - BOYCE_ROUNDING, starts + width[:, None] + BOYCE_ROUNDING])

    # Suitability rises with the score, so the edges can be taken to the scores.
    background, presences = below = np.zeros((2, *edges.shape))
    for (set_index, scale, scored), scores in zip(folds, ranges):
        cuts = scale.scores(edges[set_index])
        within = _float32_below(cuts.clip(scores[:, :1] - 1, scores[:, 1:] + 1))
        np.add.at(background, set_index, scored.weight_up_to(within))
        np.add.at(presences, set_index, count_below(np.sort(scored.presences), cuts))
    expected, found = below[..., BOYCE_WINDOWS:] - below[..., :BOYCE_WINDOWS]
    return _rank_trend(found / np.where(expected > 0, expected, 1), expected > 0)


def _score_range(background: ScoredBackground) -> Floats:
    """(sets, 2) lowest and highest scores of the cells that count."""
    scores = background.scores
    if not background.weights.all():
        scores = np.where(background.weights > 0, scores, np.nan)
    return np.column_stack([np.fmin.reduce(scores, axis=1), np.fmax.reduce(scores, axis=1)])


def _float32_below(cuts: Floats) -> Floats:
    """The highest scores that lie below the cuts."""
    nearest = cuts.astype(np.float32)
    return np.where(nearest < cuts, nearest, np.nextafter(nearest, np.float32(-np.inf)))


def _rank_trend(values: Floats, counted: Flags) -> Floats:
    """Spearman's correlation of each row's counted values with their order, or 0 if all are equal.

    >>> values = np.array([[1.0, 0, 2, 3], [5, 5, 5, 0]])
    >>> _rank_trend(values, values > 0).tolist()
    [1.0, 0.0]
    """
    ordered = np.sort(np.where(counted, values, np.inf))
    count = counted.sum(axis=1, keepdims=True)
    ties = count_below(ordered, np.hstack([values, np.nextafter(values, np.inf)]))
    ranks = (np.add(*np.hsplit(ties, 2)) - count) * counted
    steps = (counted.cumsum(axis=1) - (count + 1) / 2) * counted
    spread = np.sqrt((ranks * ranks).sum(axis=1) * (steps * steps).sum(axis=1))
    return (ranks * steps).sum(axis=1) / np.where(spread > 0, spread, 1)
