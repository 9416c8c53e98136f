"""Correlated predictors: naming them, and choosing a set without them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats

STRONG = 0.7
"""The usual limit of |r| (Dormann et al. 2013)."""
EXACT_VIF = 1e8
"""Stands for infinity. Beyond it only rounding parts a predictor from a sum of the others."""
SMALLEST_EIGENVALUE = 1e-14
DIGITS = 6
"""Values that agree so far are tied, so that rounding never decides."""


@dataclass(frozen=True)
class CorrelatedPair:
    """Two predictors and their Pearson's r."""

    first: str
    second: str
    r: float


@dataclass(frozen=True)
class Selection:
    """Which predictors are kept. A constant one has a VIF of NaN."""

    names: Sequence[str]
    correlation: Floats
    kept: Flags
    vif_all: Floats
    """Among all the predictors."""
    vif_kept: Floats
    """Among the kept ones, or for another predictor the VIF that it would have beside them."""
    reasons: Sequence[str]
    """Why each is not kept, or an empty text."""


def correlated_pairs(
    values: Floats,
    weights: Floats | None = None,
    names: Sequence[str] | None = None,
    *,
    threshold: float = STRONG,
) -> list[CorrelatedPair]:
    """The pairs of (cells, predictors) values with |r| above the threshold, strongest first.

    A cell of weight 2 counts as two cells. Give continuous predictors only.

    >>> correlated_pairs(np.array([[0, 4, 1], [1, 2, 0], [2, 0, 1]]), names=["a", "b", "c"])
    [CorrelatedPair(first='a', second='b', r=-1.0)]
    """
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, float)
    values, weights = values[weights > 0].astype(float), weights[weights > 0]
    # Starting from the first cell leaves a constant predictor at exactly 0.
    centred = values - values[0]
    centred -= np.average(centred, axis=0, weights=weights)
    products = np.einsum("ci,cj->ij", centred * weights[:, None], centred)
    spread = np.sqrt(np.diag(products))
    spread[spread == 0] = np.inf
    r = (products / np.outer(spread, spread)).round(12)
    names = [f"predictor {i + 1}" for i in range(len(r))] if names is None else names
    pairs = [
        CorrelatedPair(names[i], names[j], float(r[i, j]))
        for i, j in np.argwhere(np.triu(np.abs(r) > threshold, 1))
    ]
    return sorted(pairs, key=lambda pair: -abs(pair.r))


def inflation(correlation: Floats, among: Flags) -> Floats:
    """Variance inflation factors 1 / (1 - R^2) among some predictors, and NaN for the rest.

    They are the diagonal of the inverse correlation matrix, sum_k v_jk^2 / lambda_k. An exact
    relation has lambda = 0, and inflates only the predictors that take part in it.

    >>> inflation(np.array([[1, 0.6], [0.6, 1]]), np.array([True, True])).round(4).tolist()
    [1.5625, 1.5625]
    """
    vif = np.full(len(among), np.nan)
    if among.any():
        eigenvalues, vectors = np.linalg.eigh(correlation[np.ix_(among, among)])
        terms = vectors**2 / np.maximum(eigenvalues, SMALLEST_EIGENVALUE)
        vif[among] = terms.sum(axis=1).clip(1, EXACT_VIF)
    return vif


def select_predictors(
    correlation: Floats,
    names: Sequence[str],
    *,
    max_correlation: float = STRONG,
    max_vif: float = 10,
    keep: Collection[int] = (),
) -> Selection:
    """Drop predictors one by one until both limits hold (Naimi et al. 2014).

    Of the most correlated pair, the one with the higher VIF goes. After the pairs, the highest
    VIF goes. Then any predictor that fits again is taken back. Ties go against the higher mean
    |r|, and then against the later predictor. A constant one has NaN in `correlation`.
    """
    varies = ~np.isnan(np.diag(correlation))
    required = np.isin(np.arange(len(names)), list(keep))
    rules = _Rules(correlation, required & varies, max_correlation, max_vif)
    kept, dropped = varies.copy(), []
    while (worst := rules.worst(kept)) is not None:
        kept[worst] = False
        dropped.append(worst)
    for index in reversed(dropped):
        kept[index] = not rules.objection(kept, index, names)

    vif_kept = inflation(correlation, kept)
    reasons = ["" if is_candidate else "is constant" for is_candidate in varies | required]
    for index in np.flatnonzero(varies & ~kept).tolist():
        vif_kept[index] = inflation(correlation, _toggled(kept, index))[index]
        reasons[index] = rules.objection(kept, index, names)
    vif_all = inflation(correlation, varies)
    return Selection(names, correlation, kept | required, vif_all, vif_kept, reasons)


class _Rules:
    """The two limits. Where the required predictors break one by themselves, it is waived."""

    def __init__(self, r: Floats, required: Flags, max_correlation: float, max_vif: float) -> None:
        self._r, self._required = r, required
        self._strength = np.abs(np.nan_to_num(r)).round(DIGITS)
        np.fill_diagonal(self._strength, 0)
        self._too_close = (self._strength > max_correlation) & ~np.outer(required, required)
        self._vif_limit = np.where(self._vif(required) > max_vif, np.inf, max_vif)

    def worst(self, kept: Flags) -> int | None:
        """The predictor to drop next, if a limit is broken."""
        vif, free = self._vif(kept), kept & ~self._required
        pairs = self._strength * (self._too_close & np.outer(kept, kept))
        inflated = vif > self._vif_limit
        if pairs.any():
            suspects = (pairs == pairs.max()).any(axis=1) & free
        elif (inflated & free).any():
            suspects = inflated & free
        elif inflated.any():
            # Only required predictors are inflated, so drop what relieves them most.
            return min(
                np.flatnonzero(free)[::-1].tolist(),
                key=lambda index: self._vif(_toggled(kept, index))[inflated].max(),
            )
        else:
            return None
        total = self._strength[:, kept].sum(axis=1).round(DIGITS)
        return int(max(np.flatnonzero(suspects), key=lambda i: (vif[i], total[i], i)))

    def objection(self, kept: Flags, index: int, names: Sequence[str]) -> str:
        """Why a predictor cannot join the kept ones, or an empty text."""
        if (self._too_close[index] & kept).any():
            partner = int(np.argmax(self._strength[index] * kept))
            return f"correlates with {names[partner]} (r = {self._r[index, partner]:.3f})"
        vif = self._vif(_toggled(kept, index))
        inflated = vif > self._vif_limit
        if vif[index] == EXACT_VIF:
            return "is a linear combination of the kept predictors"
        if inflated[index]:
            return f"would have a VIF of {vif[index]:.2f}"
        if inflated.any():
            other = int(np.argmax(vif * inflated))
            return f"would raise the VIF of {names[other]} to {vif[other]:.2f}"
        return ""

    def _vif(self, among: Flags) -> Floats:
        return np.nan_to_num(inflation(self._r, among)).round(DIGITS)


def _toggled(flags: Flags, index: int) -> Flags:
    return flags ^ (np.arange(len(flags)) == index)
