"""Neighbourhood filters over planar features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import inline, kernel

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


@inline
def _median(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    low, high = max(min(a, b), min(d, e)), min(max(a, b), max(d, e))
    return max(min(low, high), min(max(low, high), c))


@inline
def _median_along_row(plane: Floats, mask: Mask | None, y: int, out: Floats) -> None:
    """A neighbour that is masked or outside counts as the pixel itself."""
    row, width, x = plane[y], out.size, 0
    while x < width:
        if mask is None and x == 2 and width > 4:
            inner = out[2:]
            for i in range(width - 4):
                inner[i] = _median(row[i], row[i + 1], row[i + 2], row[i + 3], row[i + 4])
            x = width - 2
        own = row[x]
        a = row[x - 2] if x >= 2 and (mask is None or mask[y, x - 2]) else own
        b = row[x - 1] if x >= 1 and (mask is None or mask[y, x - 1]) else own
        d = row[x + 1] if x + 1 < width and (mask is None or mask[y, x + 1]) else own
        e = row[x + 2] if x + 2 < width and (mask is None or mask[y, x + 2]) else own
        out[x] = _median(a, b, own, d, e)
        x += 1


@kernel
def switching_median(
    planes: Floats, mask: Mask | None, contrast: float, out: Floats, start: int, stop: int
) -> None:
    """The median of five row medians, except where that is over `contrast` from the pixel."""
    channels, height, width = planes.shape
    ring = np.empty((channels, 5, width), np.float32)
    moved = np.empty(width, np.float32)
    limit = np.float32(contrast * contrast)
    for y in range(start - 4, stop):
        for channel in range(channels if 0 <= y + 2 < height else 0):
            _median_along_row(planes[channel], mask, y + 2, ring[channel, (y + 2) % 5])
        if y < start:
            continue
        ya, yb = y - 2 * (y >= 2), y - (y >= 1)
        yd, ye = y + (y + 1 < height), y + 2 * (y + 2 < height)
        for x in range(width):
            moved[x] = 0
        for channel in range(channels):
            rows, row, result = ring[channel], planes[channel, y], out[channel, y]
            for x in range(width):
                own = rows[y % 5, x]
                result[x] = _median(
                    rows[ya % 5, x] if mask is None or mask[ya, x] else own,
                    rows[yb % 5, x] if mask is None or mask[yb, x] else own,
                    own,
                    rows[yd % 5, x] if mask is None or mask[yd, x] else own,
                    rows[ye % 5, x] if mask is None or mask[ye, x] else own,
                )
            for x in range(width):
                moved[x] += (result[x] - row[x]) * (result[x] - row[x])
        for channel in range(channels):
            for x in range(width):
                kept, filtered = planes[channel, y, x], out[channel, y, x]
                out[channel, y, x] = kept if moved[x] > limit else filtered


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
def _differences(plane: Floats, mask: Mask | None, y: int, across: Floats, down: Floats) -> None:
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
        _differences(plane, mask, y, across, down)
        result = out[y]
        for x in range(result.size):
            result[x] += across[x] * across[x] + down[x] * down[x]


@kernel
def texture_codes(
    plane: Floats, mask: Mask | None, unit: float, out: NDArray[np.int32], start: int, stop: int
) -> None:
    """4 × the gradient's octave above `unit` (0 to 5), plus the nearest of 4 orientations."""
    across, down = np.empty(plane.shape[1], np.float32), np.empty(plane.shape[1], np.float32)
    scale, slope = np.float32(1 / (unit * unit)), np.float32(np.tan(np.pi / 8))
    for y in range(start, stop):
        _differences(plane, mask, y, across, down)
        result = out[y]
        for x in range(result.size):
            u, v = across[x], down[x]
            square = (u * u + v * v) * scale
            octave = (
                (square >= 1) + (square >= 4) + (square >= 16) + (square >= 64) + (square >= 256)
            )
            diagonal = 1 if u * v > 0 else 3
            direction = (
                0 if abs(v) <= slope * abs(u) else 2 if abs(u) < slope * abs(v) else diagonal
            )
            result[x] = 4 * octave + direction


@kernel
def structure_tensor(planes: Floats, mask: Mask | None, out: Floats, start: int, stop: int) -> None:
    """Add u² − v², 2uv and u² + v² for each channel's differences u across and v down."""
    across, down = np.empty(planes.shape[2], np.float32), np.empty(planes.shape[2], np.float32)
    for y in range(start, stop):
        difference, product, energy = out[0, y], out[1, y], out[2, y]
        for channel in range(planes.shape[0]):
            _differences(planes[channel], mask, y, across, down)
            for x in range(energy.size):
                u, v = across[x], down[x]
                difference[x] += u * u - v * v
                product[x] += np.float32(2) * u * v
                energy[x] += u * u + v * v
