"""Proximal Newton on a working set of features, for a batch of sets.

With features f, coefficients b, background weights w and presence means m, each set minimises

    log(sum over cells of w exp(b . f))  -  b . m  +  sum of l1_penalty |b|

Under the fitted distribution q, the smooth part has the gradient E_q[f] - m and the Hessian
Cov_q[f]. No step of a set looks at the other sets, so its model does not depend on its company.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ...arrays import Floats, Ints, row_sums, sum_products
from .cell_sample import CellSampler, Sample
from .features import Features
from .hessian import SampledHessian
from .iterate import Iterate
from .path import Path, Solution
from .quadratic_model import QuadraticModel
from .working_set import Slots, WorkingSets, choose_working_set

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


@dataclass(frozen=True)
class _Background:
    """That of the sets that are still being fitted."""

    log_weights: Floats
    """A row per set, or one for all."""
    located: list[Floats]
    """The added presences, as `Features.locate` gives them."""

    def take(self, rows: Ints) -> _Background:
        log_weights = self.log_weights
        return _Background(
            log_weights[rows] if len(log_weights) > 1 else log_weights,
            [family[rows] for family in self.located],
        )


class Solver:
    """Fits presence sets on one background. It holds no state of a fit, so threads share it."""

    def __init__(self, features: Features, sampler: CellSampler) -> None:
        self.features, self._sampler = features, sampler
        self._hessian = SampledHessian(features.columns, features.terms.is_plain, sampler)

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
    ) -> list[Solution]:
        """Fit (sets, terms, cells) columns, with their (features, sets) means and penalties.

        Each row of `multipliers` is a fit, which starts from the one before. `weights` is (sets,
        background cells), or one row for all. `added` has the weights with which the first
        presences of each set join the background.
        """
        sets = WorkingSets.start(presences, added, means, penalties)
        located = self.features.locate(presences[:, :, : added.shape[1]])
        with np.errstate(divide="ignore"):
            background = _Background(np.log(weights), located)
        # With no coefficients yet the density is the weights, so one row may serve for all.
        iterate = Iterate(weights.copy(), added, row_sums(weights) + added.sum(axis=1))
        slots = self._with_gradient(sets, iterate, background)
        path = Path(multipliers, slots, precise=precise)
        for turn in count():
            path.end_fits_that_are_done(sets.set_index, slots)
            rows = np.flatnonzero(path.goes_on(sets.set_index))
            if not len(rows):
                break
            if len(rows) < len(sets.set_index):
                sets, background, slots = sets.take(rows), background.take(rows), slots.take(rows)

            index = sets.set_index
            is_ending = path.needs_one_step(index, slots)
            multiplier = path.multiplier(index, ahead=is_ending)
            slots, signs = choose_working_set(slots, multiplier, sets, self.features, self._hessian)
            model, at_added = self._quadratic_model(
                sets, slots, signs, multiplier, iterate, rows, path.iterations[index], turn
            )
            path.count_iteration(index)
            if is_ending.any():
                last = model.minimum(path.multiplier(index), is_ending)
                path.end_fit(index[is_ending], replace(slots.take(is_ending), coefficients=last))
            rest = np.flatnonzero(goes_on := path.goes_on(index))
            if not len(rest):
                break
            if len(rest) < len(index):
                sets, background, slots = sets.take(rest), background.take(rest), slots.take(rest)

            target = model.minimum(multiplier, goes_on)
            loss = iterate.loss[rows[rest]]
            # Its memory is still in the cache, and serves for the next iterate.
            del iterate.density
            iterate = self._line_search(
                sets, slots, target, multiplier[rest], loss, at_added[rest], background
            )
            sets.features, sets.coefficients = slots.features, target
            slots = self._with_gradient(sets, iterate, background)
        return path.solutions()

    def _with_gradient(self, sets: WorkingSets, iterate: Iterate, background: _Background) -> Slots:
        """The features that matter, from the exact gradient E_q[f] - m of them all."""
        sums = self.features.weighted_sums(
            iterate.density, background.located, iterate.added_density
        )
        gradient = np.divide(sums, iterate.normaliser.astype(np.float32), out=sums).T
        gradient -= sets.all_means
        return sets.with_candidates(gradient, self.features)

    def _quadratic_model(
        self,
        sets: WorkingSets,
        slots: Slots,
        signs: Floats,
        multiplier: Floats,
        iterate: Iterate,
        rows: Ints,
        iterations: Ints,
        turn: int,
    ) -> tuple[QuadraticModel, Floats]:
        """Around the iterate. Also gives the features' values at the added presences.

        `rows` are the sets' places in the iterate, whose density this overwrites.
        """
        used = np.count_nonzero(signs, axis=1)
        # In this order, neighbours have about equally many features and need little padding.
        order = np.argsort(used)
        violation = slots.kkt_violations(multiplier).max(axis=1)[order]
        slots, used = slots.take(order), used[order]
        rows, iterations = rows[order], iterations[order]
        basis = self.features.basis.take(slots.features)

        # Damp the first steps by mixing the presences' covariance into the Hessian.
        damping = DAMPING * np.maximum(1 - iterations / DAMPED_ITERATIONS, 0)
        mixed = damping * violation / (violation + HALF_DAMPED_VIOLATION)
        cells, added = sets.presences.shape[2], sets.added.shape[1]
        needed = cells if damping.any() else added
        values = basis.evaluate(sets.presences[order[:, None], basis.column, :needed])
        presence_density = np.outer(iterate.normaliser[rows] * mixed / cells, np.ones(needed))
        presence_density[:, :added] += iterate.added_density[rows]
        # The gradient gives each feature's exact mean, so the sample need not.
        means = slots.means + slots.gradient / (1 + mixed[:, None])

        sample = self._sample(iterate, rows, used if turn else sets.most_new, iterations, turn)
        hessians = self._hessian.estimate(basis, used, means, values, presence_density, sample)
        ridge = np.maximum(FIRST_RIDGE * RIDGE_DECAY**iterations, LEAST_RIDGE)
        model = QuadraticModel(order, slots, signs[order], hessians, ridge)
        return model, values[np.argsort(order), :, :added]

    def _sample(
        self, iterate: Iterate, rows: Ints, used: Ints | int, iterations: Ints, turn: int
    ) -> Sample:
        sizes = SAMPLE_CELLS + SAMPLE_CELLS_PER_FEATURE * used
        if turn:
            overdue = np.maximum(iterations - 1 - used / FEATURES_PER_ITERATION, 0)
            thresholds = iterate.normaliser[rows] / (sizes * SAMPLE_GROWTH**overdue)
        else:
            rows = rows if len(iterate.density) > 1 else np.arange(1)
            thresholds = row_sums(iterate.density)[rows] / sizes
        return self._sampler.sample(iterate.density, rows, thresholds, turn)

    def _line_search(
        self,
        sets: WorkingSets,
        slots: Slots,
        target: Floats,
        multiplier: Floats,
        loss: Floats,
        at_added: Floats,
        background: _Background,
    ) -> Iterate:
        """Backtrack the target, in place, until the true objective is no higher than before."""

        def evaluate(rows: Ints | slice, log_weights: Floats) -> Iterate:
            coefficients = target[rows]
            return Iterate.of(
                self.features.scores(slots.features[rows], coefficients),
                sum_products("sfc,sf->sc", at_added[rows], coefficients.astype(np.float32)),
                sum_products("sf,sf->s", slots.means[rows], coefficients).astype(np.float32),
                log_weights,
                sets.added[rows],
            )

        ceiling = loss + slots.penalty(multiplier) + OBJECTIVE_ROUNDING
        iterate = evaluate(slice(None), background.log_weights)
        for left in range(MOST_BACKTRACKS, -1, -1):
            penalty = replace(slots, coefficients=target).penalty(multiplier)
            worse = np.flatnonzero(~(iterate.loss + penalty <= ceiling))
            if not len(worse):
                break
            target[worse] += (BACKTRACK if left else 1) * (slots.coefficients - target)[worse]
            retry = evaluate(worse, background.take(worse).log_weights)
            for name, array in vars(retry).items():
                getattr(iterate, name)[worse] = array
        return iterate
