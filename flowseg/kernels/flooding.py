"""Watersheds. Pixels at 0 are free, and those at -1 are masked."""

import numpy as np

from flowseg.base.arrays import Floats, Ids
from flowseg.base.jit import kernel

LEVELS = 2048


@kernel
def flood(relief: Floats, compactness: float, origins: Ids, zones: Ids, ids: Ids) -> None:
    """Spread ids over the free pixels, lowest first, through a queue of LEVELS buckets.

    A pixel's level is its relief, plus `compactness` times its distance from its id's origin.
    `ids` has a masked frame one pixel wide. If there are `zones`, no id crosses between them.
    """
    width, flat, heights = ids.shape[1], ids.reshape(-1), relief.reshape(-1)
    zone = zones.reshape(-1)
    first, last = np.zeros(LEVELS, np.int32), np.zeros(LEVELS, np.int32)
    following = np.zeros(flat.size, np.int32)
    # Queue the marked pixels that have a free neighbour.
    for pixel in range(flat.size):
        if flat[pixel] > 0 and not (
            flat[pixel - 1] and flat[pixel + 1] and flat[pixel - width] and flat[pixel + width]
        ):
            following[last[0]], last[0] = pixel, pixel

    # Take the lowest pixel, and give its id to its free neighbours, which join the queue.
    first[0], level = following[0], 0
    while level < LEVELS:
        pixel = first[level]
        if pixel == 0:
            level += 1
            continue
        first[level], label = following[pixel], flat[pixel]
        for step in (-1, 1, -width, width):
            other = pixel + step
            if flat[other] or (zones.size and zone[other] != zone[pixel]):
                continue
            flat[other], height = label, heights[other]
            if compactness:
                y = np.uint32(other) // np.uint32(width)
                down = np.int64(y) - origins[label, 0]
                right = other - np.int64(y) * width - origins[label, 1]
                height += np.float32(compactness) * np.sqrt(np.float32(down * down + right * right))
            bucket = int(min(height, LEVELS - 1)) if height > 0 else 0
            if first[bucket]:
                following[last[bucket]] = other
            else:
                first[bucket] = other
            last[bucket], level = other, min(level, bucket)
