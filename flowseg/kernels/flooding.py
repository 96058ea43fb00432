"""Watersheds. Pixels at 0 are free, and those at -1 are masked."""

import numpy as np

from flowseg.base.arrays import Floats, Ids, f32, u64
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
    first, last = np.zeros(LEVELS, np.uint32), np.zeros(LEVELS, np.uint32)
    following = np.zeros(flat.size, np.uint32)
    # Queue the marked pixels that have a free neighbour.
    for at in range(flat.size):
        if flat[at] > 0 and not (
            flat[at - 1] and flat[at + 1] and flat[at - width] and flat[at + width]
        ):
            following[last[0]], last[0] = at, at

    # Take the lowest pixel, and give its id to its free neighbours, which join the queue.
    first[0], level = following[0], 0
    while level < LEVELS:
        pixel = first[u64(level)]
        if pixel == 0:
            level += 1
            continue
        first[u64(level)], label = following[pixel], flat[pixel]
        y = x = 0
        if compactness:
            row = np.int64(pixel // np.uint32(width))
            y, x = row - origins[u64(label), 0], pixel - row * width - origins[u64(label), 1]
        for down, right in ((0, -1), (0, 1), (-1, 0), (1, 0)):
            other = np.uint32(pixel + down * width + right)
            if flat[other] or (zones.size and zone[other] != zone[pixel]):
                continue
            flat[other], height = label, heights[other]
            if compactness:
                height += f32(compactness) * np.sqrt(f32((y + down) ** 2 + (x + right) ** 2))
            bucket = u64(min(height, f32(LEVELS - 1)) if height > 0 else f32(0))
            if first[bucket]:
                following[last[bucket]] = other
            else:
                first[bucket] = other
            last[bucket], level = other, min(level, int(np.int64(bucket)))
