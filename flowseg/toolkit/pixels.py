"""Passes over the pixels."""

from collections.abc import Sequence

import numpy as np

from flowseg import kernels, srgb, threads
from flowseg.arrays import Doubles, Floats, Integers, Mask
from flowseg.errors import InputError
from flowseg.values import Features, Image, Lab, Labels, Samples

_CELL_INDEX_BITS = 62
_MAX_CELLS = 1 << 22


def lab_of(image: Image) -> Lab:
    data = np.empty((3, *image.shape), np.float32)
    pixels, matrix = image.pixels.reshape(-1), srgb.TO_XYZ.astype(np.float32)
    planar = data.reshape(3, -1)
    if image.linear:
        threads.over_chunks(kernels.colour.linear_to_lab, data[0].size, pixels, matrix, planar)
    else:
        table = srgb.decoding_table(int(np.iinfo(pixels.dtype).max))
        threads.over_chunks(
            kernels.colour.coded_to_lab, data[0].size, pixels, table, matrix, planar
        )
    return Lab(data, mask=image.mask)


def gaussian_taps(sigma: float) -> Doubles:
    """Half of a normalised Gaussian, from its centre out to four standard deviations."""
    taps = np.exp(-0.5 * np.square(np.arange(int(4 * sigma + 0.5) + 1) / sigma))
    return np.asarray(taps / (2 * taps.sum() - taps[0]))


def blur(planes: Floats, sigma: float, mask: Mask | None = None) -> Floats:
    """Gaussian blur of channels × rows × columns, to which masked pixels add nothing."""
    if mask is not None:
        weight = blur(mask[None].astype(np.float32), sigma)
        blurred = blur(np.where(mask, planes, np.float32(0)), sigma)
        return np.divide(blurred, weight, out=np.zeros_like(blurred), where=mask)
    planes = np.ascontiguousarray(planes, np.float32).view()
    planes.flags.writeable = False  # so that Numba compiles one variant
    taps, out = gaussian_taps(sigma).astype(np.float32), np.empty_like(planes)
    for plane, result in zip(planes, out):
        threads.over_rows(kernels.filters.convolve, plane.shape, plane, taps, result)
    return out


def cells_of(features: Features, cell: float = 1.0) -> Samples:
    """The count and mean of the valid pixels in each occupied cell, `cell` resolutions wide."""
    planar, mask = features.planar, features.kernel_mask.reshape(-1)
    scales = (1 / (cell * np.array(features.resolution))).astype(np.float32)
    # Lab's channels span far fewer cells than their share of the key.
    spans = [1 << 20] * 3 if isinstance(features, Lab) else _spans(features, scales)
    strides = np.cumprod([1, *spans[:0:-1]], dtype=np.int64)[::-1].copy()

    def count(start: int, stop: int) -> tuple[Integers, Doubles]:
        capacity = 1 << (14 if size < 10**6 else 16)
        while capacity <= _MAX_CELLS:
            keys, totals = np.empty(capacity, np.int64), np.empty((capacity, len(planar) + 1))
            arguments = planar, mask, scales, strides, keys, totals
            if (used := kernels.cells.count_cells(*arguments, start, stop)) >= 0:
                return keys[1 : used + 1], totals[1 : used + 1]
            capacity *= 4
        raise _too_fine()

    size = planar.shape[1]
    chunks = threads.over_chunks(count, size, least=max(40_000, size // 4))
    totals = summed_by_key(*map(np.concatenate, zip(*chunks)))
    counts = totals[:, -1]
    return Samples(totals[:, :-1] / counts[:, None], counts, features.channels, features.resolution)


def summed_by_key(keys: Integers, rows: Doubles) -> Doubles:
    """The sum of the rows of each key, in the keys' order."""
    out = np.zeros_like(rows)
    return out[: kernels.cells.sum_runs(keys, rows, np.argsort(keys), out)]


def _spans(features: Features, scales: Floats) -> Sequence[int]:
    where = True if features.mask is None else features.mask
    reach = [
        float(max(plane.max(initial=0, where=where), -plane.min(initial=0, where=where))) * scale
        for plane, scale in zip(features.data, scales.tolist())
    ]
    if not max(reach) < 2**30 or np.log2(2 * np.array(reach) + 3).sum() > _CELL_INDEX_BITS:
        raise _too_fine()
    return [2 * int(extent) + 3 for extent in reach]


def _too_fine() -> InputError:
    return InputError("the features span too many cells. Widen `cell`, or use sample_pixels.")


def class_means(features: Features, labels: Labels) -> tuple[Integers, Doubles, Doubles]:
    """For each id from 0: its pixels, their mean, and their RMS distance from it."""
    features.require_same_size(labels)
    ids = labels.ids.ravel()
    arguments = ids.size, features.planar, ids, labels.highest
    least = max(40_000, 64 * labels.highest)
    sums = np.sum(threads.over_chunks(kernels.labels.sum_by_id, *arguments, least=least), axis=0)
    counts = labels.counts()
    sums[0] = 0  # masked pixels are among them
    means = sums / np.maximum(counts, 1)[:, None]
    variances = means[:, -1] - np.square(means[:, :-1]).sum(axis=1)
    return counts, means[:, :-1], np.sqrt(np.maximum(variances, 0))


def drawn_pixels(features: Features, count: int, seed: int) -> tuple[Integers, float]:
    """The flat indices of up to `count` valid pixels at random, and how many each stands for."""
    valid = None if features.mask is None else np.flatnonzero(features.mask)
    size = features.planar.shape[1] if valid is None else len(valid)
    chosen = np.sort(np.random.default_rng(seed).choice(size, min(count, size), replace=False))
    return chosen if valid is None else valid[chosen], size / max(len(chosen), 1)
