"""Estimating Gaussians from samples."""

from typing import Literal

import numpy as np

from flowseg import kernels
from flowseg.arrays import Doubles, Ids
from flowseg.values import Mixture, Samples


def covariance_floor(samples: Samples, floor: float) -> Doubles:
    """What to add to a covariance for a spread of at least `floor` resolutions in each channel."""
    return np.diag(np.square(floor * np.array(samples.resolution)))


def _moments(samples: Samples, ids: Ids) -> tuple[Doubles, Doubles, Doubles]:
    if ids.shape != samples.counts.shape or ids.min(initial=0) < 0:
        raise ValueError("Expected an id, not negative, for each sample.")
    count, size = int(ids.max(initial=0)) + 1, len(samples.channels)
    found = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
    kernels.gaussians.moments(samples.points, samples.counts, ids.astype(np.int32), *found)
    return found


def mean_and_covariance(samples: Samples) -> tuple[Doubles, Doubles]:
    """Of all the samples; zeros if there are none."""
    _, means, covariances = _moments(samples, np.zeros(len(samples), np.int32))
    return means[0], covariances[0]


def fit_classes(
    samples: Samples, ids: Ids, *, floor: float = 0.5, rule: Literal["nearest", "bayes"] = "bayes"
) -> Mixture:
    """One component for each id from 1 that has samples, with their share, mean and covariance."""
    totals, means, covariances = _moments(samples, ids)
    used = np.flatnonzero(totals[1:]) + 1
    covariances = covariances[used] + covariance_floor(samples, floor)
    return Mixture(means[used], covariances, totals[used] / totals.sum(), samples.channels, rule)
