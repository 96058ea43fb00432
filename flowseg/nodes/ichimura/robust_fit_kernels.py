"""Ichimura's robust clustering, steps 1 to 8, on weighted planar points.

Coordinates are in units of the covariance floor, so the floor is the identity matrix. A covariance
is held as `variances` along the `axes` that are its rows.
"""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Integers
from flowseg.base.jit import inline, kernel, summing
from flowseg.kernels.gaussians import later_if


class Components(NamedTuple):
    """A row for each. One that has been dropped has weight 0."""

    weights: Doubles
    means: Doubles
    variances: Doubles
    axes: Doubles
    ranks: Doubles


class Trimming(NamedTuple):
    alpha: float
    chi_alpha: Doubles
    """χ² points at `alpha`, by degrees of freedom."""
    chi_inlier: Doubles
    """Those of step 6. If it is empty, nothing is rejected."""
    on_sphere: bool


class Stopping(NamedTuple):
    least_weight: float
    """A component that falls under it is dropped."""
    tolerance: float
    rounds: int


@summing
def _diagonalise(matrix: Doubles, variances: Doubles, axes: Doubles) -> None:
    """Jacobi's rotations, which destroy `matrix`."""
    size = variances.size
    for p in range(size):
        for q in range(size):
            axes[p, q] = p == q
    for _ in range(12):
        for p in range(size):
            for q in range(p):
                if abs(matrix[p, q]) <= 1e-14 * (abs(matrix[p, p]) + abs(matrix[q, q])):
                    continue
                angle = 0.5 * np.arctan2(2 * matrix[p, q], matrix[p, p] - matrix[q, q])
                cos, sin = np.cos(angle), np.sin(angle)
                for k in range(size):
                    a, b = matrix[k, p], matrix[k, q]
                    matrix[k, p], matrix[k, q] = cos * a + sin * b, cos * b - sin * a
                for k in range(size):
                    a, b = matrix[p, k], matrix[q, k]
                    matrix[p, k], matrix[q, k] = cos * a + sin * b, cos * b - sin * a
                    a, b = axes[p, k], axes[q, k]
                    axes[p, k], axes[q, k] = cos * a + sin * b, cos * b - sin * a
    for p in range(size):
        variances[p] = max(matrix[p, p], 0.0)


@summing
def _estimate(
    points: Doubles, weights: Doubles, mean: Doubles, variances: Doubles, axes: Doubles
) -> float:
    """The weighted mean and covariance of the first `weights.size` points. Returns their weight."""
    matrix = np.empty((mean.size, mean.size))
    total = 0.0
    for i in range(weights.size):
        total += weights[i]
    if total == 0:
        return total
    for row in range(mean.size):
        values, centre = points[row], 0.0
        for i in range(weights.size):
            centre += weights[i] * values[i]
        mean[row] = centre = centre / total
        for column in range(row + 1):
            others, other_centre, product = points[column], mean[column], 0.0
            for i in range(weights.size):
                product += weights[i] * (values[i] - centre) * (others[i] - other_centre)
            matrix[row, column] = matrix[column, row] = product / total
    _diagonalise(matrix, variances, axes)
    return total


@summing
def _distances(
    points: Doubles, mean: Doubles, variances: Doubles, axes: Doubles, work: Doubles, out: Doubles
) -> None:
    """Squared Mahalanobis distances of the first `out.size` points."""
    for i in range(out.size):
        out[i] = 0
    for axis in range(mean.size):
        precision = 1 / variances[axis]
        if mean.size == 3:
            xs, ys, zs = points[0], points[1], points[2]
            a, b, c = axes[axis, 0], axes[axis, 1], axes[axis, 2]
            offset = a * mean[0] + b * mean[1] + c * mean[2]
            for i in range(out.size):
                along = a * xs[i] + b * ys[i] + c * zs[i] - offset
                out[i] += precision * along * along
            continue
        for i in range(out.size):
            work[i] = 0
        for channel in range(mean.size):
            values, centre, weight = points[channel], mean[channel], axes[axis, channel]
            for i in range(out.size):
                work[i] += weight * (values[i] - centre)
        for i in range(out.size):
            out[i] += precision * work[i] * work[i]


