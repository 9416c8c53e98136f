"""Proximal Newton on a working set of features, for a batch of presence sets at once.

Each set minimises  log(sum of exp(score) over the cells) - mean presence score + penalties.
No step of a set looks at the other sets, so its model does not depend on its company.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Flags, Floats, Ints, row_sums, sum_products
from .curvature import Curvature, Sample
from .features import Features
from .pivoting import newton_goal
from .working_set import Sets, widen

TOLERANCE = 0.01
"""A fit is done when every optimality condition holds to this share of the feature's penalty."""
MOST_ROUNDS = 100
DAMPED_ROUNDS = 4
MOST_CUTS = 12
ROUNDING = 1e-5
"""How far float32 rounding can raise the objective."""


@dataclass
class Solutions:
    """The optimum of each set."""

    chosen: Ints
    """(sets, slots) features"""
    weights: Floats
    penalty: Floats
    converged: Flags

    def record(self, sets: Sets, point: _Point, converged: Flags) -> None:
        """Note where these sets stand. Those that go on are noted again."""
        numbers, slots = sets.number, sets.chosen.shape[1]
        if slots > self.chosen.shape[1]:
            room = np.zeros((len(self.chosen), slots - self.chosen.shape[1]), int)
            self.chosen = np.hstack([self.chosen, room])
            self.weights = np.hstack([self.weights, room])
        self.weights[numbers, slots:] = 0
        self.chosen[numbers, :slots], self.weights[numbers, :slots] = sets.chosen, sets.weights
        self.penalty[numbers], self.converged[numbers] = point.penalty, converged


@dataclass
class _Point:
    """How some weights spread the mass."""

    mass: Floats
    """exp(score - mean presence score), which cannot overflow at any point worth keeping"""
    added_mass: Floats
    total: Floats
    penalty: Floats

    @property
    def objective(self) -> Floats:
        # The presences alone weigh at least 1. Less is rounding, after a wild step.
        return np.log(np.maximum(self.total, 1)) + self.penalty


