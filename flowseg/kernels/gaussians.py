"""Deciding between Gaussian components, and estimating them.

A component is a mean, a lower-triangular whitening matrix W with WᵀW = covariance⁻¹, and a bias; a
point's cost under it is its squared distance plus the bias.

`axes` is from `arrays.axes_of`. A tuple's length is known to the compiler, which can then
unroll the loops over channels and vectorise those over points.
"""

import numpy as np
from numpy.typing import NDArray

from flowseg.kernels.jit import kernel

f32 = np.float32
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ids = NDArray[np.int32]
Axes = tuple[int, ...]
BLOCK = 512


@kernel
def whiten(covariances: Doubles, weights: Doubles, whitenings: Doubles, biases: Doubles) -> None:
    """Gram and Schmidt's process, into arrays of zeros. A singular one has no finite bias."""
    for k in range(weights.size):
        biases[k] = -2 * np.log(weights[k])
        for row in range(covariances.shape[1]):
            whitenings[k, row, row], variance = 1, covariances[k, row, row]
            for earlier in range(row):
                along = 0.0
                for column in range(earlier + 1):
                    along += whitenings[k, earlier, column] * covariances[k, row, column]
                for column in range(earlier + 1):
                    whitenings[k, row, column] -= along * whitenings[k, earlier, column]
                variance -= along * along
            for column in range(row + 1):
                whitenings[k, row, column] /= np.sqrt(variance)
            biases[k] += np.log(variance)


@kernel
def decide(
    axes: Axes,
    planar: Floats,
    means: Floats,
    whitenings: Floats,
    biases: Floats,
    limits: Floats,
    ids: Ids,
    start: int,
    stop: int,
) -> None:
    """The cheapest component, from 1; or 0 where the cost reaches any limit that it has."""
    least = np.empty(BLOCK, f32)
    for first in range(start, stop, BLOCK):
        best = ids[first : min(first + BLOCK, stop)]
        for i in range(best.size):
            least[i], best[i] = np.inf, 1
        for k in range(biases.size):
            for i in range(best.size):
                cost = biases[k]
                for row in range(len(axes)):
                    along = f32(0)
                    for column in range(row + 1):
                        offset = planar[column, np.uint64(first + i)] - means[k, column]
                        along += whitenings[k, row, column] * offset
                    cost += along * along
                cheapest, winner = least[i], best[i]
                best[i] = np.int32(k + 1) if cost < cheapest else winner
                least[i] = cost if cost < cheapest else cheapest
        for i in range(best.size if limits.size else 0):
            best[i] *= least[i] < limits[best[i] - 1]


@kernel
def lloyd(
    axes: Axes,
    planar: Floats,
    points: Doubles,
    counts: Doubles,
    centres: Doubles,
    sums: Doubles,
    ids: Ids,
    tolerance: float,
    rounds: int,
) -> bool:
    """Move `centres` in place by k-means, and say whether they came to rest.

    `planar` is `points` transposed. `sums` starts as zeros, with a row for each id from 0 of its
    channels, its count and its points. It changes only by the points that change class.
    """
    channels = len(axes)
    least, best = np.empty(BLOCK, f32), np.empty(BLOCK, np.int32)
    for _ in range(rounds):
        changed = False
        for first in range(0, ids.size, BLOCK):
            size = min(first + BLOCK, ids.size) - first
            for i in range(size):
                least[i], best[i] = np.inf, 1
            for k in range(centres.shape[0]):
                for i in range(size):
                    distance = f32(0)
                    for channel in range(channels):
                        offset = planar[channel, np.uint64(first + i)] - f32(centres[k, channel])
                        distance += offset * offset
                    nearest, winner = least[i], best[i]
                    best[i] = np.int32(k + 1) if distance < nearest else winner
                    least[i] = distance if distance < nearest else nearest
            for i in range(size):
                at = np.uint64(first + i)
                if ids[at] != best[i]:
                    for channel in range(channels + 1):
                        moved = counts[at] * (points[at, channel] if channel < channels else 1.0)
                        sums[ids[at], channel] -= moved
                        sums[best[i], channel] += moved
                    sums[ids[at], channels + 1] -= 1
                    sums[best[i], channels + 1] += 1
                    ids[at], changed = best[i], True
        is_moving = False
        for k in range(centres.shape[0]):
            if sums[k + 1, channels + 1] and sums[k + 1, channels] > 0:
                step = 0.0
                for channel in range(channels):
                    offset = sums[k + 1, channel] / sums[k + 1, channels] - centres[k, channel]
                    step += offset * offset
                    centres[k, channel] += offset
                is_moving |= step >= tolerance * tolerance
        if not (changed and is_moving):
            return True
    return False


@kernel
def moments(
    axes: Axes,
    points: Doubles,
    counts: Doubles,
    ids: Ids,
    totals: Doubles,
    sums: Doubles,
    means: Doubles,
    scatters: Doubles,
) -> None:
    """Each id's weight, mean and covariance, into arrays of zeros. `sums` is room to work in.

    It takes one pass, about each id's first point so that little cancels.
    """
    for i in range(ids.size):
        k, count = np.uint32(ids[i]), counts[i]
        if totals[k] == 0:
            for row in range(len(axes)):
                means[k, row] = points[i, row]
        totals[k] += count
        for row in range(len(axes)):
            offset = count * (points[i, row] - means[k, row])
            sums[k, row] += offset
            for column in range(row + 1):
                scatters[k, row, column] += offset * (points[i, column] - means[k, column])
    for label in range(totals.size):
        share = 1 / totals[label] if totals[label] else 0.0
        for row in range(len(axes)):
            shift = share * sums[label, row]
            means[label, row] += shift
            for column in range(row + 1):
                centred = share * (scatters[label, row, column] - shift * sums[label, column])
                scatters[label, row, column] = scatters[label, column, row] = centred