@summing
def _weighted_quantile(values: Doubles, weights: Doubles, wanted: float) -> tuple[float, float]:
    """The value at which the cumulative weight reaches `wanted`, and the share of it needed.

    Quickselect, which destroys its arguments.
    """
    size = values.size
    while True:
        pivot, below, level = values[size // 2], 0.0, 0.0
        for i in range(size):
            below += weights[i] * (values[i] < pivot)
            level += weights[i] * (values[i] == pivot)
        is_lower, kept = wanted <= below, 0
        if not is_lower and wanted <= below + level:
            return pivot, (wanted - below) / level
        for i in range(size):
            value = values[i]
            values[kept], weights[kept] = value, weights[i]
            kept += value < pivot if is_lower else value > pivot
        if kept == 0:  # rounding left the target just past the end
            return pivot, 1.0
        size, wanted = kept, wanted if is_lower else wanted - below - level


@inline
def _radial_axis(variances: Doubles, on_sphere: bool) -> int:
    """On a sphere the least variance is curvature, and no degree of freedom. Otherwise -1."""
    least = 0 if on_sphere else -1
    for axis in range(variances.size):
        if on_sphere and variances[axis] < variances[least]:
            least = axis
    return least


@summing
def _add_floor(variances: Doubles, on_sphere: bool) -> float:
    """Returns the effective rank: the share of each variance that is not floor, summed."""
    radial, rank, widest = _radial_axis(variances, on_sphere), 0.0, 0.0
    for axis in range(variances.size):
        rank += 0 if axis == radial else variances[axis] / (variances[axis] + 1)
        variances[axis] += 1
        widest = max(widest, variances[axis])
    if radial >= 0:
        variances[radial] = widest
    return max(rank, 1.0)


@summing
def _trim(
    points: Doubles, counts: Doubles, distances: Doubles, trimming: Trimming, scratch: Doubles
) -> None:
    """Steps 3 to 6 for one component: set the counts of its outliers to 0."""
    alpha, chi_alpha, chi_inlier, on_sphere = trimming
    size, channels = counts.size, points.shape[0]
    mean, variances = np.empty(channels), np.empty(channels)
    axes, measured = np.empty((channels, channels)), np.empty(channels)
    subset, work = scratch[0, :size], scratch[1, :size]

    # Step 3: the share alpha that is nearest.
    total = 0.0
    for i in range(size):
        work[i], subset[i] = distances[i], counts[i]
        total += counts[i]
    last, share = _weighted_quantile(work, subset, min(np.ceil(alpha * total), total))
    for i in range(size):
        subset[i] = counts[i] * (1.0 if distances[i] < last else share * (distances[i] == last))

    # Step 4: its mean and covariance, scaled to stand for the whole component.
    _estimate(points, subset, mean, variances, axes)
    radial, rank = _radial_axis(variances, on_sphere), 0
    for axis in range(channels):
        counts_as_rank = variances[axis] > 0.1 and axis != radial
        measured[axis] = variances[axis] if counts_as_rank else 1e300
        rank += counts_as_rank
    if rank and alpha < 1:
        _distances(points, mean, measured, axes, work, distances)
        furthest = 0.0
        for i in range(size):
            furthest = max(furthest, distances[i] * (subset[i] > 0))
        for axis in range(channels):
            variances[axis] *= furthest / chi_alpha[rank]  # Eq. 9
    freedom = _add_floor(variances, on_sphere)

    # Steps 5 and 6: reject what is far from those.
    _distances(points, mean, variances, axes, work, distances)
    whole = int(freedom)
    limit = chi_inlier[whole] + (freedom - whole) * (chi_inlier[whole + 1] - chi_inlier[whole])
    for i in range(size):
        counts[i] *= distances[i] < limit


@inline
def _assign(points: Doubles, components: Components, winners: Integers, scratch: Doubles) -> None:
    """Steps 1 and 2: each point's likeliest component. Its cost there is left in `scratch[3]`."""
    weights, means, variances, axes, _ = components
    distances, least = scratch[2], scratch[3]
    for i in range(winners.size):
        least[i], winners[i] = np.inf, 0
    for j in range(weights.size):
        if weights[j] == 0:
            continue
        bias = -2 * np.log(weights[j])
        for axis in range(len(points)):
            bias += np.log(variances[j, axis])
        _distances(points, means[j], variances[j], axes[j], scratch[0], distances)
        for i in range(winners.size):
            cost, cheapest, winner = distances[i] + bias, least[i], winners[i]
            winners[i] = later_if(cost < cheapest, j, winner)
            least[i] = min(cost, cheapest)


@kernel
def iterate(
    points: Doubles, counts: Doubles, components: Components, trimming: Trimming, stopping: Stopping
) -> bool:
    """Update the components in place, and say whether they came to rest."""
    weights, means, variances, axes, ranks = components
    channels, size = points.shape
    scratch, members = np.empty((6, size)), np.empty((channels, size))
    costs, member_costs, member_counts = scratch[3], scratch[4], scratch[5]
    winners, order = np.zeros(size, np.int64), np.empty(size + 1, np.int64)
    previous = np.empty(channels)
    total = 0.0
    for i in range(size):
        total += counts[i]

    for _ in range(stopping.rounds):
        _assign(points, components, winners, scratch)
        change, lightest, alive = 0.0, -1, 0
        for j in range(weights.size):
            if weights[j] == 0:
                continue
            # Gather its members. Their costs are in the order of their distances.
            found = 0
            for i in range(size):
                order[found] = i
                found += winners[i] == j
            for i in range(found):
                member_costs[i], member_counts[i] = costs[order[i]], counts[order[i]]
            for channel in range(channels):
                previous[channel] = means[j, channel]
                for i in range(found):
                    members[channel, i] = points[channel, order[i]]
            inliers = member_counts[:found]
            if found and trimming.chi_inlier.size:
                _trim(members, inliers, member_costs[:found], trimming, scratch)

            # Step 7: estimate it again from the inliers, and see how far it has moved.
            weight = _estimate(members, inliers, means[j], variances[j], axes[j]) / total
            change = max(change, abs(weight - weights[j]))
            weights[j] = weight
            if weight == 0:
                continue
            ranks[j] = _add_floor(variances[j], trimming.on_sphere)
            for axis in range(channels):
                moved = 0.0
                for channel in range(channels):
                    moved += axes[j, axis, channel] * (means[j, channel] - previous[channel])
                change = max(change, weight * abs(moved) / np.sqrt(variances[j, axis]))
            alive += 1
            if lightest < 0 or weight < weights[lightest]:
                lightest = j

        if alive > 1 and weights[lightest] < stopping.least_weight:
            weights[lightest] = 0
        elif change <= stopping.tolerance:  # step 8
            return True
    return False
