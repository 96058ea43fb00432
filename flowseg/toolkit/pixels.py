"""The colours of pixels: converted, averaged by class, or sampled."""

import numpy as np

from flowseg.base import srgb, threads
from flowseg.base.arrays import Doubles, Integers, axes_of
from flowseg.base.tiles import Tile, tiles_of
from flowseg.kernels.cielab import coded_to_lab, linear_to_lab
from flowseg.kernels.label_passes import sum_by_id
from flowseg.toolkit.tiling import over_tiles
from flowseg.values import Features, Image, Lab, Labels, Samples


def lab_of(image: Image) -> Lab:
    data = np.empty((3, *image.shape), np.float32)
    pixels, matrix = image.pixels.reshape(-1), srgb.TO_XYZ.astype(np.float32)
    planar = data.reshape(3, -1)
    if image.linear:
        threads.over_chunks(linear_to_lab, data[0].size, pixels, matrix, planar)
    else:
        table = srgb.decoding_table(int(np.iinfo(pixels.dtype).max))
        threads.over_chunks(coded_to_lab, data[0].size, pixels, table, matrix, planar)
    return Lab(data, mask=image.mask)


def class_means(features: Features, labels: Labels) -> tuple[Integers, Doubles, Doubles]:
    """For each id from 0: its pixels, their mean, and their RMS distance from it."""
    features.require_same_size(labels)
    axes, highest = axes_of(len(features.channels)), labels.highest

    def add_up(tile: Tile) -> Doubles:
        planar, ids = features.part(tile.own).planar, labels.part(tile.own).ids.ravel()

        def in_chunk(start: int, stop: int) -> Doubles:
            sums = np.zeros((4 if highest < 4096 else 1, highest + 1, len(axes) + 1))
            sum_by_id(axes, planar, ids, sums, start, stop)
            return np.asarray(sums.sum(axis=0))

        chunks = threads.over_chunks(in_chunk, ids.size, least=max(40_000, 64 * highest))
        return np.asarray(np.sum(chunks, axis=0))

    whole = tiles_of(labels.shape, max(labels.shape))[0]
    parts = over_tiles(add_up, features) if highest < 4096 else [add_up(whole)]
    sums, counts = np.sum(parts, axis=0), labels.counts()
    sums[0] = 0  # masked pixels are among them
    means = sums / np.maximum(counts, 1)[:, None]
    variances = means[:, -1] - np.square(means[:, :-1]).sum(axis=1)
    return counts, means[:, :-1], np.sqrt(np.maximum(variances, 0))


def drawn_indices(features: Features, count: int, seed: int) -> Integers:
    """The flat indices of up to `count` valid pixels at random, in order."""
    size = features.area
    chosen = np.sort(np.random.default_rng(seed).choice(size, min(count, size), replace=False))
    return chosen if features.mask is None else np.flatnonzero(features.mask)[chosen]


def drawn_pixels(features: Features, count: int, seed: int) -> tuple[Samples, Integers]:
    """Up to `count` valid pixels at random, which stand for all of them, and their flat indices."""
    chosen = drawn_indices(features, count, seed)
    points = features.planar[:, chosen].T.astype(np.float64)
    counts = np.full(len(chosen), features.area / max(len(chosen), 1))
    return Samples(points, counts, features.channels, features.resolution), chosen
