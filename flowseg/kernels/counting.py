"""Counting feature vectors into cells, and spreading cells over a density grid."""

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Doubles, Floats, Integers, Mask
from flowseg.base.jit import kernel

BLOCK = 1024
NO_KEY = -(2**63)
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
"""Of 2⁶⁴, for Fibonacci hashing."""


@kernel
def count_cells(
    planes: Floats,
    mask: Mask | None,
    weights: Floats | None,
    scales: tuple[np.float32, ...],
    strides: tuple[int, ...],
    table: tuple[NDArray[np.uint32], Integers, Doubles],
    start: int,
    stop: int,
) -> int:
    """Fill `keys` and `totals` (channel sums, then the count) from row 1, one row a cell.

    `slots` is an open-addressed table of row numbers: zeros, and more of them than there are rows.
    Returns the number of cells, or -1 if they do not fit.
    """
    slots, keys, totals = table
    channels, block_keys, used = len(scales), np.empty(BLOCK, np.int64), 0
    keys[0] = NO_KEY  # where free slots point
    for first in range(start, stop, BLOCK):
        # Work out a block's keys first, in a loop that vectorises.
        size = min(first + BLOCK, stop) - first
        for i in range(size):
            key = 0
            for channel in range(channels):
                place = np.rint(planes[channel, np.uint64(first + i)] * scales[channel])
                key += np.int32(place) * strides[channel]  # type: ignore[assignment]
            block_keys[i] = key

        # Then find or make each pixel's row, and add to it.
        for i in range(size):
            if mask is not None and not mask[first + i]:
                continue
            scrambled = np.uint64(block_keys[i]) * GOLDEN_RATIO >> np.uint64(32)
            at = scrambled * np.uint64(slots.size) >> np.uint64(32)
            while keys[slots[at]] != block_keys[i]:
                if slots[at]:
                    at = (at + np.uint64(1)) % np.uint64(slots.size)
                    continue
                used += 1
                if used == keys.size:
                    return -1
                slots[at], keys[used] = used, block_keys[i]
                for column in range(channels + 1):
                    totals[used, column] = 0
            row = slots[at]
            weight = 1.0 if weights is None else np.float64(weights[np.uint64(first + i)])
            for channel in range(channels):
                totals[row, channel] += weight * planes[channel, np.uint64(first + i)]
            totals[row, channels] += weight
    return used


@kernel
def unite_cells(
    keys: Integers, totals: Doubles, order: Integers, means: Doubles, counts: Doubles
) -> int:
    """From zeros, the mean and count of each key, whose rows `order` brings together.

    Returns how many keys there are.
    """
    channels, cells = means.shape[1], 0
    for position in range(order.size):
        row = order[position]
        is_last = position + 1 == order.size or keys[order[position + 1]] != keys[row]
        counts[cells] += totals[row, channels]
        for channel in range(channels):
            total = means[cells, channel] + totals[row, channel]
            means[cells, channel] = total / counts[cells] if is_last else total
        cells += is_last
    return cells


@kernel
def measure_extent(points: Doubles, counts: Doubles, out: Doubles) -> None:
    """Rows of each channel's least value, greatest value and variance."""
    for channel in range(points.shape[1]):
        low = high = first = points[0, channel]
        total = sums = squares = 0.0
        for i in range(counts.size):
            value = points[i, channel]
            low, high, total = min(low, value), max(high, value), total + counts[i]
            sums += counts[i] * (value - first)
            squares += counts[i] * (value - first) * (value - first)
        out[0, channel], out[1, channel] = low, high
        out[2, channel] = max((squares - sums * sums / total) / total, 0.0)


@kernel
def spread_linearly(
    points: Doubles, weights: Doubles, origin: Doubles, step: Doubles, grid: Doubles
) -> bool:
    """Share each weight among the four grid points around it. False if a point lies outside."""
    per_row, per_column = 1 / step[0], 1 / step[-1] if origin.size > 1 else 0.0
    for i in range(weights.size):
        y, x = (points[i, 0] - origin[0]) * per_row, (points[i, -1] - origin[-1]) * per_column
        if not (0 <= y < grid.shape[0] - 1 and 0 <= x < grid.shape[1] - 1):
            return False
        row, column = int(y), int(x)
        down, right = y - row, x - column
        grid[row, column] += weights[i] * (1 - down) * (1 - right)
        grid[row, column + 1] += weights[i] * (1 - down) * right
        grid[row + 1, column] += weights[i] * down * (1 - right)
        grid[row + 1, column + 1] += weights[i] * down * right
    return True


@kernel
def smooth_rows(grid: Doubles, taps: Doubles, out: Doubles) -> None:
    """Add to `out` each row, spread over its neighbours. `taps` runs from the centre outwards."""
    for row in range(grid.shape[0]):
        source = grid[row]
        for other in range(max(row - taps.size + 1, 0), min(row + taps.size, grid.shape[0])):
            target, tap = out[other], taps[abs(other - row)]
            for column in range(source.size):
                target[column] += tap * source[column]
