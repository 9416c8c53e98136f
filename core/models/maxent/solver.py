"""Proximal Newton on a working set of features, for a batch of sets.

With features f, coefficients b, background weights w and presence means m, each set minimises

    log(sum over cells of w exp(b . f))  -  b . m  +  sum of l1_penalty |b|

Under the fitted distribution q, the smooth part has the gradient E_q[f] - m and the Hessian
Cov_q[f]. No step of a set looks at the other sets, so its model does not depend on its company.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Ints, row_sums, sum_products, take_rows
from .features import Features
from .hessian import Sample, SampledHessian
from .iterates import Iterate, Solution, warm_start
from .quadratic_step import minimise_quadratic_model
from .working_set import WorkingSets, update_working_sets

TOLERANCE = 0.01
"""A fit is done when every optimality condition holds to this share of the feature's penalty."""
SMALLEST_MULTIPLIER = 0.1
"""Down to this, a multiplier below 1 leaves the tolerance that share of the usual penalty."""
SMALLEST_TOLERANCE_SHARE = 0.05
"""A weak model starts near its optimum, and gets a tolerance in proportion, down to this share."""
MOST_ITERATIONS = 100
PRECISE_SHARE, MOST_PRECISE_ITERATIONS = 0.01, 12
"""A precise fit goes on to this share of its tolerance, or until float32 rounding stops it."""

# The constants below change the path and not the optimum. They were found by timing real layers.
DAMPED_ITERATIONS = 4
DAMPING = 0.5
"""The most weight that the presences' covariance gets in the Hessian, against the model's 1."""
HALF_DAMPED_VIOLATION = 2
SAMPLE_CELLS, SAMPLE_CELLS_PER_FEATURE = 160, 11
"""A larger sample gives a better Hessian and fewer iterations, and makes each one dearer."""
SAMPLE_GROWTH, FEATURES_PER_ITERATION = 1.5, 6
"""A fit that needs more iterations than its features explain gets ever larger samples."""
FIRST_RIDGE, RIDGE_DECAY, LEAST_RIDGE = 1e-3, 0.7, 2e-5
"""The ridge fades to just above float32 rounding, or weak penalties would converge slowly."""
BACKTRACK, MOST_BACKTRACKS = 0.7, 12
"""The share of a step that is given up when it does not descend, and how often."""
OBJECTIVE_ROUNDING = 1e-5


