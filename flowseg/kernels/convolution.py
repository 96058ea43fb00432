"""Blurs, differences and sums of planes."""

import numpy as np

from flowseg.base.arrays import Floats, Integers, Mask, u64
from flowseg.base.jit import inline, kernel
from flowseg.base.lanes import WIDTH, load, store


@inline
def _mirrored(index: int, length: int) -> int:
    while not 0 <= index < length:
        index = -1 - index if index < 0 else 2 * length - 1 - index
    return index


@kernel
def convolve(plane: Floats, taps: Floats, out: Floats, start: int, stop: int) -> None:
    """A symmetric separable filter, mirrored at the edges. `taps` runs from the centre outwards.

    The plane is at least WIDTH wide. The last lanes of a row overlap those before them.
    """
    height, width = plane.shape
    radius = taps.size - 1
    padded, rows = np.empty(width + 2 * radius, np.float32), np.empty((2, taps.size), np.int64)
    for y in range(start, stop):
        for step in range(taps.size):
            rows[0, step] = width * _mirrored(y - step, height)
            rows[1, step] = width * _mirrored(y + step, height)
        for first in range(0, width, WIDTH):
            x = min(first, width - WIDTH)
            sums = taps[0] * load(plane, y * width + x)
            for step in range(1, taps.size):
                at = u64(step)
                sums += taps[at] * (load(plane, rows[0, at] + x) + load(plane, rows[1, at] + x))
            store(padded, radius + x, sums)
        for step in range(radius):
            padded[radius - 1 - step] = padded[radius + _mirrored(-1 - step, width)]
            padded[radius + width + step] = padded[radius + _mirrored(width + step, width)]
        for first in range(0, width, WIDTH):
            x = radius + min(first, width - WIDTH)
            sums = taps[0] * load(padded, x)
            for step in range(1, taps.size):
                sums += taps[u64(step)] * (load(padded, x - step) + load(padded, x + step))
            store(out, y * width + x - radius, sums)


@inline
def central_differences(
    plane: Floats, mask: Mask | None, y: int, across: Floats, down: Floats
) -> None:
    """Central differences on one row. A masked or missing neighbour counts as the pixel itself."""
    height, width = plane.shape
    up, low = max(y - 1, 0), min(y + 1, height - 1)
    above, row, below = plane[up], plane[y], plane[low]
    if mask is not None:
        for x in range(width):
            left, right, own = max(x - 1, 0), min(x + 1, width - 1), row[x]
            across[x] = (row[right] if mask[y, right] else own) - (
                row[left] if mask[y, left] else own
            )
            down[x] = (below[x] if mask[low, x] else own) - (above[x] if mask[up, x] else own)
            if not mask[y, x]:
                across[x] = down[x] = 0
        return
    for x in range(width):
        down[x] = below[x] - above[x]
    inner = across[1:]
    for x in range(width - 2):
        inner[x] = row[x + 2] - row[x]
    across[0] = row[min(1, width - 1)] - row[0]
    across[width - 1] = row[width - 1] - row[max(width - 2, 0)]


@kernel
def add_squared_gradients(
    planes: Floats, mask: Mask | None, out: Floats, start: int, stop: int
) -> None:
    across, down = np.empty(out.shape[1], np.float32), np.empty(out.shape[1], np.float32)
    for y in range(start, stop):
        for channel in range(len(planes)):
            central_differences(planes[channel], mask, y, across, down)
            for x in range(across.size):
                out[y, x] += across[x] * across[x] + down[x] * down[x]


@kernel
def sum_blocks(
    planes: Floats,
    mask: Mask | None,
    rows: Integers,
    columns: Integers,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Between these rows and columns, add up each plane's valid pixels, and then any mask."""
    down = np.empty(planes.shape[2], np.float32)
    for row in range(start, stop):
        for channel in range(len(out)):
            plane, is_count = planes[min(channel, len(planes) - 1)], channel == len(planes)
            for x in range(down.size):
                down[x] = 0
            for y in range(rows[row], rows[row + 1]):
                for x in range(down.size):
                    value = np.float32(1) if is_count else plane[y, x]
                    down[x] += value if mask is None or mask[y, x] else np.float32(0)
            for column in range(out.shape[2]):
                for x in range(columns[column], columns[column + 1]):
                    out[channel, row, column] += down[x]
