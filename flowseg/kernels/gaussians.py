"""Deciding between Gaussian components, and estimating them.

A component is a mean, a lower-triangular whitening matrix W with WᵀW = covariance⁻¹, and a bias; a
point's cost under it is its squared distance plus the bias.
"""

from typing import Any, NamedTuple

import numpy as np

from flowseg.base.arrays import Axes, Doubles, Floats, Ids
from flowseg.base.jit import inline, kernel
from flowseg.base.lanes import WIDTH, lesser, load, spread, store, where


class Discriminant(NamedTuple):
    """A mixture as kernels take it. A point's cost is |whitening · (x − mean)|² + bias."""

    means: Floats
    whitenings: Floats
    biases: Floats


@inline
def later_if(wins: Any, later: int, winner: Any) -> Any:
    """The higher id if it wins. A plain choice would compile to masked stores, which are slow."""
    return max(np.int32(later * wins), np.int32(winner))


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
def cheapest_components(
    axes: Axes, planar: Floats, rule: Discriminant, limits: Floats, ids: Ids, start: int, stop: int
) -> None:
    """The cheapest component, from 1; or 0 where the cost reaches any limit that it has.

    With no whitenings, distance is Euclidean. There are at least WIDTH points.
    """
    means, whitenings, biases = rule
    for first in range(start, stop, WIDTH):
        at = min(first, stop - WIDTH)
        least, best, limit = spread(np.inf), spread(1), spread(0)
        for k in range(biases.size):
            cost = spread(biases[k])
            for row in range(len(axes)):
                along = load(planar, row * ids.size + at) - means[k, row]
                if whitenings.size:
                    along = along * whitenings[k, row, row]
                    for column in range(row):
                        offset = load(planar, column * ids.size + at) - means[k, column]
                        along += whitenings[k, row, column] * offset
                cost += along * along
            if limits.size:
                limit = where(cost < least, limits[k], limit)
            best, least = where(cost < least, k + 1, best), lesser(cost, least)
        store(ids, at, where(least < limit, best, 0) if limits.size else best)


@kernel
def sum_moments(
    axes: Axes, points: Doubles, counts: Doubles, ids: Ids, out: tuple[Doubles, ...]
) -> None:
    """Each id's weight, mean and covariance, into arrays of zeros. `sums` is room to work in.

    It takes one pass, about each id's first point so that little cancels.
    """
    totals, sums, means, scatters = out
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
