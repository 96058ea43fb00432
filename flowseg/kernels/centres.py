"""Moving centres by k-means, and finding where to cut a class in two."""

import numpy as np

from flowseg.base.arrays import Axes, Doubles, Floats, Ids, f32, u64
from flowseg.base.jit import kernel
from flowseg.kernels.gaussians import later_if

BLOCK = 512
SLICES, SLICES_PER_SPREAD = 64, 6


@kernel
def lloyd(
    axes: Axes,
    data: tuple[Floats, Doubles, Doubles],
    classes: tuple[Doubles, Doubles, Ids],
    tolerance: float,
    rounds: int,
) -> tuple[bool, float]:
    """Move `centres` by k-means, and say whether they came to rest, and what they explain.

    `planar` is `points` transposed. `sums` starts as zeros, with a row for each id from 0 of its
    channels, its count and its points. It changes only by the points that change class.
    """
    planar, points, counts = data
    centres, sums, ids = classes
    channels = len(axes)
    least, best = np.empty(BLOCK, f32), np.empty(BLOCK, np.int32)
    explained = 0.0
    for _ in range(rounds):
        changed = False
        for first in range(0, ids.size, BLOCK):
            # Find each point's nearest centre.
            size = min(first + BLOCK, ids.size) - first
            for i in range(size):
                least[i], best[i] = np.inf, 1
            for k in range(centres.shape[0]):
                for i in range(size):
                    distance = f32(0)
                    for channel in range(channels):
                        offset = planar[channel, u64(first + i)] - f32(centres[k, channel])
                        distance += offset * offset
                    nearest, winner = least[i], best[i]
                    best[i] = later_if(distance < nearest, k + 1, winner)
                    least[i] = distance if distance < nearest else nearest

            # Move the points that changed class between the sums.
            for i in range(size):
                at = u64(first + i)
                if ids[at] != best[i]:
                    for channel in range(channels + 1):
                        moved = counts[at] * (points[at, channel] if channel < channels else 1.0)
                        sums[ids[at], channel] -= moved
                        sums[best[i], channel] += moved
                    sums[ids[at], channels + 1] -= 1
                    sums[best[i], channels + 1] += 1
                    ids[at], changed = best[i], True

        # Move each centre to its class's mean.
        is_moving, explained = False, 0.0
        for k in range(centres.shape[0]):
            if sums[k + 1, channels + 1] and sums[k + 1, channels] > 0:
                step = 0.0
                for channel in range(channels):
                    offset = sums[k + 1, channel] / sums[k + 1, channels] - centres[k, channel]
                    step += offset * offset
                    centres[k, channel] += offset
                    explained += centres[k, channel] * sums[k + 1, channel]
                is_moving |= step >= tolerance * tolerance
        if not (changed and is_moving):
            return True, explained
    return False, explained


@kernel
def best_cuts(
    axes: Axes,
    data: tuple[Doubles, Doubles, Ids],
    classes: tuple[Doubles, Doubles],
    gains: Doubles,
    halves: Doubles,
) -> None:
    """By how much each class's best cut lowers the squared error, and the means of its halves.

    Each class has some `directions` across which to cut, in units of its spread along them.
    """
    points, counts, ids = data
    centres, directions = classes
    channels, (count, ways, _) = len(axes), directions.shape

    # Add up the samples' offsets from their centres, and then their counts, in thin slices.
    slices = np.zeros((count, ways, SLICES, channels + 1))
    totals = np.zeros(count)
    for i in range(ids.size):
        k = ids[i] - 1
        totals[k] += counts[i]
        for way in range(ways):
            along = 0.0
            for channel in range(channels):
                along += directions[k, way, channel] * (points[i, channel] - centres[k, channel])
            at = int(min(max(along * SLICES_PER_SPREAD + SLICES / 2, 0), SLICES - 1))
            for channel in range(channels):
                slices[k, way, at, channel] += counts[i] * (
                    points[i, channel] - centres[k, channel]
                )
            slices[k, way, at, channels] += counts[i]

    # A cut gains what the means of its two halves, by their counts, lie from the centre.
    below = np.empty(channels + 1)
    for k in range(count):
        for way in range(ways):
            for channel in range(channels + 1):
                below[channel] = 0
            for at in range(SLICES - 1):
                if slices[k, way, at, channels] == 0:
                    continue
                squares = 0.0
                for channel in range(channels):
                    below[channel] += slices[k, way, at, channel]
                    squares += below[channel] * below[channel]
                below[channels] += slices[k, way, at, channels]
                lower, upper = below[channels], totals[k] - below[channels]
                if min(lower, upper) <= 1e-12 * totals[k]:
                    continue
                gain = squares / lower + squares / upper
                if gain > gains[k]:
                    gains[k] = gain
                    for channel in range(channels):
                        halves[k, 0, channel] = centres[k, channel] + below[channel] / lower
                        halves[k, 1, channel] = centres[k, channel] - below[channel] / upper
