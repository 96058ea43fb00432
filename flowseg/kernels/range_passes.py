"""Passes over range images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Doubles, Floats, Mask, u64
from flowseg.base.jit import kernel
from flowseg.kernels.point_moments import NOTHING, added, moments_of, place_at, store

BLOCK = 8
"""The side of a block, in pixels."""

FARTHEST = 1e18
_NO_READING = 65535


@kernel
def read_depths(stored: NDArray[Any], out: Floats, valid: Mask) -> None:
    for i in range(stored.size):
        depth = np.float32(stored[i])
        valid[i] = (abs(depth) < np.float32(FARTHEST)) & (depth != 0) & (depth != _NO_READING)
        out[i] = depth if valid[i] else np.float32(0)


@kernel
def sum_blocks(points: Floats, valid: Mask, out: Doubles, start: int, stop: int) -> None:
    """The moments of each block in some rows of blocks."""
    table, (height, width) = out.reshape(-1, 10), valid.shape
    for band in range(start, stop):
        for block in range(out.shape[1]):
            sums = NOTHING
            for y in range(band * BLOCK, min((band + 1) * BLOCK, height)):
                for x in range(block * BLOCK, min((block + 1) * BLOCK, width)):
                    if valid[u64(y), u64(x)]:
                        sums = added(sums, moments_of(place_at(points, y, x)), 1.0)
            store(table, band * out.shape[1] + block, sums)
