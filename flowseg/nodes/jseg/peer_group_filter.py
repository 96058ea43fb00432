from typing import Generic, NamedTuple

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Axes, Floats, axes_of, f32
from flowseg.base.jit import inline, kernel
from flowseg.base.lanes import WIDTH, Lanes, greater, lesser, load, root, spread, store, where
from flowseg.graph.node import node
from flowseg.values import Features
from flowseg.values.features import F

_ABSENT = np.float32(1e15)
"""Stands for a pixel that is masked or outside."""
_SORTING = (
    *((0, 2), (1, 3), (4, 6), (5, 7), (0, 4), (1, 5), (2, 6), (3, 7), (0, 1), (2, 3)),
    *((4, 5), (6, 7), (2, 4), (3, 5), (1, 4), (3, 6), (1, 2), (3, 4), (5, 6)),
)
"""Putting each of these pairs in order sorts eight numbers."""
_AROUND = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2))


class Smoothed(NamedTuple, Generic[F]):
    features: F
    roughness: Features


@node
def peer_group_filter(features: F) -> Smoothed[F]:
    """Average each pixel with the neighbours that are like it, as JSEG does first.

    `roughness` is each pixel's distance from the furthest of them.
    """
    channels, height, width = features.data.shape
    padded = np.full((channels, height + 2, width + -width % WIDTH + 2), _ABSENT)
    np.copyto(padded[:, 1:-1, 1 : width + 1], features.data, where=features.valid)
    out = np.empty((channels + 1, height, padded.shape[2] - 2), np.float32)
    threads.over_rows(_peer_groups, features.shape, axes_of(channels), padded, out)
    out = out[..., :width] if features.mask is None else out[..., :width] * features.mask
    roughness = Features(out[-1:], ("roughness",), (min(features.resolution),), features.mask)
    return Smoothed(features.with_data(out[:-1]), roughness)


@kernel
def _peer_groups(axes: Axes, padded: Floats, out: Floats, start: int, stop: int) -> None:
    """The mean of each pixel's peers in its 3×3 window, and then its distance from the furthest."""
    (_, rows, columns), (_, height, width) = padded.shape, out.shape
    distances, ordered = np.empty((8, WIDTH), f32), np.empty((8, WIDTH), f32)
    for y in range(start, stop):
        for x in range(0, width, WIDTH):
            corner = y * columns + x
            for place in range(8):
                squares, (down, right) = spread(0), _AROUND[place]
                for channel in range(len(axes)):
                    at = channel * rows * columns + corner
                    offset = load(padded, at + down * columns + right) - load(
                        padded, at + columns + 1
                    )
                    squares += offset * offset
                store(distances, place * WIDTH, root(squares))
                store(ordered, place * WIDTH, root(squares))
            reach = _reach_of_peers(ordered)
            store(out, (len(axes) * height + y) * width + x, reach)

            for channel in range(len(axes)):
                at = channel * rows * columns + corner
                own, offsets, peers = load(padded, at + columns + 1), spread(0), spread(1)
                for place in range(8):
                    is_peer, (down, right) = load(distances, place * WIDTH) <= reach, _AROUND[place]
                    offsets += where(is_peer, load(padded, at + down * columns + right) - own, 0)
                    peers += where(is_peer, 1, 0)
                store(out, (channel * height + y) * width + x, own + offsets / peers)


@inline
def _reach_of_peers(distances: Floats) -> Lanes:
    """The last of them before the split at which Fisher's criterion is largest."""
    for one, other in _SORTING:
        a, b = load(distances, one * WIDTH), load(distances, other * WIDTH)
        store(distances, one * WIDTH, lesser(a, b))
        store(distances, other * WIDTH, greater(a, b))
    count, total, squares = spread(1), spread(0), spread(0)
    for place in range(8):
        distance = load(distances, place * WIDTH)
        is_there = distance < _ABSENT / 2
        distance = where(is_there, distance, 0)
        count += where(is_there, 1, 0)
        total, squares = total + distance, squares + distance * distance

    best = near = last = reach = spread(0)
    for size in range(1, 9):
        mean, far = near / size, (total - near) / (count - size)
        within = squares - size * mean * mean - (count - size) * far * far
        criterion = (far - mean) * (far - mean) / (greater(within, 0) + 1e-6)
        is_better = (criterion > best) & (count > size)
        best, reach = where(is_better, criterion, best), where(is_better, last, reach)
        last = load(distances, (size - 1) * WIDTH)
        near += last
    return reach
