"""Centres by k-means, and by splitting one class after another."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Ids, axes_of
from flowseg.kernels.centres import best_cuts, lloyd
from flowseg.toolkit.moments import moments
from flowseg.values import Samples

_CUT_AXES = 3
_TRIALS, _PROMISING = 3, 0.6
"""How many cuts to try, of those that gain this share of the best one's gain."""
_AT_REST = 0.03


class Lloyd(NamedTuple):
    ids: Ids
    """Each sample's class, from 1."""
    converged: bool
    explained: float
    """What the classes' means take off the samples' summed squares. More is a closer fit."""


class Partition(NamedTuple):
    totals: Doubles
    centres: Doubles
    covariances: Doubles
    error: float
    """The mean squared distance from a sample to its class's centre."""


def nearest_centres(
    samples: Samples, starts: Doubles, tolerance: float = _AT_REST, rounds: int = 100
) -> Lloyd:
    """Lloyd's k-means, until no centre moves as far as `tolerance`."""
    count, size = starts.shape
    if size != len(samples.channels) or (len(samples) and not count):
        raise ValueError("Expected some centres, with the samples' channels.")
    ids = np.zeros(len(samples), np.int32)
    data = samples.planar, samples.points, samples.counts
    classes = np.array(starts, np.float64, order="C"), np.zeros((count + 1, size + 2)), ids
    return Lloyd(ids, *lloyd(axes_of(size), data, classes, float(tolerance), rounds))


def splits(samples: Samples) -> Iterator[Partition]:
    """One class, then two, and so on until none can be split.

    Each step tries the best cuts of a few classes, each followed by k-means, and keeps the one that
    ends with the least error. That is a sum over all pixels, so unlike a peak it does not come and
    go with noise.
    """
    ids, last_error = np.ones(len(samples), np.int32), np.inf
    while len(samples):
        totals, centres, covariances = (part[1:] for part in moments(samples, ids))
        if not totals.all():  # k-means has emptied a class
            ids = np.cumsum(totals > 0, dtype=np.int32)[ids - 1]
            continue
        variances, axes = np.linalg.eigh(covariances)
        error = float(totals @ variances.sum(axis=1) / totals.sum())
        if not error < last_error:
            return
        yield Partition(totals, centres, covariances, error)

        spreads = np.sqrt(np.maximum(variances[:, -_CUT_AXES:, None], 1e-12 * error + 1e-300))
        directions = np.divide(axes.mT[:, -_CUT_AXES:], spreads, order="C")
        trials = [
            nearest_centres(samples, each) for each in _cuts(samples, ids, centres, directions)
        ]
        if not trials:
            return
        ids, last_error = max(trials, key=lambda trial: trial.explained).ids, error


def _cuts(samples: Samples, ids: Ids, centres: Doubles, directions: Doubles) -> Iterator[Doubles]:
    """The centres after each of the most promising cuts."""
    count, size = centres.shape
    gains, halves = np.zeros(count), np.zeros((count, 2, size))
    data = samples.points, samples.counts, ids
    best_cuts(axes_of(size), data, (centres, directions), gains, halves)
    for index in np.argsort(-gains, kind="stable")[:_TRIALS].tolist():
        if gains[index] > _PROMISING * gains.max():
            yield np.concatenate([centres[:index], halves[index], centres[index + 1 :]])
