"""Passes over the pixels."""

import math

import numpy as np

from flowseg import kernels, srgb, threads
from flowseg.arrays import Doubles, Floats, Integers, Mask, read_only
from flowseg.values import Features, Image, Lab, Labels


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
    taps = [math.exp(-0.5 * (step / sigma) ** 2) for step in range(int(4 * sigma + 0.5) + 1)]
    return np.divide(taps, 2 * sum(taps) - 1, dtype=np.float64)


def blur(planes: Floats, sigma: float, mask: Mask | None = None) -> Floats:
    """Gaussian blur of channels × rows × columns, to which masked pixels add nothing."""
    if mask is not None:
        weight = blur(mask[None].astype(np.float32), sigma)
        blurred = blur(np.where(mask, planes, np.float32(0)), sigma)
        return np.divide(blurred, weight, out=np.zeros_like(blurred), where=mask)
    planes = read_only(planes, np.float32)
    taps, out = gaussian_taps(sigma).astype(np.float32), np.empty_like(planes)
    for plane, result in zip(planes, out):
        threads.over_rows(kernels.filters.convolve, plane.shape, plane, taps, result)
    return out


def class_means(features: Features, labels: Labels) -> tuple[Integers, Doubles, Doubles]:
    """For each id from 0: its pixels, their mean, and their RMS distance from it."""
    features.require_same_size(labels)
    ids, axes = labels.ids.ravel(), tuple(range(len(features.channels)))

    def add_up(start: int, stop: int) -> Doubles:
        sums = np.zeros((labels.highest + 1, len(axes) + 1))
        kernels.labels.sum_by_id(axes, features.planar, ids, sums, start, stop)
        return sums

    least = max(40_000, 64 * labels.highest)
    sums = np.sum(threads.over_chunks(add_up, ids.size, least=least), axis=0)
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
