"""Many small quadratic problems with fixed signs at once, by block principal pivoting."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints, sum_products

MOST_PIVOTS = 200
PATIENCE = 3
EQUATIONS_AT_ONCE = 900
OVERWHELMING = 1e30
LEAST_FORCE = 1e-12


def newton_goal(
    hessians: Floats, slope: Floats, weights: Floats, signs: Floats, ridge: float
) -> Floats:
    """The minimum of each quadratic model among weights that keep their signs.

    With its sign fixed, a weight's penalty is linear, and `slope` includes it. Features can be
    exactly collinear, so the diagonal is raised by the share `ridge`. Overwrites `hessians`.
    """
    diagonal = np.einsum("sii->si", hessians)
    diagonal += ridge * (diagonal + 1e-18)
    target = sum_products("sij,sj->si", hessians, weights) - slope
    return _minimise_with_signs(hessians, target, signs) * signs


def _minimise_with_signs(hessian: Floats, target: Floats, signs: Floats) -> Floats:
    """The |x| that minimises x'Hx / 2 - target'x, if each x is 0 or has its sign. Overwrites H.

    Guess which variables are not 0, solve for those, and swap all that break the optimality
    conditions. When that stops helping, swap only the last one, which is certain to end
    (Judice & Pires 1994).

    >>> hessian = np.array([[[2.0, 1.0], [1.0, 2.0]]])
    >>> _minimise_with_signs(hessian, np.array([[2.0, -1.0]]), np.ones((1, 2))).tolist()
    [[1.0, 0.0]]
    """
    sets, size = target.shape
    solution = np.zeros_like(target)
    unsolved = np.arange(sets)
    free = signs != 0
    fewest = np.full(sets, size + 1)
    patience = np.full(sets, PATIENCE)
    diagonal = np.einsum("sii->si", hessian).copy()
    lengths = size - free[:, ::-1].argmax(axis=1)
    for _ in range(MOST_PIVOTS):
        # An overwhelming diagonal holds a variable at 0, and is less work than clearing its row.
        np.einsum("sii->si", hessian)[:] = np.where(free, diagonal, OVERWHELMING)
        along = _solve(hessian, target, lengths[unsolved]) * signs
        # What such a variable still gets has the sign of the force on it.
        wrong = (along > LEAST_FORCE / OVERWHELMING) != free
        solution[unsolved] = along

        count = wrong.sum(axis=1)
        patience = np.where(count < fewest, PATIENCE, patience - 1)
        fewest = np.minimum(count, fewest)
        if patience.min() < 0:
            last = size - 1 - wrong[:, ::-1].argmax(axis=1)
            wrong &= (patience >= 0)[:, None] | (np.arange(size) == last[:, None])
        free ^= wrong
        if not count.all():
            rest = np.flatnonzero(count)
            if not len(rest):
                break
            state = (unsolved, hessian, diagonal, target, signs, free, fewest, patience)
            unsolved, hessian, diagonal, target, signs, free, fewest, patience = (
                part[rest] for part in state
            )
    return np.where(solution > OVERWHELMING**-0.5, solution, 0)


def _solve(matrices: Floats, targets: Floats, lengths: Ints) -> Floats:
    """Solve the first `lengths` equations of each system. Runs of systems share their padding."""
    solutions = np.zeros_like(targets)
    systems = -(-len(targets) // max(targets.size // EQUATIONS_AT_ONCE, 1))
    for start in range(0, len(targets), systems):
        run = slice(start, start + systems)
        most = lengths[run].max()
        solved = np.linalg.solve(matrices[run, :most, :most], targets[run, :most, None])
        solutions[run, :most] = solved[:, :, 0]
    return solutions
