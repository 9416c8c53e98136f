"""How well one model's scores set presences apart from the background."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, count_below

TIE = 1e-5
"""Scores closer than this differ only by float32 rounding."""
BOYCE_WINDOWS = 101


def auc(background: Floats, presences: Floats) -> Floats:
    """For each set, the chance that a presence outscores a background cell; ties count half.

    The sets are the rows. Each background is sorted, and may be padded with infinity.

    >>> auc(np.array([[0.0, 1.0, 2.0, 3.0, np.inf]]), np.array([[2.0, 4.0]])).tolist()
    [0.8125]
    """
    beyond = np.full((len(presences), 1), np.inf, presences.dtype)
    below = count_below(background, np.hstack([presences - TIE, presences + TIE, beyond]))
    return below[:, :-1].mean(axis=1) / below[:, -1]


def tenth_percentile(presences: Floats) -> float:
    """The jar's threshold: the presence score at index n // 10, not an interpolated one."""
    return float(np.sort(presences)[len(presences) // 10])


def max_sensitivity_specificity(background: Floats, presences: Floats) -> float:
    """The score that best separates presences from the sorted background; the lowest of equals."""
    candidates = np.sort(presences)
    omitted = candidates.searchsorted(candidates - TIE) / len(candidates)
    excluded = background.searchsorted(candidates - TIE) / len(background)
    return float(candidates[np.argmax(excluded - omitted)])


@dataclass(frozen=True)
class Scale:
    """Turns a model's scores into Maxent's outputs."""

    log_total: float
    entropy: float

    @staticmethod
    def over(background: Floats) -> Scale:
        """The scale that makes the background's raw output sum to 1."""
        shifted = background.astype(np.float64) - background.max()
        mass = np.exp(shifted)
        total = mass.sum()
        entropy = np.log(total) - (mass * shifted).sum() / total
        return Scale(float(np.log(total) + background.max()), float(entropy))

    def output(self, scores: Floats, form: str = "cloglog") -> Floats:
        """Scores as `raw`, `logistic` or `cloglog` values.

        >>> round(float(Scale.over(np.zeros(4)).output(np.zeros(1))[0]), 3)
        0.632
        """
        shift = -self.log_total + (0 if form == "raw" else self.entropy)
        density = np.exp(np.minimum(scores + shift, 40))
        if form == "cloglog":
            return -np.expm1(-density)
        return density / (1 + density) if form == "logistic" else density


def boyce(backgrounds: list[Floats], presences: Floats) -> float:
    """The continuous Boyce index (Hirzel et al. 2006), from suitabilities.

    It is the rank correlation of suitability with the ratio of presences to background, in windows
    a tenth of the range wide. `backgrounds` holds each fold's sorted values. A flat model gets 0.
    """
    low, high = min(own[0] for own in backgrounds), max(own[-1] for own in backgrounds)
    width = (high - low) / 10
    edges = np.linspace(low, high - width, BOYCE_WINDOWS) + np.array([[-1e-7], [width + 1e-7]])
    expected = sum(
        np.diff(own.searchsorted(edges.astype(own.dtype)), axis=0)[0] for own in backgrounds
    )
    found = np.diff(np.sort(presences).searchsorted(edges), axis=0)[0]
    ratio = found[expected > 0] / np.asarray(expected)[expected > 0]
    ordered = np.sort(ratio)
    if ordered[0] == ordered[-1]:
        return 0.0
    ranks = ordered.searchsorted(ratio) + ordered.searchsorted(ratio, "right") - float(len(ratio))
    steps = np.arange(len(ratio)) - (len(ratio) - 1) / 2
    return float(ranks @ steps / np.sqrt((ranks @ ranks) * (steps @ steps)))
