"""Planes fitted to labelled points. A plane is a row (nx, ny, nz, d), with n·p = d."""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Integers
from flowseg.base.jit import inline
from flowseg.toolkit.moments import moments
from flowseg.values import Labels, Points, Samples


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
        contrast = self.scatters[others] - self.scatters[one]
        within = self.scatters[one] + share[..., None] * contrast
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


@inline
def distance_from(points: Floats, y: int, x: int, plane: Doubles) -> float:
    along = plane[0] * points[0, y, x] + plane[1] * points[1, y, x] + plane[2] * points[2, y, x]
    return abs(along - plane[3])  # type: ignore[no-any-return]
