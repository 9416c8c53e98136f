"""The distribution that some coefficients give, for each set of a batch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, row_sums


@dataclass
class Iterate:
    """Unnormalised: q is a density over the normaliser."""

    density: Floats
    """w exp(score - mean presence score), which cannot overflow at any point worth keeping"""
    added_density: Floats
    normaliser: Floats

    @staticmethod
    def of(
        scores: Floats, added_scores: Floats, mean_score: Floats, log_weights: Floats, added: Floats
    ) -> Iterate:
        """From the scores of the background, which become the density."""
        with np.errstate(over="ignore"):
            scores -= mean_score[:, None]
            # A product would turn an overflow at a cell of weight 0 into NaN.
            scores += log_weights
            density = np.exp(scores, out=scores)
            added_density = np.where(added > 0, np.exp(added_scores - mean_score[:, None]), 0)
            added_density *= added
            normaliser = row_sums(density) + added_density.sum(axis=1)
        return Iterate(density, added_density, normaliser)

    @property
    def loss(self) -> Floats:
        """The objective without its penalty. No step is accepted where it is NaN."""
        # Some presence scores at least the mean. So only rounding, after a wild step, gives 0.
        return np.log(np.where(self.normaliser > 0, self.normaliser, np.nan))
