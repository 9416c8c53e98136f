"""A fitted model: a score in named predictors, and the scale that turns it into suitability."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Floats, row_sums
from ..errors import NicheCheckError
from .engine import ScoreFunction
from .scored import ScoredBackground

OUTPUT_FORMS = ("cloglog", "logistic", "raw")
LARGEST_EXPONENT = 40.0


def check_output_form(form: str) -> None:
    """Raise unless it is one of Maxent's."""
    if form not in OUTPUT_FORMS:
        raise NicheCheckError(
            f"The output form is '{form}'. Choose from {', '.join(OUTPUT_FORMS)}."
        )


@dataclass(frozen=True)
class Scale:
    """Turns a model's scores s into Maxent's outputs.

        raw       q = exp(s) / Z, with Z = sum over the background of weight x exp(s)
        logistic  q e^H / (1 + q e^H), with the entropy H = -sum of weight x q log q
        cloglog   1 - exp(-q e^H)

    For a batch, the numbers are (sets, 1).
    """

    log_normaliser: Any
    entropy: Any
    highest_raw: float | None = None
    """maxent.jar caps the raw output of its projections at 1."""

    @staticmethod
    def over(background: ScoredBackground) -> Scale:
        """Each set's scale."""
        with np.errstate(divide="ignore"):
            logs = [scores + np.log(weights) for scores, weights in background.parts]
        highest = np.max([part.max(axis=1, keepdims=True) for part in logs], axis=0)
        total, score_sum = np.zeros((2, len(highest)))
        for density, (scores, _) in zip(logs, background.parts):
            density -= highest
            total += row_sums(np.exp(density, out=density))
            density *= scores - highest
            score_sum += row_sums(density)
        log_total = np.log(total)[:, None]
        return Scale(log_total + highest, log_total - (score_sum / total)[:, None])

    def of_set(self, number: int) -> Scale:
        """One scale of a batch."""
        return Scale(self.log_normaliser[number].item(), self.entropy[number].item())

    def output(self, scores: Floats, form: str = "cloglog") -> Floats:
        """Scores as `raw`, `logistic` or `cloglog` values.

        >>> Scale(np.log(4), np.log(4)).output(np.zeros(1)).round(3).tolist()
        [0.632]
        """
        check_output_form(form)
        entropy = 0 if form == "raw" else self.entropy
        highest = LARGEST_EXPONENT
        if self.highest_raw is not None:
            highest = min(highest, math.log(self.highest_raw) + entropy)
        density = np.exp(np.minimum(scores + (entropy - self.log_normaliser), highest))
        if form == "cloglog":
            return -np.expm1(-density)
        return density / (1 + density) if form == "logistic" else density

    def scores(self, cloglog: Floats) -> Floats:
        """The scores with these outputs, and infinite ones for outputs beyond 0 and 1."""
        with np.errstate(divide="ignore"):
            return np.log(-np.log1p(-cloglog.clip(0, 1))) + self.log_normaliser - self.entropy


@dataclass(frozen=True)
class Model:
    """A plain value, which needs nothing of the study that it came from."""

    function: ScoreFunction
    scale: Scale
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By rule, the lowest score that counts as present. Scores serve every output form."""

    def predict(self, values: Mapping[str, Floats], form: str = "cloglog") -> Floats:
        """The suitability, from each predictor's values at some cells, by its name."""
        for name in self.function.predictors:
            if name not in values:
                raise NicheCheckError(
                    f"The model needs the predictor '{name}', which is not given."
                )
        return self.scale.output(self.function.score(values), form)
