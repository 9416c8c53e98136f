"""A species' distribution model: repeated splits, thresholds and their means."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..arrays import Flags, Floats, Ints
from ..errors import NicheCheckError
from ..sampling.cells import Cells, check_finite
from . import metrics
from .fitted_sets import Settings
from .importance import permutation_importance
from .model import Model, check_output_form
from .scored import ScoredBackground
from .study import Study

THRESHOLDS = ("max_sss", "p10_presence", "min_presence")
ROC_SHARES = np.linspace(0, 1, 201)
RUNS_AT_ONCE = 16
FEWEST_CELLS = 2


@dataclass(frozen=True)
class Protocol:
    """How a species is modelled and mapped."""

    runs: int = 1
    test_percent: float = 0
    form: str = "cloglog"
    importance: bool = True

    def __post_init__(self) -> None:
        check_output_form(self.form)
        if self.runs < 1 or not 0 <= self.test_percent < 100:
            raise NicheCheckError(
                f"{self.runs} runs with {self.test_percent:g}% test cells cannot be fitted. "
                "Give at least one run, and a percentage from 0 to below 100."
            )

    def held_out(self, cells: int) -> int:
        """How many of a species' cells each run keeps for testing."""
        return min(int(cells * self.test_percent / 100 + 1e-9), cells - FEWEST_CELLS)


@dataclass(frozen=True)
class Run:
    """What one of a species' models was fitted to, and with. Each selects and tunes for itself."""

    training: Ints
    """Positions among the species' cells."""
    test: Ints
    settings: Settings


@dataclass(frozen=True)
class Distribution:
    """The runs of one species. Figures are means over the runs."""

    names: tuple[str, ...]
    """The predictors, in the order of the columns that `predict` takes."""
    models: list[Model]
    runs: list[Run]
    form: str
    summary: dict[str, float]
    """auc, test_auc, gain, entropy, the THRESHOLDS on the output's scale, and max_sss_area"""
    importance: Floats
    """Percent, by predictor."""
    roc: Floats
    """The sensitivity at ROC_SHARES of the background, for training and for test cells."""
    unconverged: int

    @property
    def settings(self) -> Settings:
        """The commonest among the runs."""
        return Counter(run.settings for run in self.runs).most_common(1)[0][0]

    @property
    def kept_predictors(self) -> list[str]:
        """Those that any run could use, in the order of `names`."""
        kept = {name for run in self.runs for name in run.settings.predictors}
        return [name for name in self.names if name in kept]

    @property
    def predictors(self) -> set[str]:
        """Those that any run's model depends on."""
        return {name for model in self.models for name in model.function.predictors}

    def predict(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and the sample standard deviation over runs, for (cells, predictors) values."""
        if values.ndim != 2 or values.shape[1] != len(self.names):
            raise NicheCheckError(
                f"The values have the shape {values.shape}. Give a row for each cell, and a "
                f"column for each of the {len(self.names)} predictors."
            )
        by_name = dict(zip(self.names, values.T))
        for name in self.predictors:
            by_name[name] = by_name[name].astype(np.float32)
            check_finite(by_name[name], f"The cells of '{name}'")
        # Welford's running mean and sum of squares.
        mean, squares = np.zeros((2, len(values)), np.float32)
        for run, model in enumerate(self.models, 1):
            step = model.predict(by_name, self.form) - mean
            mean += step / run
            squares += step * step * (1 - 1 / run)
        return mean, np.sqrt(squares / max(len(self.models) - 1, 1))

    def is_present(self, suitability: Floats, threshold: str) -> Flags:
        """Where the mean suitability reaches one of the THRESHOLDS."""
        return suitability >= np.float32(self.summary[threshold])


def fit_distribution(study: Study, cells: Cells, protocol: Protocol) -> Distribution:
    """Fit every run of a species. Its splits depend on the seed and its number of cells alone."""
    method = study.method
    study.background.check(cells, "The species")
    limits.SET_CELLS.check(len(cells))
    if len(cells) < FEWEST_CELLS:
        raise NicheCheckError(
            f"The species has {len(cells)} cells, and a model needs {FEWEST_CELLS}."
        )
    rng = np.random.default_rng([method.seed, len(cells)])
    orders = np.array([rng.permutation(len(cells)) for _ in range(protocol.runs)])
    tests, trainings = np.split(orders, [protocol.held_out(len(cells))], axis=1)
    trainings.sort(axis=1)
    # Every run has the buffer of all the cells.
    whole = study.training_of(cells)
    background, size = whole.background, min(RUNS_AT_ONCE, study.batch_size(trainings.shape[1]))
    models, settings, summaries, importances, rocs, unconverged = [], [], [], [], [], 0
    for start in range(0, protocol.runs, size):
        sets = cells.take(trainings[start : start + size])
        fitted = method.fit(replace(whole, sets=sets))
        unconverged += int(np.sum(~fitted.fits.converged))
        unseen_values = cells.values[tests[start : start + size]]
        figures = {"auc": fitted.auc(), "gain": fitted.gain()}
        if np.isnan(figures["auc"]).any():
            raise FloatingPointError("its scores are not finite")
        figures["test_auc"] = np.full(len(unseen_values), np.nan)
        if tests.size:
            unseen = fitted.fits.score(unseen_values)
            figures["test_auc"] = metrics.auc(fitted.scored, unseen, fitted.fits.magnitude)
        for number, values in enumerate(unseen_values):
            model, scored = fitted.model(number)
            models.append(model := replace(model, thresholds=_thresholds(scored)))
            settings.append(fitted.settings(number))
            summaries.append({key: figure[number] for key, figure in figures.items()})
            summaries[-1] |= _summary(model, scored, protocol.form)
            unseen = model.function.score(background.by_name(values))
            rocs.append([_roc(scored, scored.presences[0]), _roc(scored, unseen)])
            if protocol.importance:
                importances.append(
                    permutation_importance(model, background, sets.values[number], scored, rng)
                )
    return Distribution(
        background.names,
        models,
        list(map(Run, trainings, tests, settings)),
        protocol.form,
        {key: float(np.mean([run[key] for run in summaries])) for key in summaries[0]},
        np.mean(importances, axis=0) if importances else np.zeros(0),
        np.mean(rocs, axis=0),
        unconverged,
    )


def _thresholds(scored: ScoredBackground) -> dict[str, float]:
    presences = scored.presences[0]
    best = metrics.max_sensitivity_specificity(scored)
    cuts = np.array([best, metrics.tenth_percentile(presences), presences.min()], float)
    # Lowered by the rounding margin, so that the presence that sets a threshold passes it.
    return dict(zip(THRESHOLDS, (cuts - metrics.TIE).tolist()))


def _summary(model: Model, scored: ScoredBackground, form: str) -> dict[str, float]:
    cuts = np.array([model.thresholds[rule] for rule in THRESHOLDS])
    return {
        "entropy": model.scale.entropy,
        **dict(zip(THRESHOLDS, model.scale.output(cuts, form).tolist())),
        "max_sss_area": 1 - metrics.share_below(scored, cuts[None, :1] + metrics.TIE).item(),
    }


def _roc(scored: ScoredBackground, presences: Floats) -> Floats:
    if not len(presences):
        return np.full(len(ROC_SHARES), np.nan)
    above = np.sort(1 - metrics.share_below(scored, presences[None])[0])
    return above.searchsorted(ROC_SHARES, "right") / len(presences)
