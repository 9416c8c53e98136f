"""Where the solver stands: the distribution of some coefficients, and each set's last one."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...arrays import Flags, Floats, Ints, pick, row_sums
from .working_set import WorkingSets


@dataclass
class Solution:
    """The optimum of each set."""

    features: Ints
    """(sets, slots)"""
    coefficients: Floats
    penalty: Floats
    converged: Flags
    strength: Floats
    """How far a flat model is from the optimum: its highest |gradient| / l1_penalty, from 1 up."""
    background_scores: Floats = field(init=False)
    presence_scores: Floats = field(init=False)

    def record(self, sets: WorkingSets, iterate: Iterate, converged: Flags) -> None:
        """Note where these sets stand. Those that go on are noted again."""
        index, slots = sets.set_index, sets.features.shape[1]
        if slots > self.features.shape[1]:
            room = np.zeros((len(self.features), slots - self.features.shape[1]), int)
            self.features = np.hstack([self.features, room])
            self.coefficients = np.hstack([self.coefficients, room])
        self.coefficients[index, slots:] = 0
        self.features[index, :slots] = sets.features
        self.coefficients[index, :slots] = sets.coefficients
        self.penalty[index], self.converged[index] = iterate.penalty, converged


@dataclass
class Iterate:
    """The distribution that some coefficients give."""

    density: Floats
    """w exp(score - mean presence score), which cannot overflow at any point worth keeping"""
    added_density: Floats
    normaliser: Floats
    penalty: Floats

    @staticmethod
    def of(
        scores: Floats,
        added_scores: Floats,
        mean_score: Floats,
        log_weights: Floats,
        added: Floats,
        penalty: Floats,
    ) -> Iterate:
        """From the scores of the background, which become the density."""
        with np.errstate(over="ignore"):
            scores -= mean_score[:, None]
            # A product would turn an overflow at a cell of weight 0 into NaN.
            scores += log_weights
            density = np.exp(scores, out=scores)
            added_density = np.where(added > 0, np.exp(added_scores - mean_score[:, None]), 0)
            added_density *= added
            normaliser = row_sums(density) + added_density.sum(axis=1)
        return Iterate(density, added_density, normaliser, penalty)

    def objective(self, least_weight: float) -> Floats:
        # The presences alone sum to the least weight or more. Less is rounding, after a wild step.
        return np.log(np.maximum(self.normaliser, least_weight)) + self.penalty


def warm_start(sets: WorkingSets, previous: Solution, log_weights: Floats) -> Iterate:
    """Give the sets the coefficients of their previous fits."""
    sets.features, sets.coefficients = previous.features, previous.coefficients
    rows, scores = np.arange(len(sets.features)), previous.presence_scores
    l1_penalty = np.where(sets.coefficients, pick(sets.all_penalties, rows, sets.features), 0)
    return Iterate.of(
        previous.background_scores.copy(order="K"),
        scores[:, : sets.added.shape[1]],
        scores.mean(axis=1),
        log_weights,
        sets.added,
        (np.abs(sets.coefficients) * l1_penalty).sum(axis=1),
    )
