"""A range image's roughness, and the sensor's noise."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Floats, Mask
from flowseg.base.jit import kernel
from flowseg.graph.settings import Useful
from flowseg.nodes.planes.surface_normals import surface_normals
from flowseg.values import Normals, Points

PlaneTolerance = Annotated[
    float,
    Field(ge=0.1, le=1000, description="How far off a plane, in the sensor's measured noise."),
    Useful(1.5, 12, log=True),
]

_LEAST_NOISE = 0.25
"""In gaps between pixels. Even a rendered surface is not flat to any finer degree."""


def roughness_of(points: Points, normals: Normals) -> tuple[Floats, Mask]:
    """How far the 5×5 points around each pixel scatter along its normal, and where it has one."""
    points.require_same_size(normals)
    valid, out = points.valid & normals.valid, np.empty(points.shape, np.float32)
    arguments = points.data, normals.data, valid, 2, out
    threads.over_rows(_measure_roughness, points.shape, *arguments)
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
    roughness, valid = roughness_of(sparse, surface_normals.function(sparse, radius=2))
    if np.count_nonzero(valid) < (1 if stride == 1 else 1000):
        return np.zeros(points.shape)
    seen, roughness = ranges[every][valid], roughness[valid]
    bands = np.array_split(np.argsort(seen, kind="stable"), max(1, min(8, len(seen) // 400)))
    middles = [np.median(seen[band]) for band in bands]
    levels = [np.quantile(roughness[band], quantile) for band in bands]
    return np.asarray(np.interp(ranges, middles, levels))


@kernel
def _measure_roughness(
    points: Floats, directions: Floats, valid: Mask, radius: int, out: Floats, start: int, stop: int
) -> None:
    """The standard deviation of the window's points along each pixel's normal."""
    height, width = valid.shape
    for y in range(start, stop):
        for x in range(width):
            count, total, squares = 0, 0.0, 0.0
            for row in range(max(y - radius, 0), min(y + radius + 1, height)):
                for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                    if valid[y, x] and valid[row, column]:
                        along = 0.0
                        for axis in range(3):
                            offset = points[axis, row, column] - points[axis, y, x]
                            along += offset * directions[axis, y, x]
                        count, total, squares = count + 1, total + along, squares + along * along
            out[y, x] = np.sqrt(max(squares / count - (total / count) ** 2, 0)) if count else 0