class Solver:
    """Fits presence sets on one background. It holds no state of a fit, so threads share it."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self._hessian = SampledHessian(features.columns, features.terms.is_plain)

    def solve(
        self,
        presences: Floats,
        means: Floats,
        penalties: Floats,
        multipliers: Floats,
        weights: Floats,
        added: Floats,
        *,
        precise: bool,
    ) -> Iterator[Solution]:
        """Fit (sets, terms, cells) columns, with their (features, sets) means and penalties.

        Each row of `multipliers` is a fit, which starts from the one before. `weights` is (sets,
        background cells), or one row for all. `added` has the weights with which the first
        presences of each set join the background.
        """
        count, weights = len(presences), self.features.laid_out_as_scores(weights)
        located = self.features.locate(presences[:, :, : added.shape[1]])
        least_weight = min(float(part.min(where=part > 0, initial=1)) for part in (weights, added))
        with np.errstate(divide="ignore"):
            log_weights = np.log(weights)
        previous = None
        for multiplier in multipliers:
            l1_penalties = self.features.multiplied(
                penalties, multiplier, means, presences.shape[2]
            )
            sets = WorkingSets.start(presences, added, means, l1_penalties)
            tolerance = TOLERANCE / multiplier.clip(SMALLEST_MULTIPLIER, 1)
            if previous is None:
                # With no coefficients yet the density is the weights, so one row may serve for all.
                total = row_sums(weights) + added.sum(axis=1)
                iterate = Iterate(weights.copy(order="K"), added, total, np.zeros(count))
            else:
                iterate = warm_start(sets, previous, log_weights)
            previous = solution = self._minimise(
                sets, iterate, previous, located, log_weights, least_weight, tolerance, precise
            )
            features, coefficients = solution.features, solution.coefficients
            solution.background_scores = self.features.scores(features, coefficients)
            basis = self.features.basis.take(features)
            solution.presence_scores = basis.score(presences, coefficients.astype(np.float32))
            yield solution

    def _minimise(
        self,
        sets: WorkingSets,
        iterate: Iterate,
        previous: Solution | None,
        located: list[Floats],
        log_weights: Floats,
        least_weight: float,
        tolerances: Floats,
        precise: bool,
    ) -> Solution:
        count, first = len(sets.set_index), int(previous is not None)
        empty, strength = np.zeros((count, 0)), previous.strength if previous else np.ones(count)
        solution = Solution(
            empty.astype(int), empty, np.zeros(count), np.zeros(count, bool), strength
        )
        iterations_converged = np.zeros(count, int)
        for iteration in range(first, MOST_ITERATIONS + 1):
            gradient = self._gradient(sets, iterate, located)
            update_working_sets(sets, gradient, self.features, self._hessian)
            violation, index = sets.kkt_violation, sets.set_index
            if iteration == first:
                solution.strength = strength * (1 + violation)
                # However weak a model is, its ranks set the AUC, so it must be as precise.
                tolerances = tolerances * np.clip(
                    solution.strength - 1, SMALLEST_TOLERANCE_SHARE, 1
                )
            tolerance = tolerances[index] if iteration > first else 0
            converged = (violation <= tolerance) | (iterations_converged[index] > 0)
            iterations_converged[index] += converged
            done = iterations_converged[index] > (MOST_PRECISE_ITERATIONS if precise else 0)
            done |= ~(violation > tolerance * PRECISE_SHARE) | (iteration == MOST_ITERATIONS)
            rest = np.flatnonzero(~done)
            if done.any():
                solution.record(sets, iterate, converged)
                if not len(rest):
                    break
                sets, located = sets.take(rest), [family[rest] for family in located]
                log_weights = _rows_of(log_weights, rest)
            target, at_added = self._newton_step(sets, iterate, rest, iteration)
            ceiling = iterate.objective(least_weight)[rest] + OBJECTIVE_ROUNDING
            # Its memory is still in the cache, and serves for the next iterate.
            del iterate.density
            iterate = self._line_search(sets, target, at_added, log_weights, ceiling, least_weight)
        return solution

    def _gradient(self, sets: WorkingSets, iterate: Iterate, located: list[Floats]) -> Floats:
        """E_q[f] - m, exactly, for every feature."""
        gradient = self.features.weighted_sums(iterate.density, located, iterate.added_density).T
        gradient /= iterate.normaliser.astype(np.float32)[:, None]
        gradient -= sets.all_means
        return gradient

    def _newton_step(
        self, sets: WorkingSets, iterate: Iterate, rows: Ints, iteration: int
    ) -> tuple[Floats, Floats]:
        """The minimum of the quadratic model, and the features' values at the added presences.

        `rows` are the sets' places in the iterate, whose density this overwrites.
        """
        used = np.count_nonzero(sets.signs, axis=1)
        # In this order, neighbours have about equally many features and need little padding.
        order = np.argsort(used)
        used, rows, violation = used[order], rows[order], sets.kkt_violation[order]
        signs, penalised_gradient = sets.signs[order], sets.penalised_gradient[order]
        basis = self.features.basis.take(sets.features[order])

        # Damp the first steps by mixing the presences' covariance into the Hessian.
        damping = DAMPING * max(1 - iteration / DAMPED_ITERATIONS, 0)
        mixed = damping * violation / (violation + HALF_DAMPED_VIOLATION)
        count, added = sets.presences.shape[2], sets.added.shape[1]
        needed = count if damping else added
        values = basis.evaluate(sets.presences[order[:, None], basis.column, :needed])
        presence_density = np.outer(iterate.normaliser[rows] * mixed / count, np.ones(needed))
        presence_density[:, :added] += iterate.added_density[rows]
        # The gradient gives each feature's exact mean, so the sample need not.
        gradient = penalised_gradient - signs * sets.l1_penalty[order]
        means = sets.means[order] + gradient / (1 + mixed[:, None])

        sample = self._sample(iterate, rows, used if iteration else sets.most_new, iteration)
        hessians = self._hessian.estimate(basis, used, means, values, presence_density, sample)
        ridge = max(FIRST_RIDGE * RIDGE_DECAY**iteration, LEAST_RIDGE)
        # In units of their penalties, features of any size give numbers near 1.
        unit = sets.l1_penalty[order].astype(float)
        hessians /= unit[:, :, None] * unit[:, None, :]
        start = sets.coefficients[order] * unit
        target = minimise_quadratic_model(hessians, penalised_gradient / unit, start, signs, ridge)
        target /= unit
        back = np.argsort(order)
        return target[back], values[back, :, :added]

    def _sample(self, iterate: Iterate, rows: Ints, used: Ints | int, iteration: int) -> Sample:
        overdue = np.maximum(iteration - 1 - used / FEATURES_PER_ITERATION, 0)
        sizes = (SAMPLE_CELLS + SAMPLE_CELLS_PER_FEATURE * used) * SAMPLE_GROWTH**overdue
        if iteration:
            totals = iterate.normaliser[rows]
        else:
            rows = rows if len(iterate.density) > 1 else np.arange(1)
            totals = row_sums(iterate.density)[rows]
        return self._hessian.sample(iterate.density, rows, totals / sizes, iteration)

    def _line_search(
        self,
        sets: WorkingSets,
        target: Floats,
        at_added: Floats,
        log_weights: Floats,
        ceiling: Floats,
        least_weight: float,
    ) -> Iterate:
        """Backtrack from the target until the true objective is no higher than before."""
        iterate = self._evaluate(sets, slice(None), target, at_added, log_weights)
        for left in range(MOST_BACKTRACKS, -1, -1):
            worse = np.flatnonzero(~(iterate.objective(least_weight) <= ceiling))
            if not len(worse):
                break
            target[worse] += (BACKTRACK if left else 1) * (sets.coefficients - target)[worse]
            retry = self._evaluate(sets, worse, target, at_added, _rows_of(log_weights, worse))
            for name, array in vars(retry).items():
                getattr(iterate, name)[worse] = array
        sets.coefficients = target
        return iterate

    def _evaluate(
        self,
        sets: WorkingSets,
        rows: Ints | slice,
        coefficients: Floats,
        at_added: Floats,
        log_weights: Floats,
    ) -> Iterate:
        coefficients, added = coefficients[rows], sets.added[rows]
        mean_score = sum_products("sf,sf->s", sets.means[rows], coefficients).astype(np.float32)
        added_scores = sum_products("sfc,sf->sc", at_added[rows], coefficients.astype(np.float32))
        scores = self.features.scores(sets.features[rows], coefficients)
        penalty = (np.abs(coefficients) * sets.l1_penalty[rows]).sum(axis=1)
        return Iterate.of(scores, added_scores, mean_score, log_weights, added, penalty)


def _rows_of(table: Floats, rows: Ints) -> Floats:
    return take_rows(table, rows) if len(table) > 1 else table
