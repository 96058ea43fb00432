"""Blurs and differences of planes."""

import numpy as np

from flowseg.base.arrays import Floats, Mask
from flowseg.base.jit import inline, kernel


@inline
def _mirrored(index: int, length: int) -> int:
    index %= 2 * length
    return index if index < length else 2 * length - 1 - index


@kernel
def convolve(plane: Floats, taps: Floats, out: Floats, start: int, stop: int) -> None:
    """A symmetric separable filter, mirrored at the edges. `taps` runs from the centre outwards."""
    height, width = plane.shape
    radius = taps.size - 1
    padded = np.empty(width + 2 * radius, np.float32)
    inner = padded[radius : radius + width]
    for y in range(start, stop):
        row, result = plane[y], out[y]
        for x in range(width):
            inner[x] = taps[0] * row[x]
        for step in range(1, radius + 1):
            above, below = plane[_mirrored(y - step, height)], plane[_mirrored(y + step, height)]
            tap = taps[step]
            for x in range(width):
                inner[x] += tap * (above[x] + below[x])
        for step in range(radius):
            padded[radius - 1 - step] = inner[_mirrored(-1 - step, width)]
            padded[radius + width + step] = inner[_mirrored(width + step, width)]
        for x in range(width):
            result[x] = taps[0] * inner[x]
        for step in range(1, radius + 1):
            left, right, tap = padded[radius - step :], padded[radius + step :], taps[step]
            for x in range(width):
                result[x] += tap * (left[x] + right[x])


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
def add_squared_gradient(
    plane: Floats, mask: Mask | None, out: Floats, start: int, stop: int
) -> None:
    across, down = np.empty(plane.shape[1], np.float32), np.empty(plane.shape[1], np.float32)
    for y in range(start, stop):
        central_differences(plane, mask, y, across, down)
        result = out[y]
        for x in range(result.size):
            result[x] += across[x] * across[x] + down[x] * down[x]
