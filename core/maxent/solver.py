"""Proximal Newton on a working set of features, for a batch of presence sets at once.

Each set minimises  log(sum of exp(score) over the cells) - mean presence score + penalties.
No step of a set looks at the other sets, so its model does not depend on its company.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Ints, sum_products, take_rows
from .curvature import Curvature
from .features import Features
from .pivoting import newton_goal
from .working_set import Sets, widen

TOLERANCE = 0.01
"""A fit is done when every optimality condition holds to this share of the feature's penalty."""
MOST_ROUNDS = 100
MOST_CUTS = 12
ROUNDING = 1e-5
"""How far float32 rounding can raise the objective."""


@dataclass(frozen=True)
class Solutions:
    """The optimum of each set."""

    chosen: list[Ints]
    weights: list[Floats]
    penalty: Floats
    background: Floats
    presences: Floats
    converged: Flags


@dataclass
class _Spread:
    """How some weights spread the mass."""

    mass: Floats
    """exp(score - mean presence score), which cannot overflow at any point worth keeping"""
    added_mass: Floats
    total: Floats
    penalty: Floats

    @property
    def objective(self) -> Floats:
        return np.log(self.total) + self.penalty

    def keep(self, rows: Ints) -> _Spread:
        mass = take_rows(self.mass, rows) if len(self.mass) > 1 else self.mass
        return _Spread(mass, self.added_mass[rows], self.total[rows], self.penalty[rows])


@dataclass
class _Point(_Spread):
    """The same, with the scores."""

    background: Floats
    presences: Floats


class Solver:
    """Fits presence sets on one background. It holds no state of a fit, so threads share it."""

    def __init__(self, features: Features, multiplier: float) -> None:
        self.features = features
        self._multiplier = multiplier
        self._curvature = Curvature(features.columns, features.terms.is_plain)

    def solve(self, presences: Floats, added: Flags) -> Solutions:
        """Fit (sets, terms, cells) columns. `added` covers the first presences of each set."""
        count, cells = len(presences), self.features.columns.shape[1]
        targets, penalties = self.features.targets(presences, self._multiplier)
        located = self.features.locate(presences[:, :, : added.shape[1]])
        empty = np.zeros((count, 0))
        sets = Sets(
            np.arange(count), presences, added, targets.T, penalties.T, empty.astype(int), empty
        )
        # With no weights yet every set has the same even mass, so one row serves for all.
        point = _Point(
            mass=np.ones((1, cells), np.float32),
            added_mass=added.astype(np.float32),
            total=cells + added.sum(axis=1),
            penalty=np.zeros(count),
            background=np.broadcast_to(np.float32(0), (count, cells)),
            presences=np.zeros_like(presences[:, 0]),
        )
        solutions = Solutions(
            [empty] * count,
            [empty] * count,
            np.zeros(count),
            np.empty((count, cells), np.float32),
            np.empty_like(point.presences),
            np.zeros(count, bool),
        )

        for round_ in range(MOST_ROUNDS + 1):
            gradient = self.features.sums(point.mass, located, point.added_mass).T
            gradient /= point.total.astype(np.float32)[:, None]
            gradient -= sets.targets
            error, signs = widen(sets, gradient, self.features, self._curvature)
            if not round_:
                # However weak a model is, its ranks set the AUC, so it must be as precise.
                tolerances = TOLERANCE * np.clip(error, 0.05, 1)
            converged = error <= (tolerances[sets.number] if round_ else 0)
            done = converged | np.isnan(error) | (round_ == MOST_ROUNDS)
            slope = gradient[np.arange(len(done))[:, None], sets.chosen]
            spread: _Spread = point
            if done.any():
                _record(solutions, sets, point, np.flatnonzero(done), converged)
                if done.all():
                    break
                rest = np.flatnonzero(~done)
                sets, spread = sets.keep(rest), point.keep(rest)
                slope, signs, error = slope[rest], signs[rest], error[rest]
                located = [own[rest] for own in located]
            goal, values = self._newton_step(sets, spread, slope, signs, error, round_)
            point = self._descend(sets, goal, values, spread.objective + ROUNDING)
        return solutions

    def _newton_step(
        self, sets: Sets, spread: _Spread, slope: Floats, signs: Floats, error: Floats, round_: int
    ) -> tuple[Floats, Floats]:
        """The weights at the minimum of the quadratic model, and the features at the presences."""
        rows = np.arange(len(signs))[:, None]
        shapes = self.features.shapes.take(sets.chosen)
        values = shapes.apply(sets.presences[rows, shapes.column])
        slope = slope + signs * sets.rates(signs != 0)

        # Against overshoot, the presences stand in for where the mass has yet to move.
        count = values.shape[2]
        share = 0.45 * 0.8**round_ * error / (error + 2)
        presence_mass = np.outer(spread.total * share / count, np.ones(count))
        presence_mass[:, : sets.added.shape[1]] += spread.added_mass
        used = np.count_nonzero(signs, axis=1)
        # A fit that drags on gets an ever larger sample, up to the exact Hessian.
        sizes = (190 + 11 * (used if round_ else sets.newcomers)) * 1.2 ** max(round_ - 7, 0)
        bar = (spread.total if round_ else spread.mass.sum(axis=1)) / sizes
        sample = self._curvature.sample(spread.mass, bar, round_)
        hessians = self._curvature.hessians(shapes, used, values, presence_mass, sample)
        # The ridge fades to just above float32 rounding, or weak penalties would converge slowly.
        ridge = max(1e-3 * 0.7**round_, 2e-5)
        return newton_goal(hessians, slope, sets.weights, signs, ridge), values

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
        background = self.features.scores(sets.chosen[rows], goal[rows])
        presences = sum_products("sfc,sf->sc", values[rows], goal[rows].astype(np.float32))
        shift = presences.mean(axis=1, keepdims=True)
        added = sets.added[rows]
        with np.errstate(over="ignore"):
            mass = background - shift
            np.exp(mass, out=mass)
            added_mass = np.where(added, np.exp(presences[:, : added.shape[1]] - shift), 0)
            total = _row_sums(mass) + added_mass.sum(axis=1)
        penalty = (np.abs(goal) * sets.rates(goal != 0)).sum(axis=1)[rows]
        return _Point(mass, added_mass, total, penalty, background, presences)


def _row_sums(mass: Floats) -> Floats:
    """Sums in two stages, which keep float32 accurate in either memory order."""
    whole = mass.shape[1] // 128 * 128
    stages = np.einsum("sbc->sb", mass[:, :whole].reshape(len(mass), -1, 128))
    return stages.sum(axis=1, dtype=np.float64) + mass[:, whole:].sum(axis=1, dtype=np.float64)


def _record(solutions: Solutions, sets: Sets, point: _Point, rows: Ints, converged: Flags) -> None:
    numbers = sets.number[rows]
    solutions.background[numbers] = point.background[rows]
    solutions.presences[numbers] = point.presences[rows]
    solutions.penalty[numbers] = point.penalty[rows]
    solutions.converged[numbers] = converged[rows]
    for number, row in zip(numbers, rows):
        solutions.chosen[number], solutions.weights[number] = sets.chosen[row], sets.weights[row]
