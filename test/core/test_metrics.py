"""The measures of a model against their plain formulas, on repeated rows."""

import numpy as np
import pytest
import slow
from nichecheck.core.models import metrics
from nichecheck.core.models.model import Scale
from nichecheck.core.models.scored import ScoredBackground


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("seed", range(12))
def test_measures_equal_those_of_repeated_rows(seed, order):
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 3, 40, 300])
    # Continuous, tied, flat, and with a few far outliers.
    forms = (lambda x: x, np.round, lambda x: 0 * x, lambda x: x**3)
    scores = np.array([form(rng.normal(size=700 + count)) for form in forms], np.float32)
    scores = np.round(scores * 1000) / np.float32(1000)
    weights, added = (
        rng.integers(4, size=(4 if seed % 2 else 1, 700)),
        rng.integers(2, size=(4, count)),
    )
    presences = scores[:, 700:]
    scored = ScoredBackground(np.asarray(scores[:, :700], order=order), weights, presences, added)
    scale = Scale.over(scored)
    for row in range(4):
        repeated = scores[row].astype(float).repeat([*weights[row % len(weights)], *added[row]])
        own = presences[row].astype(float)
        assert metrics.auc(scored, presences)[row] == pytest.approx(
            slow.auc(repeated, own), abs=1e-12
        )
        assert metrics.share_below(scored, presences)[row] == pytest.approx(
            (repeated < own[:, None]).mean(axis=1), abs=1e-12
        )
        assert metrics.gain(scored, presences)[row] == pytest.approx(
            own.mean() - np.log(np.exp(repeated).mean()), abs=1e-5
        )
        assert scale.output(presences)[row] == pytest.approx(slow.cloglog(repeated, own), abs=1e-5)
