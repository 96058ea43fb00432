from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Floats, Ids, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Features, Labels


@node
def restricted_growing(
    features: Features,
    labels: Labels,
    *,
    threshold: Annotated[
        float,
        Field(ge=0, description="How far from a region's mean, in resolutions (about ΔE)."),
        Useful(4, 60, log=True),
    ] = 20.0,
) -> Labels:
    """Grow new regions inside the rejected area, and nowhere else (Ichimura, §4)."""
    labels.require_same_size(features)
    labels = labels.masked(features.mask)
    ids, scales = labels.ids.copy(), np.reciprocal(np.array(features.resolution, np.float32))
    _grow_regions(features.data, scales, labels.rejected, float(threshold), ids, labels.highest)
    return Labels(ids, labels.mask)


@kernel
def _grow_regions(
    planes: Floats, scales: Floats, vacant: Mask, threshold: float, ids: Ids, last_id: int
) -> None:
    """Fill the vacant pixels with new ids. A region takes neighbours close to its running mean."""
    channels, height, width = planes.shape
    queue, sums = np.empty((np.count_nonzero(vacant), 2), np.int32), np.empty(channels)
    for top in range(height):
        for left in range(width):
            if not vacant[top, left]:
                continue
            last_id += 1
            queue[0, 0], queue[0, 1] = top, left
            ids[top, left], vacant[top, left] = last_id, False
            for channel in range(channels):
                sums[channel] = planes[channel, top, left]
            size, done = 1, 0
            while done < size:
                for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                    y, x = queue[done, 0] + down, queue[done, 1] + right
                    if not (0 <= y < height and 0 <= x < width and vacant[y, x]):
                        continue
                    distance = 0.0
                    for channel in range(channels):
                        offset = planes[channel, y, x] - sums[channel] / size
                        distance += (offset * scales[channel]) ** 2
                    if distance <= threshold * threshold:
                        queue[size, 0], queue[size, 1] = y, x
                        ids[y, x], vacant[y, x] = last_id, False
                        for channel in range(channels):
                            sums[channel] += planes[channel, y, x]
                        size += 1
                done += 1
