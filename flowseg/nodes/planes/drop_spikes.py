from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask, u64
from flowseg.base.jit import inline, kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.point_moments import dot, minus, place_at
from flowseg.values import Points

_SAMPLES = 2000


@node(store=False)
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
    keep, gap = np.array(points.valid), points.resolution[0]
    stride = 1 + int(np.sqrt(keep.size / _SAMPLES))
    scene = points.data, points.readings, gap, keep
    spikes = _unmark_spikes(*scene, stride, 0, len(keep))
    if spikes < min_share * np.count_nonzero(points.valid[1:-1:stride, 1:-1:stride]):
        return points
    threads.over_rows(_unmark_spikes, points.shape, *scene, 1)
    return points.replace(mask=None if keep.all() else keep)


@kernel
def _unmark_spikes(
    points: Floats, valid: Mask, gap: float, keep: Mask, stride: int, start: int, stop: int
) -> int:
    """A spike is far from each of its neighbours, when two opposite ones are near each other."""
    height, width = valid.shape
    count = 0
    for y in range(max(start, 1), min(stop, height - 1), stride):
        for x in range(1, width - 1, stride):
            if not valid[u64(y), u64(x)]:
                continue
            nearest, narrowest = np.inf, np.inf
            for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
                one, other = (y - down, x - right), (y + down, x + right)
                nearest = min(
                    nearest,
                    _apart(points, valid, (y, x), one),
                    _apart(points, valid, (y, x), other),
                )
                if nearest <= (6 * gap) ** 2:
                    break
                narrowest = min(narrowest, _apart(points, valid, one, other))
            if nearest > max(9 * narrowest, (6 * gap) ** 2):
                keep[y, x] = False
                count += 1
    return count


@inline
def _apart(points: Floats, valid: Mask, a: tuple[int, int], b: tuple[int, int]) -> float:
    """The squared distance between two readings, or infinity if one is a hole."""
    step = minus(place_at(points, a[0], a[1]), place_at(points, b[0], b[1]))
    return dot(step, step) if valid[a] & valid[b] else np.inf
