"""Many small non-negative quadratic problems at once, by block principal pivoting."""

from __future__ import annotations

import numpy as np

from ..arrays import Flags, Floats

MOST_PIVOTS = 200
PATIENCE = 3
RIDGE = 3e-4
"""Added to the unit diagonal, because features can be exactly collinear."""


def minimise_with_signs(hessians: Floats, slope: Floats, weights: Floats, signs: Floats) -> Floats:
    """The minimum of each quadratic model among weights that keep their signs.

    With its sign fixed, a weight's size is a non-negative variable with a linear penalty. `slope`
    is the derivative by that size. Slots with a sign come first; the others stay at 0.
    """
    goal = np.zeros_like(weights)
    used = np.count_nonzero(signs, axis=1)
    # Solving the smaller half apart spares it the padding of the larger.
    for half in np.array_split(np.argsort(used), 2 if len(used) * used.max() > 1000 else 1):
        slots = used[half[-1]]
        at = (half, slice(slots))
        hessian = hessians[half, :slots, :slots]
        spread = np.sqrt(np.einsum("sii->si", hessian)) + 1e-9
        unit = signs[at] / spread
        hessian *= unit[:, :, None] * unit[:, None, :]
        hessian += RIDGE * np.eye(slots)
        target = np.einsum("sij,sj->si", hessian, np.abs(weights[at]) * spread) - slope[at] / spread
        if slots:
            goal[at] = minimise_nonnegative(hessian, target, signs[at] != 0) * unit
    return goal


def minimise_nonnegative(hessian: Floats, target: Floats, usable: Flags) -> Floats:
    """Minimise x'Hx / 2 - target'x over x >= 0, with x = 0 where not usable.

    Guess which variables are positive, solve for those, and swap all that break the optimality
    conditions. When that stops helping, swap only the last one, which is certain to end
    (Judice & Pires 1994).

    >>> hessian = np.array([[[2.0, 1.0], [1.0, 2.0]]])
    >>> minimise_nonnegative(hessian, np.array([[2.0, -1.0]]), np.ones((1, 2), bool)).tolist()
    [[1.0, 0.0]]
    """
    sets, size = target.shape
    solution = np.zeros_like(target)
    unsolved = np.arange(sets)
    free = usable.copy()
    fewest = np.full(sets, size + 1)
    patience = np.full(sets, PATIENCE)
    for _ in range(MOST_PIVOTS):
        system = hessian * (free[:, :, None] & free[:, None, :])
        system.reshape(len(free), -1)[:, :: size + 1] += ~free
        trial = np.linalg.solve(system, (target * free)[:, :, None])[:, :, 0]
        solution[unsolved] = trial
        slope = np.einsum("sij,sj->si", hessian, trial) - target
        wrong = np.where(free, trial < 0, usable & (slope < -1e-10))

        count = wrong.sum(axis=1)
        patience = np.where(count < fewest, PATIENCE, patience - 1)
        fewest = np.minimum(count, fewest)
        last = size - 1 - wrong[:, ::-1].argmax(axis=1)
        free ^= wrong & ((patience >= 0)[:, None] | (np.arange(size) == last[:, None]))
        if not count.all():
            rest = np.flatnonzero(count)
            if not len(rest):
                break
            unsolved, hessian, target, usable, free, fewest, patience = (
                part[rest] for part in (unsolved, hessian, target, usable, free, fewest, patience)
            )
    return np.maximum(solution, 0)
