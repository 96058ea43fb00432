from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, Ids
from flowseg.base.jit import inline, kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import class_means, connected
from flowseg.toolkit.regions import classes_of
from flowseg.values import Features, Labels

_MOST_PIECES = 4
"""More would be a texture, such as dithering."""


@node
def split_mixed(
    regions: Labels,
    features: Features,
    *,
    contrast: Annotated[
        float,
        Field(ge=0, le=1e6, description="How far apart the two must be, in resolutions."),
        Useful(5, 80, log=True),
    ] = 25.0,
    separation: Annotated[
        float,
        Field(ge=0, le=1000, description="And how far, in their own RMS spreads."),
        Useful(1, 8),
    ] = 5.0,
) -> Labels:
    """Part each superpixel that holds two clearly different colours. All come out connected.

    So a thing too small to have got a superpixel of its own gets one. A superpixel that would
    fall into many pieces stays whole.
    """
    regions.require_same_size(features)
    regions = regions.masked(features.mask)
    ids, planar = regions.ids.ravel(), features.planar
    means = class_means(features, regions)[1]

    # Two rounds of 2-means in each, from its mean and its oddest pixel.
    centres, halves = means.repeat(2, axis=0), np.empty(regions.shape, np.int32)
    _find_oddest(planar, ids, centres)
    for _ in range(2):
        _choose_halves(planar, ids, centres, halves.ravel())
        _, found, spreads = class_means(features, Labels(halves))
        centres[: len(found)] = found
    sizes = np.bincount(halves.ravel(), minlength=len(centres))
    squares = np.pad(np.square(spreads), (0, len(centres) - len(spreads))) * sizes
    within = np.sqrt((squares[::2] + squares[1::2]) / np.maximum(sizes[::2] + sizes[1::2], 1))
    apart = np.linalg.norm(centres[::2] - centres[1::2], axis=1)
    is_mixed = apart > np.maximum(contrast * min(features.resolution), separation * within)
    pieces = connected(Labels(halves, regions.mask))
    is_mixed &= np.bincount(classes_of(pieces, regions), minlength=len(means)) <= _MOST_PIECES
    return connected(Labels(np.where(is_mixed[regions.ids], halves, 2 * regions.ids), regions.mask))


@inline
def _squared_distance(planar: Floats, pixel: int, centres: Doubles, row: int) -> float:
    total = 0.0
    for channel in range(len(planar)):
        total += (planar[channel, pixel] - centres[row, channel]) ** 2
    return total


@kernel
def _find_oddest(planar: Floats, ids: Ids, centres: Doubles) -> None:
    """Make each region's second centre the pixel that is farthest from its first."""
    farthest = np.zeros(len(centres))
    for pixel in range(ids.size):
        row = 2 * ids[pixel]
        distance = _squared_distance(planar, pixel, centres, row)
        if row and distance > farthest[row]:
            farthest[row] = distance
            for channel in range(len(planar)):
                centres[row + 1, channel] = planar[channel, pixel]


@kernel
def _choose_halves(planar: Floats, ids: Ids, centres: Doubles, halves: Ids) -> None:
    for pixel in range(ids.size):
        row = 2 * ids[pixel]
        to_first = _squared_distance(planar, pixel, centres, row)
        is_second = row > 0 and _squared_distance(planar, pixel, centres, row + 1) < to_first
        halves[pixel] = row + is_second
