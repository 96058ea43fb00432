from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Axes, Floats, axes_of, f32
from flowseg.base.jit import inline, kernel
from flowseg.base.lanes import WIDTH, load, spread, store, total, where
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
    side = 2 * radius + 1
    columns = np.arange(side + -side % WIDTH, dtype=np.float32)  # of a window, in whole vectors
    margins = (0, 0), (radius, radius), (radius, len(columns) - radius - 1)
    padded, out = np.pad(scaled, margins, constant_values=_FAR), np.empty_like(scaled)
    arguments = axes_of(len(out)), padded, columns, rounds, out
    threads.over_chunks(_seek_modes, features.shape[0], *arguments, least=16)
    return features.with_data(np.where(features.valid, out * np.float32(bandwidth), np.float32(0)))


@kernel
def _seek_modes(
    axes: Axes, planes: Floats, columns: Floats, rounds: int, out: Floats, start: int, stop: int
) -> None:
    """`planes` are in units of the range bandwidth, with a margin of the radius and more.

    The margin and masked pixels hold a value that is far from all others.
    """
    channels, (_, height, width) = len(axes), out.shape
    radius = (planes.shape[1] - height) // 2
    mode, window = np.empty(channels + 2, f32), np.empty((2 * radius + 1, columns.size), f32)
    for y in range(start, stop):
        for x in range(width):
            for channel in range(channels):
                mode[channel] = planes[channel, y + radius, x + radius]
            mode[channels], mode[channels + 1] = y + radius, x + radius
            for _ in range(rounds):
                top = min(max(int(mode[channels] + 0.5) - radius, 0), height - 1)
                left = min(max(int(mode[channels + 1] + 0.5) - radius, 0), width - 1)
                if _shift(axes, planes, top, left, columns, mode, window) < 0.003:
                    break
            for channel in range(channels):
                out[channel, y, x] = mode[channel]


@inline
def _shift(
    axes: Axes, planes: Floats, top: int, left: int, columns: Floats, mode: Floats, window: Floats
) -> float:
    """Move `mode` (features, row, column) to the mean of its window. Returns the squared step."""
    channels, (_, height, width) = len(axes), planes.shape
    radius, corner = f32(len(window) // 2), top * width + left

    # Weigh each pixel 1 if it is within both bandwidths, and move to their mean place.
    counts = downs = rights = spread(0)
    for first in range(0, columns.size, WIDTH):
        x = load(columns, first) + (f32(left) - mode[channels + 1])
        y, room = spread(f32(top) - mode[channels]), radius * radius - x * x
        for row in range(len(window)):
            squares = spread(0)
            for channel in range(channels):
                at = corner + (channel * height + row) * width + first
                offset = load(planes, at) - mode[channel]
                squares += offset * offset
            weights = where((squares <= 1) & (y * y <= room), 1, 0)
            store(window, row * columns.size + first, weights)
            counts, downs, rights = counts + weights, downs + weights * y, rights + weights * x
            y += 1
    if total(counts) == 0:
        return 0.0
    share = f32(1) / total(counts)
    down, right = share * total(downs), share * total(rights)
    step = (down * down + right * right) / (radius * radius)
    mode[channels] += down
    mode[channels + 1] += right

    # Move to their mean features.
    for channel in range(channels):
        sums, centre = spread(0), mode[channel]
        for first in range(0, columns.size, WIDTH):
            for row in range(len(window)):
                offset = load(planes, corner + (channel * height + row) * width + first) - centre
                sums += load(window, row * columns.size + first) * offset
        moved = share * total(sums)
        mode[channel] += moved
        step += moved * moved
    return float(step)
