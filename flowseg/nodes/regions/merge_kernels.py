"""Greedy merging on a graph of regions."""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids
from flowseg.base.jit import inline, kernel, summing

GONE = 1e30


class BorderTable(NamedTuple):
    pairs: Ids
    lengths: Doubles
    cue_sums: Doubles
    """Borders × cues, each summed along its border."""
    cue_weights: Doubles


class RegionTable(NamedTuple):
    areas: Doubles
    perimeters: Doubles
    shares: Floats
    """Regions × the bins of all their histograms."""
    bin_weights: Floats
    means: Floats
    """Regions × any number of channels, scaled so that their squared distance is a log cost."""


class Terms(NamedTuple):
    """Of the cost, as `merge_hierarchy` names them."""

    difference: float
    size: float
    enclosure: float
    neck: float
    balance: float
    least_union: float
    """An area under which `balance` has little say, so that the pieces of a small thing meet."""
    speck: float


@summing
def dissimilarity(roots: Floats, a: int, b: int, bin_weights: Floats) -> float:
    """The weighted sum, over the histograms, of 1 less their Bhattacharyya coefficient."""
    one, other, total = roots[a], roots[b], np.float32(0)
    for index in range(one.size):
        total += bin_weights[index] * (one[index] - other[index]) * (one[index] - other[index])
    return total / 2  # type: ignore[return-value]


@summing
def _squared_distance(one: Floats, other: Floats) -> float:
    total = np.float32(0)
    for index in range(one.size):
        total += (one[index] - other[index]) * (one[index] - other[index])
    return total  # type: ignore[return-value]


@summing
def _log_strength(sums: Doubles, length: float, weights: Doubles) -> float:
    total = 0.0
    for cue in range(weights.size):
        total += weights[cue] * np.log(sums[cue] / length)
    return total


@summing
def _set_cost(tree: Ids, costs: Doubles, border: int, cost: float) -> None:
    """In a tournament tree, whose root at 1 holds the cheapest border."""
    costs[border], at = cost, (border + costs.size) // 2
    while at:
        left, right = tree[2 * at], tree[2 * at + 1]
        winner = left if costs[left] <= costs[right] else right
        if tree[at] == winner and winner != border:
            break
        tree[at], at = winner, at // 2


@inline
def _log_shape(
    areas: Doubles, perimeters: Doubles, a: int, b: int, length: float, terms: Terms
) -> float:
    harmonic = areas[a] * areas[b] / (areas[a] + areas[b])
    size = np.log(harmonic)
    enclosure = np.log(min(perimeters[a], perimeters[b]) / length)
    neck = size / 2 - np.log(length)
    shape: float = terms.size * size + terms.enclosure * enclosure + terms.neck * neck
    if terms.balance:
        shape -= terms.balance * np.log(areas[a] + areas[b] + terms.least_union)
    if terms.speck:
        shape += size - np.log(np.hypot(harmonic, terms.speck))
    return shape


@kernel
def merge_regions(
    borders: BorderTable, regions: RegionTable, terms: Terms, merges: Ids, log_costs: Doubles
) -> int:
    """Merge the cheapest pair until none touch, and return the number of merges.

    The tables are used up. Each region has a linked list of its borders' ends: 2 × border + side.
    """
    pairs, lengths, cue_sums, cue_weights = borders
    areas, perimeters, shares, bin_weights, means = regions
    count, size = len(pairs), 2
    while size < count:
        size *= 2
    costs, tree = np.full(size, GONE), np.empty(2 * size, np.int32)
    for at in range(2 * size - 1, 0, -1):
        tree[at] = at - size if at >= size else tree[2 * at]
    first, following = np.full(areas.size, -1, np.int32), np.empty(2 * count, np.int32)
    border_to, strengths = np.full(areas.size, -1, np.int32), np.empty(count)
    roots, changed = np.sqrt(shares), np.empty(count, np.int32)
    for border in range(count):
        changed[border] = border
        strengths[border] = _log_strength(cue_sums[border], lengths[border], cue_weights)
        for side in range(2):
            region = pairs[border, side]
            following[2 * border + side], first[region] = first[region], 2 * border + side

    done, pending = 0, count
    while True:
        # Price the borders that the last merge changed.
        for border in changed[:pending]:
            a, b = pairs[border, 0], pairs[border, 1]
            border_to[a] = border_to[b] = -1
            apart = dissimilarity(roots, a, b, bin_weights)
            cost = strengths[border] + terms.difference * np.log(
                1e-4 + apart * apart / (apart + 0.03)
            )
            cost += _log_shape(areas, perimeters, a, b, lengths[border], terms)
            if means.size:
                cost += _squared_distance(means[a], means[b])
            _set_cost(tree, costs, border, cost)

        # Merge across the cheapest.
        cheapest = tree[1]
        if costs[cheapest] >= GONE:
            return done
        kept, gone = pairs[cheapest, 0], pairs[cheapest, 1]
        merges[done, 0], merges[done, 1], log_costs[done] = kept, gone, costs[cheapest]
        done += 1
        _set_cost(tree, costs, cheapest, GONE)
        areas[kept] += areas[gone]
        perimeters[kept] += perimeters[gone] - 2 * lengths[cheapest]
        own, other, root = shares[kept], shares[gone], roots[kept]
        part = np.float32(areas[gone] / areas[kept])
        for index in range(own.size):
            own[index] = (np.float32(1) - part) * own[index] + part * other[index]
            root[index] = np.sqrt(own[index])
        for channel in range(means.shape[1]):
            means[kept, channel] += part * (means[gone, channel] - means[kept, channel])

        # Hand both regions' borders to the one that is kept.
        head, pending = -1, 0
        for region in (kept, gone):
            end = first[region]
            while end >= 0:
                border, side, after = end // 2, end % 2, following[end]
                twin = border_to[pairs[border, 1 - side]]
                if costs[border] < GONE and twin >= 0:  # both touched this neighbour
                    lengths[twin] += lengths[border]
                    for cue in range(cue_weights.size):
                        cue_sums[twin, cue] += cue_sums[border, cue]
                    strengths[twin] = _log_strength(cue_sums[twin], lengths[twin], cue_weights)
                    _set_cost(tree, costs, border, GONE)
                elif costs[border] < GONE:
                    border_to[pairs[border, 1 - side]] = changed[pending] = border
                    pairs[border, side], following[end], head = kept, head, end
                    pending += 1
                end = after
        first[kept] = head
