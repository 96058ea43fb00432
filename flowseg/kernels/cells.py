"""Counting feature vectors into cells, and spreading cells over a density grid."""

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import inline, kernel

Doubles = NDArray[np.float64]
Keys = NDArray[np.int64]
BLOCK = 1024


@inline
def _slot(slots: NDArray[np.int32], keys: Keys, key: int) -> int:
    """Where a key is, or belongs, in an open-addressed table of row numbers (0 is free)."""
    last = np.uint64(slots.size - 1)
    at = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & last
    while slots[at] and keys[np.uint32(slots[at])] != key:
        at = (at + np.uint64(1)) & last
    return at  # type: ignore[return-value]


@kernel
def count_cells(
    planes: NDArray[np.float32],
    mask: NDArray[np.bool_],
    scales: NDArray[np.float32],
    strides: Keys,
    keys: Keys,
    totals: Doubles,
    start: int,
    stop: int,
) -> int:
    """Fill `keys` and `totals` (channel sums, then the count) from row 1, one row a cell.

    Returns the number of cells, or -1 if they do not fit. `keys.size` is a power of two.
    """
    channels = planes.shape[0]
    slots = np.zeros(4 * keys.size, np.int32)
    block_keys, rows = np.empty(BLOCK, np.int64), np.empty(BLOCK, np.uint32)
    used = 0
    totals[0] = 0  # masked pixels go here
    for first in range(start, stop, BLOCK):
        size = min(BLOCK, stop - first)
        for i in range(size):
            block_keys[i] = 0
        for channel in range(channels):
            values, scale, stride = planes[channel, first:], scales[channel], strides[channel]
            for i in range(size):
                block_keys[i] += np.int32(np.rint(values[i] * scale)) * stride
        valid = mask[first:]
        for i in range(size):
            if mask.size and not valid[i]:
                rows[i] = 0
                continue
            at = _slot(slots, keys, block_keys[i])
            if not slots[at]:
                used += 1
                if used == keys.size:
                    return -1
                slots[at], keys[used] = used, block_keys[i]
                for column in range(channels + 1):
                    totals[used, column] = 0
            rows[i] = slots[at]
        if channels == 3:
            a, b, c = planes[0, first:], planes[1, first:], planes[2, first:]
            for i in range(size):
                totals[rows[i], 0] += a[i]
                totals[rows[i], 1] += b[i]
                totals[rows[i], 2] += c[i]
                totals[rows[i], 3] += 1
        else:
            for i in range(size):
                for channel in range(channels):
                    totals[rows[i], channel] += planes[channel, first + i]
                totals[rows[i], channels] += 1
    return used


@kernel
def sum_runs(keys: Keys, totals: Doubles, order: Keys, out: Doubles) -> int:
    """Sum the rows of equal key, which `order` brings together. Returns how many keys there are."""
    row = -1
    for position in range(order.size):
        if position == 0 or keys[order[position]] != keys[order[position - 1]]:
            row += 1
        for column in range(totals.shape[1]):
            out[row, column] += totals[order[position], column]
    return row + 1


@kernel
def describe(points: Doubles, counts: Doubles, out: Doubles) -> None:
    """Rows of each channel's least value, greatest value and variance."""
    for channel in range(points.shape[1]):
        low = high = first = points[0, channel]
        total = sums = squares = 0.0
        for i in range(counts.size):
            value = points[i, channel]
            low, high, total = min(low, value), max(high, value), total + counts[i]
            sums += counts[i] * (value - first)
            squares += counts[i] * (value - first) ** 2
        out[0, channel], out[1, channel] = low, high
        out[2, channel] = max(squares / total - (sums / total) ** 2, 0)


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


@kernel
def find_summits(grid: Doubles, out: Doubles) -> int:
    """The row, column and height of each level patch with no higher neighbour, at its centre."""
    height, width = grid.shape
    seen = np.zeros((height, width), np.bool_)
    patch = np.empty((height * width, 2), np.int64)
    found = 0
    for top in range(height):
        for left in range(width):
            level = grid[top, left]
            is_slope = (top > 0 and grid[top - 1, left] > level * (1 + 1e-9)) or (
                top + 1 < height and grid[top + 1, left] > level * (1 + 1e-9)
            )
            if is_slope or level <= 0 or seen[top, left]:
                continue
            patch[0, 0], patch[0, 1] = top, left
            seen[top, left] = is_summit = True
            size, done, rows, columns = 1, 0, 0, 0
            while done < size:
                y, x = patch[done, 0], patch[done, 1]
                done, rows, columns = done + 1, rows + y, columns + x
                for row in range(max(y - 1, 0), min(y + 2, height)):
                    for column in range(max(x - 1, 0), min(x + 2, width)):
                        if grid[row, column] > level * (1 + 1e-9):
                            is_summit = False
                        elif grid[row, column] >= level * (1 - 1e-9) and not seen[row, column]:
                            seen[row, column] = True
                            patch[size, 0], patch[size, 1] = row, column
                            size += 1
            if is_summit:
                out[found, 0], out[found, 1], out[found, 2] = rows / size, columns / size, level
                found += 1
    return found
