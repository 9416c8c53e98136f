"""Many small quadratic problems with fixed signs at once, by block principal pivoting."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints, Numbers, sum_products

MOST_PIVOTS = 200
PATIENCE = 3
"""Block pivots that may fail to lower the number of infeasible variables."""
EQUATIONS_AT_ONCE = 500
HUGE_DIAGONAL = 1e30
LEAST_GRADIENT = 1e-12


def minimise_quadratic_model(
    hessians: Floats,
    penalised_gradient: Floats,
    coefficients: Floats,
    signs: Floats,
    ridge: Floats | float,
) -> Floats:
    """The x that minimises g'(x - b) + (x - b)'H(x - b) / 2, if each x is 0 or has its sign.

    With its sign fixed, a coefficient's penalty is linear, and the gradient g includes it. Features
    can be exactly collinear, so H's diagonal is raised by the share `ridge`. Overwrites H.
    """
    diagonal = np.einsum("sii->si", hessians)
    diagonal += ridge * (diagonal + 1e-18)
    linear_term = sum_products("sij,sj->si", hessians, coefficients) - penalised_gradient
    return _minimise_with_signs(hessians, linear_term, signs) * signs


def _minimise_with_signs(hessian: Floats, linear_term: Floats, signs: Floats) -> Floats:
    """The |x| that minimises x'Hx / 2 - c'x, if each x is 0 or has its sign. Overwrites H.

    Guess which variables are not 0, solve for those, and swap all that break the optimality
    conditions. When that stops helping, swap only the last one, which is certain to end
    (Judice & Pires 1994).

    >>> hessian = np.array([[[2.0, 1.0], [1.0, 2.0]]])
    >>> _minimise_with_signs(hessian, np.array([[2.0, -1.0]]), np.ones((1, 2))).tolist()
    [[1.0, 0.0]]
    """
    sets, size = linear_term.shape
    solution = np.zeros_like(linear_term)
    unsolved = np.arange(sets)
    free = signs != 0
    fewest = np.full(sets, size + 1)
    patience = np.full(sets, PATIENCE)
    diagonal = np.einsum("sii->si", hessian).copy()
    lengths = size - free[:, ::-1].argmax(axis=1)
    for _ in range(MOST_PIVOTS):
        # A huge diagonal holds a variable at 0, and is less work than clearing its row.
        np.einsum("sii->si", hessian)[:] = np.where(free, diagonal, HUGE_DIAGONAL)
        magnitudes = _solve(hessian, linear_term, lengths[unsolved]) * signs
        # What such a variable still gets has the sign of minus its gradient.
        infeasible = (magnitudes > LEAST_GRADIENT / HUGE_DIAGONAL) != free
        solution[unsolved] = magnitudes

        count = infeasible.sum(axis=1)
        patience = np.where(count < fewest, PATIENCE, patience - 1)
        fewest = np.minimum(count, fewest)
        if patience.min() < 0:
            last = size - 1 - infeasible[:, ::-1].argmax(axis=1)
            infeasible &= (patience >= 0)[:, None] | (np.arange(size) == last[:, None])
        free ^= infeasible
        if not count.all():
            rest = np.flatnonzero(count)
            if not len(rest):
                break
            state: list[Numbers]
            state = [unsolved, hessian, diagonal, linear_term, signs, free, fewest, patience]
            unsolved, hessian, diagonal, linear_term, signs, free, fewest, patience = (
                part[rest] for part in state
            )
    return np.where(solution > HUGE_DIAGONAL**-0.5, solution, 0)


def _solve(matrices: Floats, right_sides: Floats, lengths: Ints) -> Floats:
    """Solve the first `lengths` equations of each system. Runs of systems share their padding."""
    solutions = np.zeros_like(right_sides)
    systems = -(-len(right_sides) // max(right_sides.size // EQUATIONS_AT_ONCE, 1))
    for start in range(0, len(right_sides), systems):
        run = slice(start, start + systems)
        most = lengths[run].max()
        solved = np.linalg.solve(matrices[run, :most, :most], right_sides[run, :most, None])
        solutions[run, :most] = solved[:, :, 0]
    return solutions
