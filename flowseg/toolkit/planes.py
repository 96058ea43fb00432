"""Planes fitted to labelled points, and the noise that they are judged against."""

from typing import NamedTuple

import numpy as np

from flowseg import kernels, threads
from flowseg.arrays import Doubles, Floats, Integers, Mask
from flowseg.toolkit.fitting import moments
from flowseg.values import Labels, Normals, Points, Samples

_LEAST_NOISE = 0.25
"""In gaps between pixels. Even a rendered surface is not flat to any finer degree."""


class PlaneFits(NamedTuple):
    """The moments of each id's points, from 0. They add up when regions merge."""

    counts: Doubles
    means: Doubles
    scatters: Doubles

    @classmethod
    def of(cls, points: Points, labels: Labels) -> "PlaneFits":
        labels.require_same_size(points)
        used = (labels.ids > 0) & points.valid
        rows = points.data[:, used].T.astype(np.float64)
        samples = Samples(rows, np.ones(len(rows)), points.channels, points.resolution)
        return cls(*moments(samples, labels.ids[used], labels.highest + 1))

    def joined(self, one: int, others: Integers) -> "PlaneFits":
        """The moments of one id together with each of some others."""
        counts = self.counts[one] + self.counts[others]
        share, gap = (self.counts[others] / counts)[:, None], self.means[others] - self.means[one]
        within = self.scatters[one] + share[..., None] * (
            self.scatters[others] - self.scatters[one]
        )
        between = (share * (1 - share) * gap)[:, None] * gap[..., None]
        return PlaneFits(counts, self.means[one] + share * gap, within + between)

    def mean_squares(self, ids: Integers, planes: Doubles) -> Doubles:
        """The mean squared distance of each id's points from the plane given for it."""
        normals = planes[:, :3]
        offsets = (normals * self.means[ids]).sum(axis=1) - planes[:, 3]
        return np.asarray(
            np.einsum("ni,nij,nj->n", normals, self.scatters[ids], normals) + offsets**2
        )

    def equations(self) -> Doubles:
        """Rows of (nx, ny, nz, d) with n·p = d, the normal on the origin's side."""
        normals = np.linalg.eigh(self.scatters)[1][..., 0]
        offsets = (normals * self.means).sum(axis=1, keepdims=True)
        return np.asarray(np.hstack([normals, offsets]) * np.where(offsets > 0, -1, 1))

    def residuals(self) -> Doubles:
        """The RMS distance of each id's points from its plane."""
        return np.asarray(np.sqrt(np.maximum(np.linalg.eigvalsh(self.scatters)[:, 0], 0)))


def normals_of(points: Points, radius: int) -> Normals:
    data, mask = np.zeros_like(points.data), np.zeros(points.shape, np.bool_)
    arguments = points.data, np.array(points.valid), radius, data, mask
    threads.over_rows(kernels.surfaces.normals, points.shape, *arguments)
    return Normals(data, mask=None if mask.all() else mask)


def roughness_of(points: Points, normals: Normals) -> tuple[Floats, Mask]:
    """How far the 5×5 points around each pixel scatter along its normal, and where it has one."""
    points.require_same_size(normals)
    valid, out = points.valid & normals.valid, np.empty(points.shape, np.float32)
    arguments = points.data, normals.data, valid, 2, out
    threads.over_rows(kernels.surfaces.roughness, points.shape, *arguments)
    return out, valid


def noise_of(points: Points) -> Floats:
    """The sensor's noise at each pixel, measured as the usual roughness at that pixel's range.

    Sensors smooth their output and warp it slowly, so a sparse, wide window is measured too. It
    meets more edges, so it counts by a lower quantile and only up to a limit.
    """
    ranges = np.linalg.norm(np.where(points.valid, points.data, 0).astype(np.float64), axis=0)
    near = np.maximum(
        _roughness_by_range(points, ranges, 1, 0.5), _LEAST_NOISE * points.resolution[0]
    )
    wide = _roughness_by_range(points, ranges, 8, 0.3)
    return np.asarray(np.clip(wide, near, 5 * near), np.float32)


def _roughness_by_range(points: Points, ranges: Doubles, stride: int, quantile: float) -> Doubles:
    every = np.s_[..., ::stride, ::stride]
    sparse = points.replace(data=points.data[every], mask=points.valid[every])
    roughness, valid = roughness_of(sparse, normals_of(sparse, 2))
    if np.count_nonzero(valid) < (1 if stride == 1 else 1000):
        return np.zeros(points.shape)
    seen, roughness = ranges[every][valid], roughness[valid]
    bands = np.array_split(np.argsort(seen, kind="stable"), max(1, min(8, len(seen) // 400)))
    middles = [np.median(seen[band]) for band in bands]
    levels = [np.quantile(roughness[band], quantile) for band in bands]
    return np.asarray(np.interp(ranges, middles, levels))
