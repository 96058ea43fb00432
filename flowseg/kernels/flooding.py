"""Watersheds. Pixels at 0 are free, and those at -1 are masked."""

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import kernel

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
LEVELS = 2048


@kernel
def plant_markers(relief: Floats, spacing: int, ids: Ids) -> int:
    """One id in each square of a grid, at its lowest free pixel away from its sides."""
    height, width = ids.shape
    count = 0
    for top in range(0, height, spacing):
        for left in range(0, width, spacing):
            lowest, at_y, at_x = np.inf, -1, -1
            for y in range(top, min(top + spacing, height)):
                for x in range(left, min(left + spacing, width)):
                    off_centre = max(
                        abs(2 * (y - top) + 1 - spacing), abs(2 * (x - left) + 1 - spacing)
                    )
                    level = relief[y, x] + 0.02 * off_centre + 1e6 * (2 * off_centre > spacing)
                    if level < lowest and ids[y, x] == 0:
                        lowest, at_y, at_x = level, y, x
            if at_y >= 0:
                count += 1
                ids[at_y, at_x] = count
    return count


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
    for pixel in range(flat.size):
        if flat[pixel] > 0 and not (
            flat[pixel - 1] and flat[pixel + 1] and flat[pixel - width] and flat[pixel + width]
        ):
            following[last[0]], last[0] = pixel, pixel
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
                down, right = (
                    np.int64(y) - origins[label, 0],
                    other - np.int64(y) * width - origins[label, 1],
                )
                height += np.float32(compactness) * np.sqrt(np.float32(down * down + right * right))
            bucket = int(min(height, LEVELS - 1)) if height > 0 else 0
            if first[bucket]:
                following[last[bucket]] = other
            else:
                first[bucket] = other
            last[bucket], level = other, min(level, bucket)
