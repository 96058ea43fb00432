"""One fit of Ichimura's robust clustering, from a given start."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from flowseg.base.arrays import Doubles
from flowseg.nodes.ichimura.robust_fit_kernels import Components, Stopping, Trimming, iterate
from flowseg.values import Mixture, Samples

INLIER_QUANTILE = 0.975


class _Problem(NamedTuple):
    """Samples as the kernel takes them: planar, in units of the floor."""

    points: Doubles
    counts: Doubles
    unit: Doubles
    on_sphere: bool


@dataclass(frozen=True)
class TrimmedEM:
    """Steps 1 to 8 on some samples. See the node trimmed_em for the settings."""

    samples: Samples
    alpha: float = 0.5
    reject: bool = True
    floor: float = 1.0
    min_share: float = 0.0
    max_spread: float | None = None
    tolerance: float = 0.002
    rounds: int = 50

    @cached_property
    def _problem(self) -> _Problem:
        points, unit = self.samples.points, self.floor * np.array(self.samples.resolution)
        # Unit normals have a degree of freedom fewer than they have channels.
        on_sphere = len(unit) > 1 and np.abs(np.square(points).sum(axis=1) - 1).max() < 0.01
        return _Problem((points / unit).T.copy(), self.samples.counts, unit, bool(on_sphere))

    def fit(self, start: Mixture) -> Mixture:
        points, counts, unit, on_sphere = self._problem
        weights, means, ranks = start.weights.copy(), start.means / unit, np.ones(len(start))
        variances, columns = np.linalg.eigh(start.covariances / np.outer(unit, unit))
        axes = columns.mT.copy()
        freedoms = np.maximum(np.arange(len(unit) + 2.0), 1)
        chi_inlier = _chi_square(freedoms, INLIER_QUANTILE) if self.reject else np.zeros(0)
        converged = iterate(
            points,
            counts,
            Components(weights, means, variances, axes, ranks),
            Trimming(float(self.alpha), _chi_square(freedoms, self.alpha), chi_inlier, on_sphere),
            Stopping(float(self.min_share), float(self.tolerance), self.rounds),
        )
        used = weights > 0
        if self.max_spread is not None:
            spreads = self.floor * np.sqrt(variances.max(axis=1))
            is_narrow = spreads <= max(self.max_spread, 2.5 * spreads[weights.argmax()])
            used &= is_narrow | (weights >= weights.sum() / 5)  # creases are never so many
        covariances = (axes.mT * variances[:, None]) @ axes * np.outer(unit, unit)
        return Mixture(
            means[used] * unit,
            (covariances + covariances.mT)[used] / 2,
            weights[used],
            self.samples.channels,
            thresholds=_thresholds(ranks[used]) if self.reject else None,
            converged=converged,
        )

    def fit_keeping(self, start: Mixture) -> Mixture:
        """A fit in as many of the rounds as leave every component some samples."""
        fit = self.fit(start)
        winners = np.unique(fit.decide(self.samples.planar))
        if np.count_nonzero(winners) == len(start) or self.rounds == 1:
            return fit
        return replace(self, rounds=self.rounds // 2).fit_keeping(start)

    def narrow_start(self, means: Doubles) -> Mixture:
        """Equal components as narrow as the floor, so that each first takes what is nearest."""
        covariance = np.diag(np.square(self._problem.unit))
        covariances = np.broadcast_to(covariance, (len(means), *covariance.shape))
        return Mixture(means, covariances, np.ones(len(means)) / len(means), self.samples.channels)

    def log_likelihood(self, mixture: Mixture) -> float:
        """The mean for a pixel, with the outliers spread evenly over the samples' bounding box."""
        points, counts, unit, _ = self._problem
        variances, axes = np.linalg.eigh(mixture.covariances / np.outer(unit, unit))
        offsets = points - (mixture.means / unit)[..., None]
        distances = np.square((axes / np.sqrt(variances)[:, None]).mT @ offsets).sum(axis=1)
        heights = mixture.weights / np.sqrt(2 * np.pi * variances).prod(axis=1)
        volume = (np.ptp(points, axis=1) + np.sqrt(2 * np.pi)).prod()
        if self._problem.on_sphere:  # a density on the surface, without its radial factor
            heights *= np.sqrt(2 * np.pi * variances.max(axis=1))
            volume = 2 * np.pi / unit[1:].prod()
        outliers = max(1 - mixture.weights.sum(), 1e-6) / volume
        densities = (heights[:, None] * np.exp(-0.5 * np.minimum(distances, 400))).sum(axis=0)
        return float((counts * np.log(densities + outliers)).sum() / counts.sum())


def _chi_square(freedom: Doubles, quantile: float) -> Doubles:
    return np.asarray(scipy.special.chdtri(freedom, 1 - quantile))


def _thresholds(ranks: Doubles) -> Doubles:
    """Step 6's border in terms of Eq. 13's covariance, which the rejection has shrunk."""
    border = _chi_square(ranks, INLIER_QUANTILE)
    return np.asarray(border * INLIER_QUANTILE / scipy.special.chdtr(ranks + 2, border))
