"""Passes over range images."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Doubles, Floats, Integers, Mask, u64
from flowseg.base.jit import inline, kernel
from flowseg.kernels.point_moments import BLOCK, NOTHING, added, moments_of, place_at, store

_FARTHEST = 1e18
_NO_DATA = -9999
"""How elevation models and surveys mark a hole."""
_NO_READING = 65535


def some_readings(valid: Mask, count: int) -> tuple[Integers, Integers]:
    """The rows and columns of about so many valid pixels, spread evenly over those."""
    step = np.count_nonzero(valid) // count + 1
    while math.gcd(step, 2 * valid.shape[1]) > 1:  # or it would keep to some columns
        step += 1
    return np.divmod(step * np.flatnonzero(valid.ravel()[::step]), valid.shape[1])


@inline
def gap_to_next(valid: Mask, y: int, x: int, down: int, right: int) -> int:
    """How many steps lead to the next reading in a direction, or 0 if more than three."""
    for steps in range(1, 4):
        row, column = y + steps * down, x + steps * right
        if row < valid.shape[0] and column < valid.shape[1] and valid[row, column]:
            return steps
    return 0


@kernel
def read_depths(stored: NDArray[Any], out: Floats, valid: Mask) -> None:
    for i in range(stored.size):
        depth = np.float32(stored[i])
        is_mark = (depth == 0) | (depth == _NO_READING) | (depth == _NO_DATA)
        valid[i] = (abs(depth) < np.float32(_FARTHEST)) & (not is_mark)
        out[i] = depth if valid[i] else np.float32(0)


@kernel
def find_places(stored: NDArray[Any], valid: Mask) -> None:
    """Which rows of x, y, z are readings."""
    for i in range(len(stored)):
        x, y, z = stored[i, 0], stored[i, 1], stored[i, 2]
        is_mark = (
            (x == _NO_DATA) | (y == _NO_DATA) | (z == _NO_DATA) | (abs(x) + abs(y) + abs(z) == 0)
        )
        valid[i] = (abs(x) + abs(y) + abs(z) < _FARTHEST) & (not is_mark)


@kernel
def read_places(stored: NDArray[Any], valid: Mask, origin: Doubles, out: Floats) -> None:
    for i in range(len(stored)):
        for axis in range(3):
            out[axis, i] = stored[i, axis] - origin[axis] if valid[i] else 0.0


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
