"""The methods written plainly, as independent answers."""

from itertools import combinations, permutations

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import spearmanr


def similarity(training, projection, envelope=100):
    """One variable's MESS score for each projected value."""
    if envelope < 100:
        low, high = np.percentile(training, [50 - envelope / 2, 50 + envelope / 2])
        training = training[(training >= low) & (training <= high)]
    low, high = training.min(), training.max()
    below = (training <= projection[:, None]).sum(axis=1)
    above = (training >= projection[:, None]).sum(axis=1)
    inside = np.minimum(200 * np.minimum(below, above) / len(training), 100)
    outside = np.maximum(low - projection, projection - high)
    return np.where(outside > 0, -100 * outside / (high - low), inside)


def assert_same_scores(ours, expected):
    """Ranks are held as multiples of 2^-20, which is 0.0002 of a score."""
    assert ((ours < 0) == (expected < 0)).all()
    np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=2e-4)


def mess(training, projection, envelope=100):
    """(variables, cells) scores of (variables, cells) values."""
    return np.array([similarity(*pair, envelope) for pair in zip(training, projection)])


def residuals(training, projection, direction="both"):
    """The residuals of both, a row per pair."""
    mean, spread = training.mean(axis=1)[:, None], training.std(axis=1, ddof=1)[:, None]
    ours, theirs = (training - mean) / spread, (projection - mean) / spread
    found = []
    for y, x in permutations(range(len(ours)), 2):
        if direction == "both" or y > x:
            slope, intercept = np.polyfit(ours[x], ours[y], 1)
            found.append([z[y] - slope * z[x] - intercept for z in (ours, theirs)])
    return [np.array(rows) for rows in zip(*found)]


def purv(training, projection, envelope=100, direction="both"):
    return mess(*residuals(training, projection, direction), envelope)


def mahalanobis(training, values):
    centred = values - training.mean(axis=1)[:, None]
    return np.sum(centred * np.linalg.solve(np.atleast_2d(np.cov(training)), centred), axis=0)


def exdet(training, projection):
    """Each predictor's part of NT1, and NT2."""
    low, high = training.min(axis=1)[:, None], training.max(axis=1)[:, None]
    parts = np.minimum(np.minimum(projection - low, high - projection), 0) / (high - low)
    return parts, mahalanobis(training, projection) / mahalanobis(training, training).max()


def auc(background, presences):
    difference = presences[:, None] - background
    return np.mean((difference > 0) + 0.5 * (difference == 0))


def cloglog(background, scores):
    raw = np.exp(background) / np.exp(background).sum()
    return 1 - np.exp(-np.exp(scores - raw @ np.log(raw)) / np.exp(background).sum())


def boyce(background, presences):
    """From suitabilities, in 101 windows a tenth of their range wide."""
    width, ratios = np.ptp(background) / 10, []
    for start in np.linspace(background.min(), background.max() - width, 101):
        expected, found = (
            np.sum((own >= start - 1e-7) & (own < start + width + 1e-7))
            for own in (background, presences)
        )
        ratios += [found / expected] if expected else []
    return spearmanr(ratios, range(len(ratios)))[0] if np.ptp(ratios) else 0


def haversine_km(first, second):
    (lon1, lat1), (lon2, lat2) = (np.moveaxis(np.radians(own), -1, 0) for own in (first, second))
    half = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * 6371.0088 * np.arcsin(np.sqrt(half))


def maxent_features(values, presences, letters, multiplier, categorical=()):
    """Every feature of the jar as a (features, cells) matrix, and the penalties.

    `presences` are positions among the (cells, predictors) values.
    """
    n = len(presences)
    schedule = ((10, 30, 100), (1, 0.2, 0.05))
    if "q" in letters or "p" in letters:
        constants = (2.6, 1.6, 0.9, 0.55, 0.05) if "p" in letters else (1.3, 0.8, 0.5, 0.25, 0.05)
        schedule = ((0, 10, 17, 30, 100), constants)
    features, penalties = [], []

    def add(raw, schedule, least=0):
        feature = (raw - raw.min()) / np.ptp(raw)
        deviation = max(min(feature[presences].std(ddof=1), 0.5), least)
        features.append(feature)
        penalties.append(multiplier * max(np.interp(n, *schedule) * deviation / n**0.5, 0.001))

    continuous = [column for i, column in enumerate(values.T) if i not in categorical]
    for column in continuous:
        distinct = np.unique(column)
        for letter, raw in (("l", column), ("q", column**2)):
            if letter in letters:
                add(raw, schedule)
        for knot in (distinct[1:] + distinct[:-1]) / 2:
            if "h" in letters:
                add(np.maximum(column, knot), ((0,), (0.5,)), n**-0.5)
                add(np.minimum(column, knot), ((0,), (0.5,)), n**-0.5)
            if "t" in letters and column[presences].min() < knot < column[presences].max():
                add(1.0 * (column > knot), ((0, 100), (2, 1)))
    for first, second in combinations(continuous, 2) if "p" in letters else ():
        add(first * second, schedule)
    for column in values.T[list(categorical)]:
        for code in np.unique(column[presences]):
            add(1.0 * (column == code), ((0, 10, 17), (0.65, 0.5, 0.25)))
            if (column[presences] == code).all():
                penalties[-1] = 0.5 / n
    return np.array(features), np.array(penalties)


def maxent_optimum(features, penalties, presences):
    """The coefficients, by exact Newton steps in float64 on a growing set of features."""
    from scipy.optimize import nnls

    means, coefficients = features[:, presences].mean(axis=1), np.zeros(len(features))

    def objective(trial):
        used = np.flatnonzero(trial)
        return logsumexp(trial[used] @ features[used]) - trial @ means + abs(trial) @ penalties

    for _ in range(500):
        used = np.flatnonzero(coefficients)
        density = softmax(coefficients[used] @ features[used])
        gradient = features @ density - means
        signs = np.where(coefficients == 0, -np.sign(gradient), np.sign(coefficients))
        slopes = signs * gradient / penalties + 1
        violations = np.where(coefficients == 0, -slopes, abs(slopes))
        if violations.max() < 1e-7:
            return coefficients
        used = np.union1d(used, [i for i in np.argsort(slopes)[:3] if slopes[i] < 0]).astype(int)
        units = (signs / penalties)[used]
        design = (features[used] - (features[used] @ density)[:, None]) * units[:, None]
        hessian = (design * density) @ design.T
        root = np.linalg.cholesky(hessian + 1e-11 * np.diag(np.diag(hessian)))
        start = coefficients[used] / units
        step = -coefficients
        step[used] += units * nnls(root.T, root.T @ start - np.linalg.solve(root, slopes[used]))[0]
        while objective(coefficients + step) > objective(coefficients) + 1e-13:
            step /= 2
        coefficients = coefficients + step
    raise ArithmeticError("no optimum")
