"""The distance measures of (predictors, cells) values, from every pair of cells."""

import numpy as np
from scipy.spatial.distance import cdist, pdist


def standardised(training, projection):
    mean, spread = training.mean(axis=1), training.std(axis=1, ddof=1)
    return (training.T - mean) / spread, (projection.T - mean) / spread


def mop(training, projection, percent=1):
    ours, theirs = standardised(training, projection)
    count = max(round(len(ours) * percent / 100), 1)
    return np.sort(cdist(theirs, ours))[:, :count].mean(axis=1)


def shape(training, projection):
    ours, theirs = training.T.astype(float), projection.T.astype(float)
    metric = {"metric": "mahalanobis", "VI": np.linalg.inv(np.atleast_2d(np.cov(ours.T)))}
    to_centroid = cdist(ours, ours.mean(axis=0)[None], **metric)
    return 100 * cdist(theirs, ours, **metric).min(axis=1) / to_centroid.mean()


def aoa(training, projection, weights=1, folds=None):
    """The dissimilarity index and its threshold."""
    ours, theirs = (values * weights for values in standardised(training, projection))
    folds = np.arange(len(ours)) if folds is None else folds
    mean = pdist(ours).mean()
    nearest = np.where(folds == folds[:, None], np.inf, cdist(ours, ours)).min(axis=1) / mean
    first, third = np.percentile(nearest, [25, 75])
    return cdist(theirs, ours).min(axis=1) / mean, min(third + 1.5 * (third - first), nearest.max())
