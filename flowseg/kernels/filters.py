"""Neighbourhood filters over planar features. An empty mask means that every pixel is valid."""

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
def _median_along_row(row: Floats, valid: Mask, out: Floats) -> None:
    """A neighbour that is masked or outside counts as the pixel itself."""
    width = row.size
    x = 0
    while x < width:
        if x == 2 and width > 4 and valid.size == 0:
            inner = out[2:]
            for i in range(width - 4):
                inner[i] = _median(row[i], row[i + 1], row[i + 2], row[i + 3], row[i + 4])
            x = width - 2
        own = row[x]
        a = row[x - 2] if x >= 2 and (valid.size == 0 or valid[x - 2]) else own
        b = row[x - 1] if x >= 1 and (valid.size == 0 or valid[x - 1]) else own
        d = row[x + 1] if x + 1 < width and (valid.size == 0 or valid[x + 1]) else own
        e = row[x + 2] if x + 2 < width and (valid.size == 0 or valid[x + 2]) else own
        out[x] = _median(a, b, own, d, e)
        x += 1


@kernel
def switching_median(
    planes: Floats, mask: Mask, contrast: float, out: Floats, start: int, stop: int
) -> None:
    """The median of five row medians, except where that is over `contrast` from the pixel."""
    channels, height, width = planes.shape
    ring = np.empty((channels, 5, width), np.float32)
    moved = np.empty(width, np.float32)
    limit = np.float32(contrast * contrast)
    for y in range(start - 4, stop):
        if 0 <= y + 2 < height:
            for channel in range(channels):
                valid = mask[y + 2 if mask.size else 0]
                _median_along_row(planes[channel, y + 2], valid, ring[channel, (y + 2) % 5])
        if y < start:
            continue
        ya, yb = y - 2 if y >= 2 else y, y - 1 if y >= 1 else y
        yd, ye = y + 1 if y + 1 < height else y, y + 2 if y + 2 < height else y
        for x in range(width):
            moved[x] = 0
        for channel in range(channels):
            rows, row, result = ring[channel], planes[channel, y], out[channel, y]
            a, b, c, d, e = rows[ya % 5], rows[yb % 5], rows[y % 5], rows[yd % 5], rows[ye % 5]
            if mask.size:
                for x in range(width):
                    result[x] = _median(
                        a[x] if mask[ya, x] else c[x],
                        b[x] if mask[yb, x] else c[x],
                        c[x],
                        d[x] if mask[yd, x] else c[x],
                        e[x] if mask[ye, x] else c[x],
                    )
            else:
                for x in range(width):
                    result[x] = _median(a[x], b[x], c[x], d[x], e[x])
            for x in range(width):
                moved[x] += (result[x] - row[x]) * (result[x] - row[x])
        for channel in range(channels):
            row, result = planes[channel, y], out[channel, y]
            for x in range(width):
                kept, filtered = row[x], result[x]
                result[x] = kept if moved[x] > limit else filtered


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
