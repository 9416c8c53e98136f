"""How well one model's scores set presences apart from the background."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Flags, Floats, count_below, pick, row_sums

TIE = 1e-5
"""Scores closer than this differ only by float32 rounding."""
BOYCE_WINDOWS = 101
WEIGHTLESS = -1000.0
"""A relative score whose mass is 0."""


def auc(background: Floats, presences: Floats) -> Floats:
    """For each set, the chance that a presence outscores a background cell; ties count half.

    The sets are the rows. Each background is sorted, and may be padded with infinity.

    >>> auc(np.array([[0.0, 1.0, 2.0, 3.0, np.inf]]), np.array([[2.0, 4.0]])).tolist()
    [0.8125]
    """
    beyond = np.full((len(presences), 1), np.inf, presences.dtype)
    below = count_below(background, np.hstack([presences - TIE, presences + TIE, beyond]))
    return below[:, :-1].mean(axis=1) / below[:, -1]


def tenth_percentile(presences: Floats) -> Floats:
    """The jar's threshold: the presence score at index n // 10, not an interpolated one."""
    return np.sort(presences)[..., presences.shape[-1] // 10]


def max_sensitivity_specificity(background: Floats, presences: Floats) -> float:
    """The score that best separates presences from the sorted background; the lowest of equals."""
    candidates = np.sort(presences)
    omitted = candidates.searchsorted(candidates - TIE) / len(candidates)
    excluded = background.searchsorted(candidates - TIE) / len(background)
    return float(candidates[np.argmax(excluded - omitted)])


@dataclass(frozen=True)
class Scale:
    """Turns a model's scores into Maxent's outputs. For a batch, the numbers are (sets, 1)."""

    log_total: Any
    entropy: Any

    @staticmethod
    def over(background: Floats) -> Scale:
        """The scales that make each sorted, padded background's raw output sum to 1."""
        highest = _highest(background)
        shifted = background - highest
        np.copyto(shifted, WEIGHTLESS, where=shifted > 0)
        mass = np.exp(shifted)
        total = row_sums(mass)[:, None]
        mass *= shifted
        return Scale(np.log(total) + highest, np.log(total) - row_sums(mass)[:, None] / total)

    def of_set(self, number: int) -> Scale:
        """One scale of a batch."""
        return Scale(self.log_total[number].item(), self.entropy[number].item())

    def output(self, scores: Floats, form: str = "cloglog") -> Floats:
        """Scores as `raw`, `logistic` or `cloglog` values.

        >>> Scale.over(np.zeros((1, 4))).output(np.zeros(1)).round(3).tolist()
        [[0.632]]
        """
        shift = -self.log_total + (0 if form == "raw" else self.entropy)
        density = np.exp(np.minimum(scores + shift, 40))
        if form == "cloglog":
            return -np.expm1(-density)
        return density / (1 + density) if form == "logistic" else density

    def scores(self, cloglog: Floats) -> Floats:
        """The scores with these outputs, and infinite ones for outputs beyond 0 and 1."""
        with np.errstate(divide="ignore"):
            return np.log(-np.log1p(-cloglog.clip(0, 1))) + self.log_total - self.entropy


def boyce(folds: list[tuple[Floats, Floats]]) -> Floats:
    """Each set's continuous Boyce index (Hirzel et al. 2006), pooled over its folds.

    It is the rank correlation of suitability with the ratio of presences to background, in windows
    a tenth of the range wide. A fold has the scores of its sorted, padded background and those of
    its presences. A flat model gets 0.
    """
    scales = [Scale.over(background) for background, _ in folds]
    ends = np.hstack(
        [
            scale.output(np.hstack([background[:, :1], _highest(background)]))
            for scale, (background, _) in zip(scales, folds)
        ]
    )
    low, high = ends.min(axis=1), ends.max(axis=1)
    width = (high - low) / 10
    starts = np.linspace(low, high - width, BOYCE_WINDOWS, axis=1)
    edges = np.hstack([starts - 1e-7, starts + width[:, None] + 1e-7])

    # Suitability rises with the score, so the edges can be taken to the scores.
    below = np.zeros((2, *edges.shape), int)
    for scale, (background, presences) in zip(scales, folds):
        cuts = scale.scores(edges)
        below += [count_below(background, cuts), count_below(np.sort(presences), cuts)]
    expected, found = below[..., BOYCE_WINDOWS:] - below[..., :BOYCE_WINDOWS]
    return _rank_trend(found / np.maximum(expected, 1), expected > 0)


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


def _highest(background: Floats) -> Floats:
    """(sets, 1) last scores before the padding."""
    lengths = count_below(background, np.full((len(background), 1), np.inf))
    return pick(background, np.arange(len(background)), lengths - 1)
