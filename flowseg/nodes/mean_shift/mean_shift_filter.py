from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, f32
from flowseg.base.jit import kernel, summing
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values.features import F

_FAR = np.float32(1e12)


@node
def mean_shift_filter(
    features: F,
    *,
    radius: Annotated[
        int,
        Field(ge=1, le=100, description="The spatial bandwidth, in pixels."),
        Useful(2, 16, log=True),
    ] = 7,
    bandwidth: Annotated[
        float,
        Field(ge=0.001, le=1e6, description="The range bandwidth: in ΔE, for CIELAB."),
        Useful(2, 14, log=True),
    ] = 7.0,
    rounds: Annotated[Rounds, Useful(1, 20, log=True)] = 10,
) -> F:
    """Give each pixel the features of its mode in the joint domain (Comaniciu and Meer, 2002)."""
    scaled = np.where(features.valid, features.data, _FAR) / np.float32(bandwidth)
    spare = -(2 * radius + 1) % 8  # so that a window's rows are whole vectors
    margins = (0, 0), (radius, radius), (radius, radius + spare)
    padded, out = np.pad(scaled, margins, constant_values=_FAR), np.empty_like(scaled)
    threads.over_rows(_seek_modes, features.shape, padded, radius, rounds, out)
    return features.with_data(np.where(features.valid, out * np.float32(bandwidth), np.float32(0)))


@kernel
def _seek_modes(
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


@summing
def _shift(
    planes: Floats, top: int, left: int, mode: Floats, spatial: float, window: Floats
) -> float:
    """Move `mode` (features, row, column) to the mean of its window. Returns the squared step."""
    channels, (rows, columns) = planes.shape[0], window.shape
    total: Any = f32(0)
    down: Any = f32(0)
    right: Any = f32(0)
    # Weigh each pixel 1 if it is within both bandwidths, and move to their mean place.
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

    # Move to their mean features.
    for channel in range(channels):
        moved, centre = f32(0), f32(mode[channel])
        for row in range(rows):
            values, weights = planes[channel, top + row, left:], window[row]
            for column in range(columns):
                moved += weights[column] * (values[column] - centre)
        mode[channel] += moved / total
        step += (moved / total) ** 2
    return float(step)
