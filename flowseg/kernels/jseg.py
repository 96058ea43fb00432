"""The pixel loops of Deng and Manjunath's JSEG."""

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import kernel

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]


@kernel
def peer_groups(
    planes: Floats,
    mask: NDArray[np.bool_] | None,
    out: Floats,
    reach: Floats,
    start: int,
    stop: int,
) -> None:
    """The mean of each pixel's peers in its 3×3 window, and its distance from the furthest.

    Neighbours are sorted by distance, and split where Fisher's criterion is largest.
    """
    channels, height, width = planes.shape
    distances, places = np.empty(9), np.empty((9, 2), np.int64)
    for y in range(start, stop):
        for x in range(width):
            if mask is not None and not mask[y, x]:
                continue
            count, total, squares = 0, 0.0, 0.0
            for row in range(max(y - 1, 0), min(y + 2, height)):
                for column in range(max(x - 1, 0), min(x + 2, width)):
                    if mask is not None and not mask[row, column]:
                        continue
                    square = 0.0
                    for channel in range(channels):
                        square += (planes[channel, row, column] - planes[channel, y, x]) ** 2
                    distance, at = np.sqrt(square), count
                    while at and distances[at - 1] > distance:
                        distances[at] = distances[at - 1]
                        places[at, 0], places[at, 1] = places[at - 1, 0], places[at - 1, 1]
                        at -= 1
                    distances[at], places[at, 0], places[at, 1] = distance, row, column
                    count, total, squares = count + 1, total + distance, squares + square
            peers, best, near = count, np.float64(0), np.float64(0)
            for size in range(1, count):
                near += distances[size - 1]
                mean, far = near / size, (total - near) / (count - size)
                within = squares - size * mean * mean - (count - size) * far * far
                criterion = (far - mean) ** 2 / (within + 1e-6)
                if criterion > best:
                    peers, best = size, criterion
            reach[y, x] = distances[peers - 1]
            for channel in range(channels):
                summed = 0.0
                for peer in range(peers):
                    summed += planes[channel, places[peer, 0], places[peer, 1]]
                out[channel, y, x] = summed / peers


@kernel
def j_values(
    classes: Ids, highest: int, zones: Ids, offsets: Ids, out: Floats, start: int, stop: int
) -> None:
    """J = (S_T − S_W) / S_W over the offsets that lie in each pixel's own zone. Zone 0 is left."""
    height, width = classes.shape
    sums, met = np.zeros((highest + 1, 3)), np.empty(len(offsets), np.int32)
    for y in range(start, stop):
        for x in range(width):
            zone, kinds, squares = zones[y, x], 0, 0.0
            if zone == 0:
                continue
            for index in range(len(offsets)):
                down, right = offsets[index, 0], offsets[index, 1]
                row, column = np.uint32(y + down), np.uint32(x + right)
                if row < height and column < width and zones[row, column] == zone:
                    label = np.uint32(classes[row, column])
                    if sums[label, 0] == 0:
                        met[kinds] = label
                        kinds += 1
                    sums[label, 0] += 1
                    sums[label, 1] += down
                    sums[label, 2] += right
                    squares += down * down + right * right
            count = downs = rights = explained = 0.0
            for kind in met[:kinds]:
                count, downs, rights = (
                    count + sums[kind, 0],
                    downs + sums[kind, 1],
                    rights + sums[kind, 2],
                )
                explained += (sums[kind, 1] ** 2 + sums[kind, 2] ** 2) / sums[kind, 0]
                sums[kind, 0] = sums[kind, 1] = sums[kind, 2] = 0
            between = explained - (downs * downs + rights * rights) / count
            out[y, x] = max(between, 0) / max(squares - explained, 1)
