"""Shrinking features, and carrying labels from the small picture back to the full one."""

from itertools import product
from typing import NamedTuple

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Integers, Mask
from flowseg.base.tiles import Tile, tiles_of
from flowseg.kernels.convolution import sum_blocks
from flowseg.toolkit.filters import gradient
from flowseg.toolkit.tiling import can_be_tiled
from flowseg.toolkit.watershed import flooded
from flowseg.values import Features, Labels
from flowseg.values.features import F

_STEPS_PER_RESOLUTION = 16
_TILE = 400
"""The side of what is flooded at a time, which keeps the work in the processor's cache."""


def places(large: int, small: int) -> Integers:
    """The small picture's row (or column) in which each of the large one's lies."""
    return ((np.arange(large) + 0.5) * small / large).astype(np.int64)


def _starts(large: int, small: int) -> Integers:
    """The large picture's first row (or column) in each of the small one's, and then its end."""
    return np.searchsorted(places(large, small), np.arange(small + 1))


def shrunken_mask(mask: Mask | None, shape: tuple[int, int]) -> Mask | None:
    """True in each pixel of a smaller grid that holds a valid one."""
    if mask is None:
        return None
    rows, columns = map(_starts, mask.shape, shape)
    down = np.logical_or.reduceat(mask, rows[:-1], axis=0)
    return np.asarray(np.logical_or.reduceat(down, columns[:-1], axis=1))


def shrunken(features: F, shape: tuple[int, int]) -> F:
    """The mean of the valid pixels in each pixel of a smaller grid."""
    rows, columns = map(_starts, features.shape, shape)

    totals = np.zeros((len(features.channels) + (features.mask is not None), *shape), np.float32)
    if can_be_tiled(features):

        def add_row(row: int) -> None:
            band = features.part((slice(*rows[row : row + 2]), slice(0, features.shape[1])))
            sum_blocks(band.data, band.mask, rows - rows[row], columns, totals, row, row + 1)

        threads.each(add_row, range(shape[0]))
    else:
        arguments = features.data, features.mask, rows, columns, totals
        threads.over_chunks(sum_blocks, shape[0], *arguments, least=16)
    counts = np.outer(np.diff(rows), np.diff(columns)) if features.mask is None else totals[-1]
    data = np.divide(totals[: len(features.channels)], np.maximum(counts, 1), dtype=np.float32)
    mask = None if features.mask is None else counts > 0
    return features.replace(data=data, mask=mask).with_data(data)


class Interiors(NamedTuple):
    pixels: Mask
    """Those whose eight neighbours all have their id."""
    exist: Mask
    """For each id from 0."""


def interiors(labels: Labels) -> Interiors:
    ids, (height, width) = labels.ids, labels.shape
    framed, is_inner = np.pad(ids, 1, "edge"), np.ones(labels.shape, np.bool_)
    for top, left in product(range(3), repeat=2):
        is_inner &= framed[top : top + height, left : left + width] == ids
    return Interiors(is_inner, np.bincount(ids[is_inner], minlength=labels.highest + 1) > 0)


def enlarged(labels: Labels, features: Features, expendable: Mask | None = None) -> Labels:
    """The labels at the features' size. Along borders they flood again, up to the true edges.

    An id with no interior keeps its pixels, unless it is `expendable`.
    """
    if labels.shape == features.shape:
        return labels.masked(features.mask)
    ids, inner = labels.ids, interiors(labels)
    is_fixed = ~inner.exist if expendable is None else ~inner.exist & ~expendable
    # What floods again is negated, so that one array holds both markers and nearest labels.
    coarse = np.where(inner.pixels | is_fixed[ids], ids, -ids)
    rows, columns = map(places, features.shape, labels.shape)
    factor = max(large / small for large, small in zip(features.shape, labels.shape))
    found = np.empty(features.shape, np.int32)

    def flood(tile: Tile) -> None:
        (down, across), part = tile.padded, features.part(tile.padded)
        relief = gradient(part, min(max(factor / 6, 0.4), 2))
        relief *= _STEPS_PER_RESOLUTION / min(features.resolution)
        top, bottom = rows[down][[0, -1]]
        nearest = coarse[top : bottom + 1].take(columns[across], axis=1)
        nearest = nearest[rows[down] - top]
        nearest = nearest if part.mask is None else nearest * part.mask
        spread = flooded(relief, np.maximum(nearest, 0), nearest != 0)
        np.copyto(spread, -nearest, where=spread == 0)  # islands that no flood reached
        found[tile.own] = spread[tile.own_in_padded]

    margin = int(3 * max(factor, 2))  # past the band that is flooded
    side = max(_TILE, 12 * margin)
    threads.each(flood, tiles_of(features.shape, side, margin))
    return Labels(found, features.mask)
