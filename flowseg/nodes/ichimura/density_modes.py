"""Where components start when there are no seeds."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats
from flowseg.base.jit import kernel, summing
from flowseg.values import Samples


def density_modes(samples: Samples, count: int) -> Doubles:
    """Up to `count` points, the most prominent modes of the density first.

    Prominence is density times distance from any denser point (Rodriguez and Laio, 2014).
    """
    points = samples.points / samples.resolution
    points = points - np.average(points, axis=0, weights=samples.counts)
    spread = np.sqrt(np.average(np.square(points).sum(axis=1), weights=samples.counts))
    planar = (points.T / max(0.25 * spread, 2)).astype(np.float32, order="C")
    prominence = np.empty(len(samples))
    _measure_prominence(planar, samples.counts.astype(np.float32), prominence)
    return samples.points[np.argsort(-prominence, kind="stable")[:count]]


@kernel
def _measure_prominence(points: Floats, counts: Floats, out: Doubles) -> None:
    """Each point's density within radius 1, times its distance from any denser point."""
    size = counts.size
    squares, densities = np.empty(size, np.float32), np.empty(size)
    for index in range(size):
        densities[index] = _crowding(points, counts, index, squares) * (1 - 1e-12 * index)
    for index in range(size):
        _crowding(points, counts, index, squares)
        nearest = np.float32(1e30)
        for i in range(size):
            nearest = min(
                nearest, squares[i] if densities[i] > densities[index] else np.float32(1e30)
            )
        out[index] = densities[index] * np.sqrt(nearest)


@summing
def _crowding(points: Floats, counts: Floats, index: int, out: Floats) -> float:
    """Epanechnikov's density at one point, leaving the squared distances from it in `out`."""
    for i in range(out.size):
        out[i] = 0
    for channel in range(points.shape[0]):
        values = points[channel]
        centre = values[index]
        for i in range(out.size):
            out[i] += (values[i] - centre) * (values[i] - centre)
    total = np.float32(0)
    for i in range(out.size):
        total += counts[i] * max(np.float32(1) - out[i], np.float32(0))
    return total  # type: ignore[return-value]
