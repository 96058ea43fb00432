"""A range image's normals, its roughness, and the sensor's noise."""

import numpy as np

from flowseg import kernels, threads
from flowseg.arrays import Doubles, Floats, Mask
from flowseg.values import Normals, Points

_LEAST_NOISE = 0.25
"""In gaps between pixels. Even a rendered surface is not flat to any finer degree."""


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
