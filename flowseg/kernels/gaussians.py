"""Deciding between Gaussian components, and estimating them.

Points are planar. A component is a mean, a lower-triangular whitening matrix W with
WᵀW = covariance⁻¹, and a bias; a point's cost under it is its squared distance plus the bias.
"""

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import inline, kernel

f32 = np.float32
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
BLOCK = 512


@inline
def _distances(
    points: Floats, first: int, mean: Floats, whitening: Floats, work: Floats, out: Floats
) -> None:
    """Squared Mahalanobis distances of the points from `first` on."""
    if mean.size == 3:
        xs, ys, zs = points[0, first:], points[1, first:], points[2, first:]
        mx, my, mz = mean[0], mean[1], mean[2]
        w00, w10, w11 = whitening[0, 0], whitening[1, 0], whitening[1, 1]
        w20, w21, w22 = whitening[2, 0], whitening[2, 1], whitening[2, 2]
        for i in range(out.size):
            x, y, z = xs[i] - mx, ys[i] - my, zs[i] - mz
            u, v, w = w00 * x, w10 * x + w11 * y, w20 * x + w21 * y + w22 * z
            out[i] = u * u + v * v + w * w
        return
    for i in range(out.size):
        out[i] = 0
    for row in range(mean.size):
        for i in range(out.size):
            work[i] = 0
        for column in range(row + 1):
            values, centre, weight = points[column, first:], mean[column], whitening[row, column]
            if weight:
                for i in range(out.size):
                    work[i] += weight * (values[i] - centre)
        for i in range(out.size):
            out[i] += work[i] * work[i]


@kernel
def decide(
    points: Floats,
    means: Floats,
    whitenings: Floats,
    biases: Floats,
    limits: Floats,
    ids: Ids,
    start: int,
    stop: int,
) -> None:
    """The cheapest component, from 1; or 0 where the cost reaches that component's limit."""
    work, distances, least = np.empty(BLOCK, f32), np.empty(BLOCK, f32), np.empty(BLOCK, f32)
    best = np.empty(BLOCK, np.int32)
    for first in range(start, stop, BLOCK):
        size = min(BLOCK, stop - first)
        for i in range(size):
            least[i], best[i] = np.inf, 1
        for component in range(means.shape[0]):
            mean, whitening = means[component], whitenings[component]
            _distances(points, first, mean, whitening, work, distances[:size])
            bias, label = biases[component], np.int32(component + 1)
            for i in range(size):
                cost, cheapest, winner = distances[i] + bias, least[i], best[i]
                best[i] = label if cost < cheapest else winner
                least[i] = min(cost, cheapest)
        out = ids[first:]
        if limits.size:
            for i in range(size):
                out[i] = best[i] if least[i] < limits[best[i] - 1] else 0
        else:
            for i in range(size):
                out[i] = best[i]


@kernel
def lloyd(
    points: Doubles, counts: Doubles, centres: Doubles, ids: Ids, tolerance: float, rounds: int
) -> bool:
    """Move `centres` in place by k-means, and say whether they came to rest.

    Points are planar here too. Sums change only by the points that change class.
    """
    (channels, length), classes = points.shape, centres.shape[0]
    sums = np.zeros((classes + 1, channels + 1))
    distances, least = np.empty(BLOCK, f32), np.empty(BLOCK, f32)
    best = np.empty(BLOCK, np.int32)
    rounded = np.empty((channels, length), f32)
    for channel in range(channels):
        for i in range(length):
            rounded[channel, i] = points[channel, i]
    for _ in range(rounds):
        changed = 0
        for first in range(0, length, BLOCK):
            size = min(BLOCK, length - first)
            for i in range(size):
                least[i], best[i] = np.inf, 1
            for index in range(classes):
                for i in range(size):
                    distances[i] = 0
                for channel in range(channels):
                    values, centre = rounded[channel, first:], f32(centres[index, channel])
                    for i in range(size):
                        distances[i] += (values[i] - centre) * (values[i] - centre)
                label = np.int32(index + 1)
                for i in range(size):
                    distance, nearest, winner = distances[i], least[i], best[i]
                    best[i] = label if distance < nearest else winner
                    least[i] = min(distance, nearest)
            current = ids[first:]
            for i in range(size):
                if current[i] != best[i]:
                    count = counts[first + i]
                    for channel in range(channels):
                        sums[current[i], channel] -= count * points[channel, first + i]
                        sums[best[i], channel] += count * points[channel, first + i]
                    sums[current[i], channels] -= count
                    sums[best[i], channels] += count
                    current[i] = best[i]
                    changed += 1
        furthest = 0.0
        for index in range(classes):
            if sums[index + 1, channels] > 1e-6:
                step = 0.0
                for channel in range(channels):
                    centroid = sums[index + 1, channel] / sums[index + 1, channels]
                    step += (centroid - centres[index, channel]) ** 2
                    centres[index, channel] = centroid
                furthest = max(furthest, step)
        if changed == 0 or furthest < tolerance * tolerance:
            return True
    return False


@inline
def _moments_in_3d(
    points: Doubles, counts: Doubles, ids: Ids, totals: Doubles, means: Doubles, scatters: Doubles
) -> None:
    """In one pass, about each id's first point so that little cancels."""
    sums = np.zeros((totals.size, 3))
    for i in range(ids.size):
        k, count = np.uint32(ids[i]), counts[i]
        if totals[k] == 0:
            means[k, 0], means[k, 1], means[k, 2] = points[i, 0], points[i, 1], points[i, 2]
        x, y, z = points[i, 0] - means[k, 0], points[i, 1] - means[k, 1], points[i, 2] - means[k, 2]
        totals[k] += count
        sums[k, 0] += count * x
        sums[k, 1] += count * y
        sums[k, 2] += count * z
        scatters[k, 0, 0] += count * x * x
        scatters[k, 1, 0] += count * y * x
        scatters[k, 1, 1] += count * y * y
        scatters[k, 2, 0] += count * z * x
        scatters[k, 2, 1] += count * z * y
        scatters[k, 2, 2] += count * z * z
    for label in range(totals.size):
        share = 1 / totals[label] if totals[label] else 0.0
        for row in range(3):
            means[label, row] += share * sums[label, row]
            for column in range(row + 1):
                centred = (
                    scatters[label, row, column] - share * sums[label, row] * sums[label, column]
                )
                scatters[label, row, column] = scatters[label, column, row] = share * centred


@kernel
def moments(
    points: Doubles, counts: Doubles, ids: Ids, totals: Doubles, means: Doubles, scatters: Doubles
) -> None:
    """Each id's weight, mean and covariance, into arrays of zeros. Points are rows here."""
    channels = points.shape[1]
    if channels == 3 and ids.size:
        _moments_in_3d(points, counts, ids, totals, means, scatters)
        return
    for i in range(ids.size):
        totals[ids[i]] += counts[i]
        for row in range(channels):
            means[ids[i], row] += counts[i] * points[i, row]
    for label in range(totals.size):
        for row in range(channels):
            means[label, row] /= max(totals[label], 1e-300)
    for i in range(ids.size):
        label = ids[i]
        share = counts[i] / totals[label]
        for row in range(channels):
            offset = share * (points[i, row] - means[label, row])
            for column in range(row + 1):
                scatters[label, row, column] += offset * (points[i, column] - means[label, column])
    for label in range(totals.size):
        for row in range(channels):
            for column in range(row):
                scatters[label, column, row] = scatters[label, row, column]
