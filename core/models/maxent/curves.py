"""Hinge features without the hinge matrix, and the linear and quadratic ones beside them.

Any sum of a predictor's hinges is a broken line through its knots, so scores come from the heights
at the knots. With the mass piled on the knots, the sums of all hinges are two running sums.

Tables of hinges are (knots, 2, predictors, sets). Falling hinges are listed from the lowest knot
up and rising ones from the highest down, so that each rests on the cells that come before it.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from . import rules
from .dense import DenseFeatures
from .family import Shapes, Weights
from .intervals import accumulate, group_leaders, midpoints
from .polylines import Polylines
from .sparse import rows_matrix
from .terms import Terms


def knot_budget(predictors: int) -> int:
    """Knots per predictor. The fewer predictors there are, the more each knot matters."""
    return 383 if predictors <= 8 else 191


def choose_knots(column: Floats, most: int) -> Floats:
    """Up to `most` of the jar's knots, spread by value, by rank and towards the tails."""
    knots = midpoints(column)
    if len(knots) <= most:
        return knots
    rank = np.sort(column).searchsorted(knots) / len(column)
    # A hinge near the end of the range rests on few cells, so there every cell counts.
    position = sum(scale / np.ptp(scale) for scale in (rank, np.log(rank / (1 - rank)), knots))
    gaps = np.diff(position)
    # A gap wider than the spacing can hold only one knot, so it counts as one step.
    spacing = gaps.sum() / (most - 1)
    for _ in range(20):
        spacing = np.minimum(gaps, spacing).sum() / (most - 1)
    steps = np.concatenate([[0], np.cumsum(np.minimum(gaps, spacing))])
    wanted = np.interp(np.linspace(0, steps[-1], most), steps, np.arange(len(knots)))
    return knots[np.unique(np.round(wanted).astype(int))]


class Curves:
    """The `Family` of plain terms, squares, and each predictor's falling and rising hinges."""

    def __init__(self, terms: Terms, columns: Floats, letters: str) -> None:
        plain = columns[terms.is_plain]
        self._predictors = predictors = len(plain)
        self._polynomial_count = predictors + int(terms.is_square.sum())
        self._polynomials = DenseFeatures(terms, columns, letters, slice(self._polynomial_count))
        self._lines = Polylines(
            plain, [choose_knots(column, knot_budget(predictors)) for column in plain]
        )
        nodes = self._lines.nodes
        self._knots = _both_ways(nodes, slice(1, None))
        self._is_knot = (self._knots > nodes[0]) & (self._knots < nodes[-1])
        self._steps = (_both_ways(nodes, slice(-1)) - self._knots)[..., None]
        floors, ceilings = np.array([[[-np.inf], [0]], [[0], [np.inf]]])
        hinges = Shapes.of(np.arange(predictors), self._knots, floors, ceilings)
        self.shapes = Shapes.join([self._polynomials.shapes, hinges])
        self._predictor = self.shapes.column % predictors

        # A row per feature: its height at each node, and what the sag adds to it.
        heights = self.shapes.apply(nodes.T[self._predictor])
        self._heights = np.hstack([heights, np.zeros((len(heights), 1), np.float32)])
        a, b, c = terms.squares_from_plain()[:, :, None]
        roots = nodes.T[: len(a)]
        self._heights[predictors : self._polynomial_count] = np.hstack(
            [(a * roots + b) * roots + c, -a]
        )

    def targets(self, cells: Floats, ranges: Floats, multiplier: float) -> tuple[Floats, Floats]:
        count = cells.shape[2]
        mean, deviation = self._hinge_moments(cells[:, : self._predictors])
        span = np.abs(ranges[:, : self._predictors] - self._knots[..., None])
        span[~self._is_knot] = np.inf
        deviation /= span
        span *= rules.penalty(rules.HINGE, deviation, count, multiplier, least=count**-0.5)
        polynomial_mean, polynomial_penalty = self._polynomials.targets(cells, ranges, multiplier)
        return _joined(polynomial_mean, mean), _joined(polynomial_penalty, span)

    def scores(self, weights: Weights) -> Floats:
        rows = self._predictor[weights.feature] * weights.sets + weights.owner
        order = np.argsort(rows, kind="stable")
        shape = (self._predictors * weights.sets, len(self._heights))
        chosen = rows_matrix(rows[order], weights.feature[order], weights.value[order], shape)
        heights = (chosen @ self._heights).reshape(self._predictors, weights.sets, -1)
        return self._lines.at_cells(heights).T

    def locate(self, cells: Floats) -> Floats:
        # Row numbers are small enough to be exact in float32.
        return np.stack(self._lines.blend(cells[:, : self._predictors]), axis=1).astype(np.float32)

    def sums(self, mass: Floats, located: Floats, added_mass: Floats) -> Floats:
        piles = self._lines.pile_background(mass.T)
        piles = np.broadcast_to(piles, (*self._lines.shape, len(located)))
        if added_mass.size:
            rows, shares = located.swapaxes(0, 1)
            piles = piles + self._lines.pile(rows, shares * added_mass[:, None, None])
        heights = self._heights[: self._polynomial_count].reshape(-1, self._predictors, len(piles))
        start = self._polynomial_count
        sums = np.empty((len(self._heights), len(located)), np.float32)
        sums[:start] = np.einsum("dpn,nps->dps", heights, piles).reshape(start, -1)
        self._hinge_sums(piles, sums[start:].reshape(*self._knots.shape, -1))
        return sums

    def leaders(self, merit: Floats) -> Ints:
        start = self._polynomial_count
        hinges = start + group_leaders(merit[start:], 2 * self._predictors)
        return np.vstack([self._polynomials.leaders(merit[:start]), hinges])

    def _hinge_moments(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and deviation of each hinge over (sets, predictors, cells) values."""
        rows, shares = self._lines.blend(values)
        # Thousands of equal shares would drift in a float32 sum.
        shares = np.divide(shares, values.shape[2], dtype=np.float64)
        mean = self._hinge_sums(self._lines.pile(rows[:, :2], shares[:, :2]))
        # From one knot to the next, a hinge's square grows by the step times the two hinges' sum.
        square = mean.copy()
        square[1:] += mean[:-1]
        square *= self._steps
        square -= _both_ways(self._lines.pile(rows[:, 0], shares[:, 2])[:-2], slice(None))
        return mean, rules.sample_deviation(mean, accumulate(square), values.shape[2])

    def _hinge_sums(self, piles: Floats, out: Floats | None = None) -> Floats:
        """Each step to the next knot adds its length for all the mass before it.

        No term has the opposite sign, so float32 keeps even the smallest hinge precise.
        """
        before = accumulate(_both_ways(piles[:-1], slice(-1), out))
        before *= self._steps
        return accumulate(before)


def _both_ways(table: Floats, run: slice, out: Floats | None = None) -> Floats:
    """A run of the table's rows, beside the same run counted from its end."""
    return np.stack([table[run], table[::-1][run]], axis=1, out=out)


def _joined(polynomials: Floats, hinges: Floats) -> Floats:
    return np.concatenate([polynomials, hinges.reshape(-1, hinges.shape[-1])], dtype=np.float32)
