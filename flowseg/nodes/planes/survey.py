"""The moments of labelled regions. Only blocks that hold several labels are read by the pixel."""

from typing import NamedTuple

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Floats, Ids, Mask, read_only, u64
from flowseg.base.jit import inline, kernel
from flowseg.kernels.point_moments import (
    BLOCK,
    NOTHING,
    Moments,
    added,
    centre_of,
    moments_in,
    moments_of,
    place_at,
    store,
)
from flowseg.nodes.planes.sight import Sight, loudness_at, squared_distance_to
from flowseg.values import Labels, Points

MIXED = -1
_NO_LABEL = np.int32(2**31 - 1)
_BLOCKS_FOR_A_THREAD = 5000


class Survey(NamedTuple):
    sums: Doubles
    """For each id from 0, its moments, in which noisy blocks count for less. 0 has none."""
    pixels: Doubles
    soles: Ids
    """For each block, the id that all its readings have, or MIXED."""


def aligned(points: Points, labels: Labels) -> tuple[Points, Labels]:
    """Both under the same mask."""
    labels.require_same_size(points)
    if points.mask is labels.mask or np.array_equal(points.valid, labels.valid):
        return points, labels
    return points.masked(labels.mask), labels.masked(points.mask)


def survey(points: Points, ids: Ids, count: int, sight: Sight) -> Survey:
    """Of ids under `count`, which are 0 where there is no reading."""
    blocks, ids = points.block_moments, read_only(ids, None)
    soles = np.empty(blocks.shape[:2], np.int32)

    def of_bands(start: int, stop: int) -> Doubles:
        sums = np.zeros((count, 11))
        find_soles(ids, points.readings, soles, start, stop)
        _sum_labels(points.data, ids, blocks, soles, sight, sums, start, stop)
        return sums

    least = max(_BLOCKS_FOR_A_THREAD, count) // blocks.shape[1]
    sums = np.asarray(sum(threads.over_chunks(of_bands, len(soles), least=least)))
    return Survey(sums[:, :10].copy(), sums[:, 10].copy(), soles)


@kernel
def find_soles(ids: Ids, valid: Mask, out: Ids, start: int, stop: int) -> None:
    """`Survey.soles`, for some rows of blocks. It goes down the columns first, to vectorise."""
    height, width = ids.shape
    lowest, highest = np.full(width + BLOCK, _NO_LABEL), np.zeros(width + BLOCK, np.int32)
    for band in range(start, stop):
        for column in range(width):
            low, high = _NO_LABEL, np.int32(0)
            for step in range(BLOCK):
                y, x = u64(min(band * BLOCK + step, height - 1)), u64(column)
                label = ids[y, x]
                low, high = min(low, label if valid[y, x] else _NO_LABEL), max(high, label)
            lowest[u64(column)], highest[u64(column)] = low, high
        for block in range(out.shape[1]):
            low, high = _NO_LABEL, np.int32(0)
            for step in range(BLOCK):
                x = u64(block * BLOCK + step)
                low, high = min(low, lowest[x]), max(high, highest[x])
            out[band, block] = MIXED if low < high else high


@kernel
def _sum_labels(
    points: Floats,
    ids: Ids,
    blocks: Doubles,
    soles: Ids,
    sight: Sight,
    out: Doubles,
    start: int,
    stop: int,
) -> None:
    """Add to each id's row its weighted moments, and then its pixels."""
    table, (height, width) = blocks.reshape(-1, 10), ids.shape
    for band in range(start, stop):
        for block in range(soles.shape[1]):
            label, run = soles[band, block], moments_in(table, band * soles.shape[1] + block)
            if label == 0:
                continue
            weight = 1 / loudness_at(squared_distance_to(centre_of(run), sight), sight)
            if label == MIXED:
                label, run = 0, NOTHING
                for y in range(band * BLOCK, min((band + 1) * BLOCK, height)):
                    for x in range(block * BLOCK, min((block + 1) * BLOCK, width)):
                        if ids[u64(y), u64(x)] != label:
                            _credit(out, label, run, weight)
                            label, run = ids[u64(y), u64(x)], NOTHING
                        run = added(run, moments_of(place_at(points, y, x)), 1.0)
            _credit(out, label, run, weight)
    out[0] = 0


@inline
def _credit(out: Doubles, label: int, run: Moments, weight: float) -> None:
    store(out, label, added(moments_in(out, label), run, weight))
    out[u64(label), 10] += run[0]
