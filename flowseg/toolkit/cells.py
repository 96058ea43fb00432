"""Counting pixels into the cells of a grid in feature space."""

import math
from collections.abc import Sequence

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Floats, Integers, read_only
from flowseg.errors import InputError
from flowseg.kernels.counting import count_cells, unite_cells
from flowseg.values import Features, Lab, Samples

_KEY_BITS = 62
_MOST_KEYED_CHANNELS = 6
_MAX_CELLS = 1 << 22


def cells_of(features: Features, cell: float = 1.0, weights: Floats | None = None) -> Samples:
    """The count and mean of the valid pixels in each occupied cell, `cell` resolutions wide.

    Each pixel counts once, or by its positive weight.
    """
    if weights is not None:
        weights = read_only(weights, np.float32).reshape(math.prod(features.shape))
    planar, mask = features.planar, None if features.mask is None else features.mask.ravel()
    channels, size = planar.shape
    scales = tuple(np.float32(1 / (cell * step)) for step in features.resolution)
    # Lab's channels span far fewer cells than their share of the key.
    spans = [1 << 20] * 3 if isinstance(features, Lab) else _spans(features, scales)
    strides = tuple(math.prod(spans[channel + 1 :]) for channel in range(channels))

    def count(start: int, stop: int) -> tuple[Integers, Doubles]:
        capacity = min(1 << (14 if size < 10**6 else 16), size + 1)
        while capacity <= _MAX_CELLS:
            keys, totals = np.empty(capacity, np.int64), np.empty((capacity, channels + 1))
            table = np.zeros(4 * capacity, np.uint32), keys, totals
            used = count_cells(planar, mask, weights, scales, strides, table, start, stop)
            if used >= 0:
                return keys[1 : used + 1], totals[1 : used + 1]
            capacity *= 4
        raise _too_fine()

    chunks = threads.over_chunks(count, size, least=max(40_000, size // 4))
    keys, rows = map(np.concatenate, zip(*chunks))
    points, counts = np.zeros((len(keys), channels)), np.zeros(len(keys))
    cells = unite_cells(keys, rows, np.argsort(keys), points, counts)
    return Samples(points[:cells], counts[:cells], features.channels, features.resolution)


def pooled(parts: Sequence[Samples], cell: float) -> Samples:
    """The cells of a picture, from those of its tiles."""
    if len(parts) == 1:
        return parts[0]
    points = np.concatenate([part.points for part in parts])
    counts = np.concatenate([part.counts for part in parts])
    return united(parts[0].replace(points=points, counts=counts), cell)


def coarsened(samples: Samples, cell: float) -> Samples:
    """The samples that share a cell, `cell` resolutions wide, as one."""
    if len(samples.channels) > _MOST_KEYED_CHANNELS:
        return united(samples, cell)
    row = Features(samples.planar[:, None], samples.channels, samples.resolution)
    cells = cells_of(row, cell, (samples.counts / samples.counts.max()).astype(np.float32))
    return cells.replace(counts=cells.counts * samples.counts.max())


def united(samples: Samples, cell: float) -> Samples:
    """The same by sorting, which is slower, but exact and for any number of channels."""
    if not len(samples):
        return samples
    cells = np.rint(samples.points / (cell * np.array(samples.resolution)))
    order = np.lexsort(cells.T[::-1])
    starts = np.flatnonzero(np.append(True, np.diff(cells[order], axis=0).any(axis=1)))
    counts = np.add.reduceat(samples.counts[order], starts)
    sums = np.add.reduceat((samples.points * samples.counts[:, None])[order], starts)
    return samples.replace(points=sums / counts[:, None], counts=counts)


def _spans(features: Features, scales: tuple[np.float32, ...]) -> list[int]:
    where = True if features.mask is None else features.mask
    reach = [
        float(max(plane.max(initial=0, where=where), -plane.min(initial=0, where=where))) * scale
        for plane, scale in zip(features.data, map(float, scales))
    ]
    if not max(reach) < 2**30 or np.log2(2 * np.array(reach) + 3).sum() > _KEY_BITS:
        raise _too_fine()
    return [2 * int(extent) + 3 for extent in reach]


def _too_fine() -> InputError:
    return InputError("the features span too many cells. Widen `cell`, or use sample_pixels.")
