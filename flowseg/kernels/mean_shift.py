"""Comaniciu and Meer's mean shift, in the joint domain of features and position."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import kernel, summing

f32 = np.float32
Floats = NDArray[np.float32]


@summing
def _shift(
    planes: Floats, top: int, left: int, mode: Floats, spatial: float, window: Floats
) -> float:
    """Move `mode` (features, row, column) to the mean of its window. Returns the squared step."""
    channels, (rows, columns) = planes.shape[0], window.shape
    total: Any = f32(0)
    down: Any = f32(0)
    right: Any = f32(0)
    for row in range(rows):
        weights, y = window[row], f32(top + row) - mode[channels]
        for column in range(columns):
            weights[column] = 0
        for channel in range(channels):
            values, centre = planes[channel, top + row, left:], mode[channel]
            for column in range(columns):
                weights[column] += (values[column] - centre) * (values[column] - centre)
        room, first = f32(spatial * spatial) - y * y, f32(left) - mode[channels + 1]
        for column in range(columns):
            x = first + f32(column)
            weight = f32((weights[column] <= 1) & (x * x <= room))
            weights[column] = weight
            total, down, right = total + weight, down + weight * y, right + weight * x
    if total == 0:
        return 0.0
    step = (down * down + right * right) / (total * spatial) ** 2
    mode[channels] += down / total
    mode[channels + 1] += right / total
    for channel in range(channels):
        moved, centre = f32(0), f32(mode[channel])
        for row in range(rows):
            values, weights = planes[channel, top + row, left:], window[row]
            for column in range(columns):
                moved += weights[column] * (values[column] - centre)
        mode[channel] += moved / total
        step += (moved / total) ** 2
    return float(step)


@kernel
def seek_modes(
    planes: Floats, radius: int, rounds: int, out: Floats, start: int, stop: int
) -> None:
    """`planes` are in units of the range bandwidth, with a margin of `radius` and more.

    The margin and masked pixels hold a value that is far from all others.
    """
    channels, height, width = out.shape
    mode = np.empty(channels + 2, f32)
    window = np.empty((2 * radius + 1, planes.shape[2] - width + 1), f32)
    for y in range(start, stop):
        for x in range(width):
            for channel in range(channels):
                mode[channel] = planes[channel, y + radius, x + radius]
            mode[channels], mode[channels + 1] = y + radius, x + radius
            for _ in range(rounds):
                top = min(max(int(mode[channels] + 0.5) - radius, 0), height - 1)
                left = min(max(int(mode[channels + 1] + 0.5) - radius, 0), width - 1)
                if _shift(planes, top, left, mode, radius, window) < 0.003:
                    break
            for channel in range(channels):
                out[channel, y, x] = mode[channel]
