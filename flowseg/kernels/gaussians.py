"""Deciding between Gaussian components, and estimating them.

A component is a mean, a lower-triangular whitening matrix W with WᵀW = covariance⁻¹, and a bias; a
point's cost under it is its squared distance plus the bias.
"""

from typing import Any, NamedTuple

import numpy as np

from flowseg.base.arrays import Axes, Doubles, Floats, Ids, f32
from flowseg.base.jit import inline, kernel

BLOCK = 512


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
    """The cheapest component, from 1; or 0 where the cost reaches any limit that it has."""
    means, whitenings, biases = rule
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
                best[i] = later_if(cost < cheapest, k + 1, winner)
                least[i] = cost if cost < cheapest else cheapest
        for i in range(best.size if limits.size else 0):
            best[i] *= least[i] < limits[best[i] - 1]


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
