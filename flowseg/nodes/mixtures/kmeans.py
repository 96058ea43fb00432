from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Axes, Doubles, Floats, Ids, axes_of, f32
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import fit_classes
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values import Mixture, Samples, Seeds

BLOCK = 512


@node
def kmeans(
    samples: Samples,
    seeds: Seeds,
    *,
    rounds: Rounds = 100,
    tolerance: Annotated[
        float,
        Field(ge=0, description="Stop when no centre moves this far, in resolutions."),
        Useful(0, 2),
    ] = 0.25,
) -> Mixture:
    """Move seeds to the centroids of their classes by Lloyd's k-means (Kotera, Eq. 10).

    Classes keep the seeds' order. A seed that ends with no samples is dropped.
    """
    samples = samples.select(seeds.channels)
    centres, ids = seeds.starts_for(samples).copy(), np.zeros(len(samples), np.int32)
    count, size = centres.shape
    data = samples.planar, samples.points, samples.counts
    classes = centres, np.zeros((count + 1, size + 2)), ids
    least_move = float(tolerance * min(samples.resolution))
    converged = _lloyd(axes_of(size), data, classes, least_move, rounds)
    return fit_classes(samples, ids, rule="nearest").replace(converged=converged)


@kernel
def _lloyd(
    axes: Axes,
    data: tuple[Floats, Doubles, Doubles],
    classes: tuple[Doubles, Doubles, Ids],
    tolerance: float,
    rounds: int,
) -> bool:
    """Move `centres` in place by k-means, and say whether they came to rest.

    `planar` is `points` transposed. `sums` starts as zeros, with a row for each id from 0 of its
    channels, its count and its points. It changes only by the points that change class.
    """
    planar, points, counts = data
    centres, sums, ids = classes
    channels = len(axes)
    least, best = np.empty(BLOCK, f32), np.empty(BLOCK, np.int32)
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
                        offset = planar[channel, np.uint64(first + i)] - f32(centres[k, channel])
                        distance += offset * offset
                    nearest, winner = least[i], best[i]
                    best[i] = np.int32(k + 1) if distance < nearest else winner
                    least[i] = distance if distance < nearest else nearest

            # Move the points that changed class between the sums.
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

        # Move each centre to its class's mean.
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
