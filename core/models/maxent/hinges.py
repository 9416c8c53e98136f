"""Hinge features without the hinge matrix, and the linear and quadratic ones beside them.

Any sum of a predictor's hinges is linear between its knots, so scores are interpolated from the
heights at the knots. The transpose of that interpolation takes the density to the knots, and the
sums of all hinges are then two running sums.

Tables of hinges are (knots, 2, predictors, sets). Falling hinges are listed from the lowest knot
up and rising ones from the highest down, so that each rests on the cells that come before it.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from . import rules
from .basis import Basis, Coefficients
from .dense import DenseFeatures
from .interpolation import Interpolation
from .intervals import accumulate, highest_peaks, midpoints
from .sparse import rows_matrix
from .terms import Terms

FEW_PREDICTORS, KNOTS_OF_FEW, KNOTS_OF_MANY = 8, 383, 191
"""Knots per predictor. The fewer predictors there are, the more each knot matters."""
PEAKS = 20
"""So many hinges of each direction may join at once, shared out among the predictors."""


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


class Hinges:
    """The `Family` of plain terms, squares, and each predictor's falling and rising hinges."""

    def __init__(self, terms: Terms, columns: Floats, letters: str) -> None:
        plain = columns[terms.is_plain]
        self._predictors = predictors = len(plain)
        self._polynomial_count = predictors + int(terms.is_square.sum())
        self._polynomials = DenseFeatures(terms, columns, letters, slice(self._polynomial_count))
        most = KNOTS_OF_FEW if predictors <= FEW_PREDICTORS else KNOTS_OF_MANY
        self._interpolation = Interpolation(plain, [choose_knots(column, most) for column in plain])
        nodes = self._interpolation.nodes
        self._knots = _both_ways(nodes, slice(1, None))
        self._is_knot = (self._knots > nodes[0]) & (self._knots < nodes[-1])
        self._steps = (_both_ways(nodes, slice(-1)) - self._knots)[..., None]
        floors, ceilings = np.array([[[-np.inf], [0]], [[0], [np.inf]]])
        hinges = Basis.of(np.arange(predictors), self._knots, floors, ceilings)
        self.basis = Basis.join([self._polynomials.basis, hinges])
        self._predictor = self.basis.column % predictors

        # A row per feature: its height at each node, and its factor of the quadratic correction.
        heights = self.basis.evaluate(nodes.T[self._predictor])
        self._heights = np.hstack([heights, np.zeros((len(heights), 1), np.float32)])
        a, b, c = terms.squares_from_plain()[:, :, None]
        roots = nodes.T[: len(a)]
        self._heights[predictors : self._polynomial_count] = np.hstack(
            [(a * roots + b) * roots + c, -a]
        )

    def means_and_penalties(self, cells: Floats, ranges: Floats) -> tuple[Floats, Floats]:
        count = cells.shape[2]
        mean, deviation = self._hinge_moments(cells[:, : self._predictors])
        span = ranges[:, : self._predictors] - self._knots[..., None]
        span[:, 0] *= -1
        span[~self._is_knot] = np.inf
        # A hinge that starts beyond a set's own range is 0 in all its cells.
        np.copyto(span, np.inf, where=span <= 0)
        deviation /= span
        span *= rules.penalty(rules.HINGE, deviation, count, least=count**-0.5)
        polynomial_mean, polynomial_penalty = self._polynomials.means_and_penalties(cells, ranges)
        return _joined(polynomial_mean, mean), _joined(polynomial_penalty, span)

    def scores(self, coefficients: Coefficients) -> Floats:
        rows = self._predictor[coefficients.feature] * coefficients.sets + coefficients.set_index
        order = np.argsort(rows, kind="stable")
        shape = (self._predictors * coefficients.sets, len(self._heights))
        chosen = rows_matrix(
            rows[order], coefficients.feature[order], coefficients.value[order], shape
        )
        heights = (chosen @ self._heights).reshape(self._predictors, coefficients.sets, -1)
        return self._interpolation.to_cells(heights)

    def locate(self, cells: Floats) -> Floats:
        # Row numbers are small enough to be exact in float32.
        return np.stack(self._interpolation.shares_of(cells[:, : self._predictors]), axis=1).astype(
            np.float32
        )

    def weighted_sums(self, density: Floats, located: Floats, added_density: Floats) -> Floats:
        at_nodes = self._interpolation.background_to_nodes(density)
        at_nodes = np.broadcast_to(at_nodes, (*self._interpolation.shape, len(located)))
        if added_density.size:
            rows, shares = located.swapaxes(0, 1)
            at_nodes = at_nodes + self._interpolation.to_nodes(
                rows, shares * added_density[:, None, None]
            )
        heights = self._heights[: self._polynomial_count].reshape(
            -1, self._predictors, len(at_nodes)
        )
        start = self._polynomial_count
        sums = np.empty((len(self._heights), len(located)), np.float32)
        sums[:start] = np.einsum("dpn,nps->dps", heights, at_nodes).reshape(start, -1)
        self._hinge_sums(at_nodes, sums[start:].reshape(*self._knots.shape, -1))
        return sums

    def candidates(self, gradient_ratio: Floats) -> Ints:
        start = self._polynomial_count
        peaks = max(PEAKS // self._predictors, 1)
        hinges = start + highest_peaks(gradient_ratio[start:], 2 * self._predictors, peaks)
        return np.vstack([self._polynomials.candidates(gradient_ratio[:start]), hinges])

    def _hinge_moments(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and deviation of each hinge over (sets, predictors, cells) values."""
        rows, shares = self._interpolation.shares_of(values)
        # Thousands of equal shares would drift in a float32 sum.
        shares = np.divide(shares, values.shape[2], dtype=np.float64)
        mean = self._hinge_sums(self._interpolation.to_nodes(rows[:, :2], shares[:, :2]))
        # From one knot to the next, a hinge's square grows by the step times the two hinges' sum.
        square = mean.copy()
        square[1:] += mean[:-1]
        square *= self._steps
        square -= _both_ways(
            self._interpolation.to_nodes(rows[:, 0], shares[:, 2])[:-2], slice(None)
        )
        return mean, rules.sample_deviation(mean, accumulate(square), values.shape[2])

    def _hinge_sums(self, at_nodes: Floats, out: Floats | None = None) -> Floats:
        """Each step to the next knot adds its length for all the density before it.

        No term has the opposite sign, so float32 keeps even the smallest hinge precise.
        """
        before = accumulate(_both_ways(at_nodes[:-1], slice(-1), out))
        before *= self._steps
        return accumulate(before)


def _both_ways(table: Floats, run: slice, out: Floats | None = None) -> Floats:
    """A run of the table's rows, beside the same run counted from its end."""
    return np.stack([table[run], table[::-1][run]], axis=1, out=out)


def _joined(polynomials: Floats, hinges: Floats) -> Floats:
    return np.concatenate([polynomials, hinges.reshape(-1, hinges.shape[-1])], dtype=np.float32)
