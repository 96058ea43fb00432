from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Floats, Integers, Mask
from flowseg.base.jit import inline, kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.point_moments import dot, minus, place_at
from flowseg.kernels.range_passes import some_readings
from flowseg.values import Points

_SAMPLES = 1500


@node(store=False, masks=True)
def drop_spikes(
    points: Points,
    *,
    min_share: Annotated[
        float,
        Field(ge=0, le=1, description="Leave a frame as it is if a sample of it has fewer spikes."),
        Useful(0, 0.02),
    ] = 0.003,
) -> Points:
    """Mask lone readings that lie far from all their neighbours. Many would leave no block flat."""
    scene = points.data, points.readings, points.resolution[0]
    rows, columns = some_readings(points.readings, _SAMPLES)
    if np.count_nonzero(_are_spikes(*scene, rows, columns)) < min_share * len(rows):
        return points
    keep = points.readings.copy()
    rows, columns = np.divmod(np.flatnonzero(keep), points.shape[1])
    keep[rows, columns] = ~_are_spikes(*scene, rows, columns)
    return points.replace(mask=None if keep.all() else keep)


@kernel
def _are_spikes(points: Floats, valid: Mask, gap: float, rows: Integers, columns: Integers) -> Mask:
    """A spike is far from each of its neighbours, when two opposite ones are near each other."""
    out = np.zeros(len(rows), np.bool_)
    least, least_ratio = (6 * gap) ** 2, max(3, max(valid.shape) / 50) ** 2  # past a disparity step
    for i, (y, x) in enumerate(zip(rows, columns)):
        nearest, narrowest = np.inf, np.inf
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            ends = (y - down, x - right), (y + down, x + right)
            for end in ends:
                nearest = min(nearest, _apart(points, valid, (y, x), end))
            if nearest <= least:
                break
            narrowest = min(narrowest, _apart(points, valid, ends[0], ends[1]))
        out[i] = nearest > max(least_ratio * narrowest, least)
    return out


@inline
def _apart(points: Floats, valid: Mask, a: tuple[int, int], b: tuple[int, int]) -> float:
    """The squared distance between two readings, or infinity if either is missing."""
    for y, x in (a, b):
        if not (0 <= y < valid.shape[0] and 0 <= x < valid.shape[1] and valid[y, x]):
            return np.inf
    step = minus(place_at(points, a[0], a[1]), place_at(points, b[0], b[1]))
    return dot(step, step)
