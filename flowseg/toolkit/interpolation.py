"""Reading features of one size at the pixels of another, bilinearly. Both span the same picture."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Floats, Ids, Integers, Mask, u64
from flowseg.base.jit import inline, kernel
from flowseg.values import Features, Labels


class _Taps(NamedTuple):
    """For each row (or column) that is wanted, the two that it lies between."""

    before: Integers
    after: Integers
    shares: Floats
    """Of the later one."""


def _taps(wanted: int, given: int) -> _Taps:
    places = np.clip((np.arange(wanted) + 0.5) * given / wanted - 0.5, 0, given - 1)
    before = places.astype(np.int64)
    return _Taps(before, np.minimum(before + 1, given - 1), (places - before).astype(np.float32))


def _weighted(features: Features) -> Floats:
    """Rows × columns × channels and then a weight. A masked pixel is 0 in all."""
    pixels = np.ones((*features.shape, len(features.data) + 1), np.float32)
    pixels[..., :-1] = np.moveaxis(features.data, 0, -1)
    pixels[~features.valid] = 0
    return pixels


def interpolate(features: Features, out: Floats) -> Mask | None:
    """Fill `out`, of channels × rows × columns, and give the mask of what has a valid neighbour."""
    shape = out.shape[1:]
    if shape == features.shape:
        out[:] = 0
        np.copyto(out, features.data, where=features.valid)
        return features.mask
    valid, taps = np.empty(shape, np.bool_), map(_taps, shape, features.shape)
    threads.over_rows(_interpolate, shape, _weighted(features), *taps, out, valid)
    return None if features.mask is None else valid


def stretcher(features: Features, shape: tuple[int, int]) -> Callable[[int, Floats], None]:
    """For features with no mask: a function that fills channels × some rows, from a top row."""
    rows, columns = map(_taps, shape, features.shape)
    return partial(_stretch, features.data, rows, columns)


def interpolated_means(features: Features, regions: Labels) -> Doubles:
    """For each id from 0, the mean over its pixels. No features are made at the regions' size."""
    sums = np.zeros((regions.highest + 1, len(features.data) + 1))
    rows, columns = map(_taps, regions.shape, features.shape)
    _sum_by_region(_weighted(features), rows, columns, regions.ids, sums)
    sums[0] = 0
    return np.asarray(sums[:, :-1] / np.maximum(sums[:, -1:], 1e-30))


@inline
def _blend_row(pixels: Floats, rows: _Taps, y: int, out: Floats) -> None:
    above, below, share = pixels[rows.before[y]], pixels[rows.after[y]], rows.shares[y]
    for x in range(len(out)):
        for channel in range(out.shape[1]):
            out[x, channel] = above[x, channel] + share * (below[x, channel] - above[x, channel])


@inline
def _blend(row: Floats, columns: _Taps, x: int, channel: int) -> float:
    left, right = row[columns.before[x], channel], row[columns.after[x], channel]
    return left + columns.shares[x] * (right - left)  # type: ignore[no-any-return]


@kernel
def _interpolate(
    pixels: Floats, rows: _Taps, columns: _Taps, out: Floats, valid: Mask, start: int, stop: int
) -> None:
    row, scales = np.empty(pixels.shape[1:], np.float32), np.empty(out.shape[2], np.float32)
    for y in range(start, stop):
        _blend_row(pixels, rows, y, row)
        for x in range(scales.size):
            weight = _blend(row, columns, x, len(out))
            valid[y, x], scales[x] = weight > 0, 1 / max(weight, 1e-30)
        for channel in range(len(out)):
            for x in range(scales.size):
                out[channel, y, x] = _blend(row, columns, x, channel) * scales[x]


@kernel
def _stretch(planes: Floats, rows: _Taps, columns: _Taps, top: int, out: Floats) -> None:
    """Each given row is widened once, and the rows between are blends of two such."""
    wide = np.empty((2, out.shape[2]), np.float32)
    for channel in range(len(planes)):
        widened = -1
        for y in range(out.shape[1]):
            before, after, share = rows.before[top + y], rows.after[top + y], rows.shares[top + y]
            for row in range(max(before, widened + 1), after + 1):
                given, result, widened = planes[channel, row], wide[row % 2], row
                for x in range(result.size):
                    left, right = given[u64(columns.before[x])], given[u64(columns.after[x])]
                    result[x] = left + columns.shares[x] * (right - left)
            above, below, result = wide[before % 2], wide[after % 2], out[channel, y]
            for x in range(result.size):
                result[x] = above[x] + share * (below[x] - above[x])


@kernel
def _sum_by_region(pixels: Floats, rows: _Taps, columns: _Taps, ids: Ids, sums: Doubles) -> None:
    row = np.empty(pixels.shape[1:], np.float32)
    for y in range(len(ids)):
        _blend_row(pixels, rows, y, row)
        for x in range(ids.shape[1]):
            for channel in range(pixels.shape[2]):
                sums[ids[y, x], channel] += _blend(row, columns, x, channel)
