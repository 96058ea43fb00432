from typing import Generic, NamedTuple

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.values import Features
from flowseg.values.features import F


class Smoothed(NamedTuple, Generic[F]):
    features: F
    roughness: Features


@node
def peer_group_filter(features: F) -> Smoothed[F]:
    """Average each pixel with the neighbours that are like it, as JSEG does first.

    `roughness` is each pixel's distance from the furthest of them.
    """
    out, reach = np.zeros_like(features.data), np.zeros(features.shape, np.float32)
    arguments = features.data, features.mask, out, reach
    threads.over_rows(_peer_groups, features.shape, *arguments)
    roughness = Features(reach[None], ("roughness",), (min(features.resolution),), features.mask)
    return Smoothed(features.with_data(out), roughness)


@kernel
def _peer_groups(
    planes: Floats,
    mask: Mask | None,
    out: Floats,
    reach: Floats,
    start: int,
    stop: int,
) -> None:
    """The mean of each pixel's peers in its 3×3 window, and its distance from the furthest."""
    channels, height, width = planes.shape
    distances, places = np.empty(9), np.empty((9, 2), np.int64)
    for y in range(start, stop):
        for x in range(width):
            if mask is not None and not mask[y, x]:
                continue
            # Sort the window by distance from the pixel.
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

            # Split it where Fisher's criterion is largest.
            peers, best, near = count, np.float64(0), np.float64(0)
            for size in range(1, count):
                near += distances[size - 1]
                mean, far = near / size, (total - near) / (count - size)
                within = squares - size * mean * mean - (count - size) * far * far
                criterion = (far - mean) ** 2 / (within + 1e-6)
                if criterion > best:
                    peers, best = size, criterion

            # Average the near side.
            reach[y, x] = distances[peers - 1]
            for channel in range(channels):
                summed = 0.0
                for peer in range(peers):
                    summed += planes[channel, places[peer, 0], places[peer, 1]]
                out[channel, y, x] = summed / peers
