"""Hinge features without the hinge matrix, and the linear and quadratic ones beside them.

Between two knots, each such feature of a predictor is a polynomial of at most second degree. A
cell therefore needs only its interval and its offset in it. Scores are then one sparse product,
and the sums of all features are the transposed product and a running sum.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from . import rules
from .dense import DenseFeatures
from .family import Shapes, Weights, group_leaders
from .intervals import Intervals, accumulate, midpoints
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
        predictors = len(plain)
        self._polynomial_count = predictors + int(terms.is_square.sum())
        self._polynomials = DenseFeatures(terms, columns, letters, slice(self._polynomial_count))
        self._lowest, self._highest = plain.min(axis=1), plain.max(axis=1)
        self._intervals = Intervals(
            [choose_knots(column, knot_budget(predictors)) for column in plain]
        )
        hinges = Shapes.of(
            np.arange(predictors)[:, None],
            self._intervals.knots.T,
            np.array([-np.inf, 0])[:, None, None],
            np.array([0, np.inf])[:, None, None],
        )
        self.shapes = Shapes.join([self._polynomials.shapes, hinges])
        self._predictor = self.shapes.column % predictors
        self._squares = terms.squares_from_plain()

        # Offsets count from a value that occurs, so a predictor with few values has none to store.
        rows = self._intervals.find(plain)
        self._anchors = np.zeros(self._intervals.knots.shape)
        occupied, first_cell = np.unique(rows, return_index=True)
        self._anchors.flat[occupied] = plain.flat[first_cell]
        cells = self._cell_matrix(rows, (plain - self._anchors.flat[rows]).astype(np.float32))
        # Both by columns: then no step of a product waits for the sum of the step before it.
        self._cells, self._by_interval = cells.tocsc(), cells.T
        self._pieces = self._polynomial_pieces(hinges)

    def _cell_matrix(self, rows: Ints, offsets: Floats) -> Any:
        """A row per cell: 1 and its offset by interval, then the squared offset by predictor."""
        predictors, cells = rows.shape
        table = self._anchors.size
        last = np.broadcast_to(2 * table + np.arange(predictors)[:, None], rows.shape)
        squared = offsets * offsets * bool(self._squares.size)
        matrix = rows_matrix(
            np.repeat(np.arange(cells), 3 * predictors),
            np.concatenate([rows, rows + table, last]).T.ravel(),
            np.concatenate([np.ones_like(offsets), offsets, squared]).T.ravel(),
            (cells, 2 * table + predictors),
        )
        matrix.eliminate_zeros()
        return matrix

    def _polynomial_pieces(self, hinges: Shapes) -> Floats:
        """A row per feature: its value at each anchor, its slope there, and its curvature."""
        anchors = self._anchors.T
        predictors, count = anchors.shape
        pieces = np.zeros((len(self._predictor), 2 * count + 1), np.float32)
        linear, square, hinge = np.split(pieces, [predictors, self._polynomial_count])
        linear[:, :-1] = np.hstack([anchors, np.ones_like(anchors)])
        if len(square):
            a, b, c = self._squares[:, :, None]
            square[:] = np.hstack([(a * anchors + b) * anchors + c, 2 * a * anchors + b, a])
        above = np.arange(count) > np.arange(count)[:, None]
        hinge[:, :count] = hinges.apply(anchors[hinges.column])
        hinge[:, count:-1].reshape(2, predictors, count, count)[:] = [[~above], [above]]
        return pieces

    def targets(self, cells: Floats, multiplier: float) -> tuple[Floats, Floats]:
        rows, values = self._split(self.locate(cells))
        count = values.shape[2]
        share, first, second = (
            accumulate(self._intervals.tally(rows, power / count))
            for power in (np.ones(1), values, values * values)
        )
        mean = self._hinge_sums(share, first)
        knots = self._intervals.knots[:, :, None]
        falling = second - knots * (2 * first - knots * share)
        both = second[-1] - knots * (2 * first[-1] - knots)
        deviation = rules.sample_deviation(mean, np.stack([falling, both - falling]), count)

        # Presences join the background, so they can widen a hinge's range.
        ends = [
            np.minimum(self._lowest, values.min(2)).T,
            np.maximum(self._highest, values.max(2)).T,
        ]
        span = np.abs(np.stack(ends)[:, None] - knots).astype(np.float32)
        span[:, ~self._intervals.is_knot] = np.inf
        deviation = deviation.astype(np.float32) / span
        penalty = span * rules.penalty(rules.HINGE, deviation, count, multiplier, least=count**-0.5)
        polynomial_mean, polynomial_penalty = self._polynomials.targets(cells, multiplier)
        return _by_set(polynomial_mean, mean), _by_set(polynomial_penalty, penalty)

    def scores(self, weights: Weights) -> Floats:
        predictors = self._intervals.predictors
        rows = self._predictor[weights.feature] * weights.sets + weights.owner
        order = np.argsort(rows, kind="stable")
        shape = (predictors * weights.sets, len(self._pieces))
        chosen = rows_matrix(rows[order], weights.feature[order], weights.value[order], shape)
        return (self._cells @ (chosen @ self._pieces).T.reshape(-1, weights.sets)).T

    def locate(self, cells: Floats) -> Floats:
        values = cells[:, : self._intervals.predictors]
        return np.stack([self._intervals.find(values), values], axis=1)

    def sums(self, mass: Floats, located: Floats, added_mass: Floats) -> Floats:
        count = self._intervals.count
        table = (self._by_interval @ mass.T).reshape(2 * count + 1, -1, len(mass))
        table = np.broadcast_to(table, (*table.shape[:2], len(located))).astype(np.float64, "C")
        share, first, second = table[:count], table[count:-1], table[-1]
        anchors = self._anchors[:, :, None]
        second += np.einsum("ip,ips->ps", self._anchors, first)
        first += anchors * share
        second += np.einsum("ip,ips->ps", self._anchors, first)
        if added_mass.size:
            rows, values = self._split(located)
            weighted = added_mass[:, None, :] * values
            share += self._intervals.tally(rows, added_mass[:, None, :])
            first += self._intervals.tally(rows, weighted)
            second += np.einsum("spc,spc->ps", weighted, values)

        hinges = self._hinge_sums(accumulate(share), accumulate(first))
        polynomials = [first[-1]]
        if self._squares.size:
            a, b, c = self._squares[:, :, None]
            polynomials.append(a * second + b * first[-1] + c * share[-1])
        return _by_set(np.concatenate(polynomials).T, hinges)

    def leaders(self, merit: Floats) -> Ints:
        start = self._polynomial_count
        hinges = start + group_leaders(merit[:, start:], self._intervals.count)
        return np.hstack([self._polynomials.leaders(merit[:, :start]), hinges])

    def _hinge_sums(self, share: Floats, first: Floats) -> Floats:
        """Falling and rising hinges, from running sums of mass and of mass x value."""
        knots = self._intervals.knots[:, :, None]
        sums = np.empty((2, *share.shape))
        falling, rising = sums
        np.subtract(first, np.multiply(knots, share, out=falling), out=falling)
        # The two hinges at a knot add up to the predictor minus the knot.
        np.subtract(first[-1], np.multiply(knots, share[-1], out=rising), out=rising)
        rising -= falling
        return sums

    @staticmethod
    def _split(located: Floats) -> tuple[Ints, Floats]:
        return located[:, 0].astype(np.intp), located[:, 1]


def _by_set(polynomials: Floats, hinges: Floats) -> Floats:
    """(sets, features) from (sets, terms) and (direction, knots, predictors, sets)."""
    sets, start = polynomials.shape
    joined = np.empty((sets, start + hinges.size // sets), np.float32)
    joined[:, :start] = polynomials
    by_set = hinges.astype(np.float32, copy=False).transpose(3, 0, 2, 1)
    joined[:, start:].reshape(by_set.shape)[:] = by_set
    return joined
