"""Estimating Gaussians from samples."""

from typing import Literal

import numpy as np

from flowseg.base.arrays import Doubles, Ids, axes_of
from flowseg.kernels.gaussians import sum_moments
from flowseg.values import Mixture, Samples


def covariance_floor(samples: Samples, floor: float) -> Doubles:
    """What to add to a covariance for a spread of at least `floor` resolutions in each channel."""
    return np.diag([(floor * step) ** 2 for step in samples.resolution])


def moments(samples: Samples, ids: Ids, count: int = 0) -> tuple[Doubles, Doubles, Doubles]:
    """The total, mean and covariance of each id from 0, for at least `count` ids."""
    ids = np.array(ids, np.int32)
    highest = int(ids.view(np.uint32).max(initial=0))
    if ids.shape != samples.counts.shape or highest >= 2**31:
        raise ValueError("Expected an id, not negative, for each sample.")
    count, size = max(count, highest + 1), len(samples.channels)
    totals, sums, means = np.zeros(count), np.zeros((count, size)), np.zeros((count, size))
    covariances = np.zeros((count, size, size))
    out = totals, sums, means, covariances
    sum_moments(axes_of(size), samples.points, samples.counts, ids, out)
    return totals, means, covariances


def mean_and_covariance(samples: Samples) -> tuple[Doubles, Doubles]:
    """Of all the samples; zeros if there are none."""
    _, means, covariances = moments(samples, np.zeros(len(samples), np.int32))
    return means[0], covariances[0]


def fit_classes(
    samples: Samples, ids: Ids, *, floor: float = 0.5, rule: Literal["nearest", "bayes"] = "bayes"
) -> Mixture:
    """One component for each id from 1 that has samples, with their share, mean and covariance."""
    totals, means, covariances = moments(samples, ids)
    are_all_used = all(totals[1:].tolist())  # as is usual, and then a slice is quicker
    used = slice(1, None) if are_all_used else np.flatnonzero(totals[1:]) + 1
    covariances = covariances[used] + covariance_floor(samples, floor)
    return Mixture(means[used], covariances, totals[used] / totals.sum(), samples.channels, rule)