class Solver:
    """Fits presence sets on one background. It holds no state of a fit, so threads share it."""

    def __init__(self, features: Features, multiplier: float) -> None:
        self.features = features
        self._multiplier = multiplier
        self._curvature = Curvature(features.columns, features.terms.is_plain)

    def solve(self, presences: Floats, added: Flags) -> Solutions:
        """Fit (sets, terms, cells) columns. `added` covers the first presences of each set."""
        count, cells = len(presences), self.features.columns.shape[1]
        sets = Sets.start(presences, added, *self.features.targets(presences, self._multiplier))
        located = self.features.locate(presences[:, :, : added.shape[1]])
        # With no weights yet every set has the same even mass, so one row serves for all.
        point = _Point(
            mass=np.ones((1, cells), np.float32),
            added_mass=added.astype(np.float32),
            total=cells + added.sum(axis=1),
            penalty=np.zeros(count),
        )
        solutions = Solutions(sets.chosen, sets.weights, np.zeros(count), np.zeros(count, bool))

        for round_ in range(MOST_ROUNDS + 1):
            widen(sets, self._gradient(sets, point, located), self.features, self._curvature)
            if not round_:
                # However weak a model is, its ranks set the AUC, so it must be as precise.
                tolerances = TOLERANCE * np.clip(sets.error, 0.05, 1)
            converged = sets.error <= (tolerances[sets.number] if round_ else 0)
            done = converged | np.isnan(sets.error) | (round_ == MOST_ROUNDS)
            rest = np.flatnonzero(~done)
            if done.any():
                solutions.record(sets, point, converged)
                if not len(rest):
                    break
                sets, located = sets.keep(rest), [own[rest] for own in located]
            goal, values = self._newton_step(sets, point, rest, round_)
            # Its memory is still in the cache, and serves for the next point.
            del point.mass
            point = self._descend(sets, goal, values, point.objective[rest] + ROUNDING)
        return solutions

    def _gradient(self, sets: Sets, point: _Point, located: list[Floats]) -> Floats:
        gradient = self.features.sums(point.mass, located, point.added_mass).T
        gradient /= point.total.astype(np.float32)[:, None]
        gradient -= sets.targets
        return gradient

    def _newton_step(
        self, sets: Sets, point: _Point, rows: Ints, round_: int
    ) -> tuple[Floats, Floats]:
        """The weights at the minimum of the quadratic model, and the added presences' features.

        `rows` are the sets' places in the point, whose mass this uses up.
        """
        used = np.count_nonzero(sets.signs, axis=1)
        # In this order, neighbours have about equally many features and need little padding.
        order = np.argsort(used)
        used, rows, error = used[order], rows[order], sets.error[order]
        signs, slope = sets.signs[order], sets.slope[order]
        shapes = self.features.shapes.take(sets.chosen[order])

        # Against overshoot, the presences stand in for where the mass has yet to move.
        share = 0.5 * max(1 - round_ / DAMPED_ROUNDS, 0) * error / (error + 2)
        count = sets.presences.shape[2]
        needed = count if round_ < DAMPED_ROUNDS else sets.added.shape[1]
        values = shapes.apply(sets.presences[order[:, None], shapes.column, :needed])
        presence_mass = np.outer(point.total[rows] * share / count, np.ones(needed))
        presence_mass[:, : sets.added.shape[1]] += point.added_mass[rows]
        # The gradient gives each feature's exact mean, so the sample need not.
        gradient = slope - signs * sets.rates[order]
        means = sets.slot_targets[order] + gradient / (1 + share[:, None])

        sample = self._sample(point, rows, used if round_ else sets.newcomers, round_)
        hessians = self._curvature.hessians(shapes, used, means, values, presence_mass, sample)
        # The ridge fades to just above float32 rounding, or weak penalties would converge slowly.
        ridge = max(1e-3 * 0.7**round_, 2e-5)
        goal = newton_goal(hessians, slope, sets.weights[order], signs, ridge)
        back = np.argsort(order)
        return goal[back], values[back, :, : sets.added.shape[1]]

    def _sample(self, point: _Point, rows: Ints, used: Ints | int, round_: int) -> Sample:
        """More features need more cells. A fit that drags on gets ever more, up to all of them."""
        sizes = (160 + 11 * used) * 1.5 ** np.maximum(round_ - 1 - used / 6, 0)
        if round_:
            return self._curvature.sample(point.mass, rows, point.total[rows] / sizes, round_)
        return self._curvature.sample(point.mass, np.arange(1), point.mass.sum(axis=1) / sizes, 0)

    def _descend(self, sets: Sets, goal: Floats, values: Floats, ceiling: Floats) -> _Point:
        """Move the weights to the goal, or as far towards it as lowers the true objective."""
        point = self._evaluate(sets, slice(None), goal, values)
        for cut in range(MOST_CUTS, -1, -1):
            worse = np.flatnonzero(~(point.objective <= ceiling))
            if not len(worse):
                break
            goal[worse] += (0.7 if cut else 1) * (sets.weights[worse] - goal[worse])
            retry = self._evaluate(sets, worse, goal, values)
            for name, array in vars(retry).items():
                getattr(point, name)[worse] = array
        sets.weights = goal
        return point

    def _evaluate(self, sets: Sets, rows: Ints | slice, goal: Floats, values: Floats) -> _Point:
        goal = goal[rows]
        shift = sum_products("sf,sf->s", sets.slot_targets[rows], goal).astype(np.float32)[:, None]
        added = sum_products("sfc,sf->sc", values[rows], goal.astype(np.float32))
        mass = self.features.scores(sets.chosen[rows], goal)
        with np.errstate(over="ignore"):
            mass -= shift
            np.exp(mass, out=mass)
            added_mass = np.where(sets.added[rows], np.exp(added - shift), 0)
            total = row_sums(mass) + added_mass.sum(axis=1)
        penalty = (np.abs(goal) * sets.rates[rows]).sum(axis=1)
        return _Point(mass, added_mass, total, penalty)
