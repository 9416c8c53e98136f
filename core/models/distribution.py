"""A species' distribution model: repeated splits, thresholds, importance and response."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats
from ..sampling.cells import Cells
from . import metrics
from .engine import Model
from .evaluation import full_backgrounds
from .study import Study

OUTPUT_FORMS = ("cloglog", "logistic", "raw")
THRESHOLDS = ("max_sss", "p10_presence", "min_presence")
ROC_SHARES = np.linspace(0, 1, 201)
RUNS_AT_ONCE = 16
RESPONSES = 4


@dataclass(frozen=True)
class Protocol:
    """How a species is modelled and mapped."""

    runs: int = 1
    test_percent: float = 0
    form: str = "cloglog"
    importance: bool = True

    def held_out(self, cells: int) -> int:
        """How many of a species' cells each run keeps for testing."""
        return min(int(cells * self.test_percent / 100 + 1e-9), cells - 2)


@dataclass(frozen=True)
class Distribution:
    """The runs of one species. Figures are means over the runs."""

    models: list[tuple[Model, metrics.Scale]]
    form: str
    summary: dict[str, float]
    """auc, test_auc, gain, entropy, the THRESHOLDS on the output's scale, and max_sss_area"""
    importance: Floats
    """Percent, by predictor."""
    roc: Floats
    """The sensitivity at ROC_SHARES of the background, for training and for test cells."""
    unconverged: int

    def predict(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and the sample standard deviation over runs, for (cells, predictors) values."""
        mean, squares = np.zeros((2, len(values)), np.float32)
        for run, (model, scale) in enumerate(self.models, 1):
            step = scale.output(model.score(values), self.form) - mean
            mean += step / run
            squares += step * step * (1 - 1 / run)
        return mean, np.sqrt(squares / max(len(self.models) - 1, 1))


@dataclass(frozen=True)
class Response:
    """The mean prediction as one predictor varies and the others keep typical values."""

    predictor: int
    levels: Floats
    prediction: Floats


def fit_distribution(study: Study, cells: Cells, protocol: Protocol) -> Distribution:
    """Fit every run of a species. Its splits depend on the seed and its number of cells alone."""
    rng = np.random.default_rng([study.method.seed, len(cells)])
    orders = np.array([rng.permutation(len(cells)) for _ in range(protocol.runs)])
    tests, trainings = np.split(orders, [protocol.held_out(len(cells))], axis=1)
    models, summaries, importances, rocs, unconverged = [], [], [], [], 0
    size = min(RUNS_AT_ONCE, study.engine.batch_size(trainings.shape[1]))
    for start in range(0, protocol.runs, size):
        sets = cells.take(np.sort(trainings[start : start + size], axis=1))
        fits = study.fit(sets)
        unconverged += int(np.sum(~fits.converged))
        padded = full_backgrounds(fits)
        scales = metrics.Scale.over(padded)
        for number, row in enumerate(padded):
            model, scale, background = fits.model(number), scales.of_set(number), row[row != np.inf]
            presences = fits.presences[number]
            unseen = model.score(cells.values[tests[start + number]])
            models.append((model, scale))
            summaries.append(_summary(model, scale, protocol.form, background, presences, unseen))
            rocs.append([_roc(background, presences), _roc(background, unseen)])
            if protocol.importance:
                own, added = sets.values[number], fits.added[number]
                importances.append(_importance(study, model, own, added, rng))
    summary = {key: float(np.mean([run[key] for run in summaries])) for key in summaries[0]}
    importance = np.mean(importances, axis=0) if importances else np.zeros(0)
    return Distribution(models, protocol.form, summary, importance, np.mean(rocs, 0), unconverged)


def response_curves(study: Study, cells: Cells, distribution: Distribution) -> list[Response]:
    """For the most important predictors. Typical is the presences' mean or commonest class."""
    typical = cells.values.mean(axis=0)
    for predictor in study.classes:
        codes, counts = np.unique(cells.values[:, predictor], return_counts=True)
        typical[predictor] = codes[counts.argmax()]
    responses = []
    for predictor in np.argsort(-distribution.importance, kind="stable")[:RESPONSES].tolist():
        column = study.background.values[:, predictor]
        levels = study.classes.get(predictor, np.linspace(column.min(), column.max(), 80))
        values = np.tile(typical, (len(levels), 1))
        values[:, predictor] = levels
        responses.append(Response(predictor, levels, distribution.predict(values)[0]))
    return responses


def _summary(
    model: Model,
    scale: metrics.Scale,
    form: str,
    background: Floats,
    presences: Floats,
    unseen: Floats,
) -> dict[str, float]:
    best = metrics.max_sensitivity_specificity(background, presences)
    # Lowered by the rounding margin, so that the presence that sets a threshold passes it.
    cuts = np.array([best, metrics.tenth_percentile(presences), presences.min()]) - metrics.TIE
    return {
        "auc": _auc(background, presences),
        "test_auc": _auc(background, unseen) if len(unseen) else np.nan,
        "gain": np.log(len(background)) - scale.log_total + float(presences.mean()) - model.penalty,
        "entropy": scale.entropy,
        **dict(zip(THRESHOLDS, scale.output(cuts, form).tolist())),
        "max_sss_area": float(np.mean(background >= cuts[0])),
    }


def _auc(background: Floats, presences: Floats) -> float:
    return float(metrics.auc(background[None], presences[None])[0])


def _roc(background: Floats, presences: Floats) -> Floats:
    if not len(presences):
        return np.full(len(ROC_SHARES), np.nan)
    above = np.sort(1 - background.searchsorted(presences - metrics.TIE) / len(background))
    return above.searchsorted(ROC_SHARES, "right") / len(presences)


def _importance(
    study: Study, model: Model, cells: Floats, added: Flags, rng: np.random.Generator
) -> Floats:
    """The fall in training AUC when a predictor is shuffled, as a percentage of all the falls."""
    values = np.asfortranarray(np.vstack([cells, cells[added], study.background.values]))
    shuffle = rng.permutation(len(values))

    def training_auc() -> float:
        presences, background = np.split(model.score(values), [len(cells)])
        return _auc(np.sort(background), presences)

    intact = training_auc()
    falls = np.zeros(values.shape[1])
    for predictor in model.predictors:
        original = values[:, predictor].copy()
        values[:, predictor] = original[shuffle]
        falls[predictor] = max(intact - training_auc(), 0)
        values[:, predictor] = original
    return 100 * falls / (falls.sum() or 1)
