import numpy as np

from flowseg.base.arrays import Doubles, Integers
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.toolkit.shared_settings import ClassCount, RandomSeed
from flowseg.values import Samples, Seeds


@node
def kmeans_plus_plus(samples: Samples, *, count: ClassCount = 6, seed: RandomSeed = 0) -> Seeds:
    """Random seeds, each drawn in proportion to its squared distance from those before it.

    This is Arthur and Vassilvitskii's k-means++, for comparison with density peaks.
    """
    draws = 1 - np.random.default_rng(seed).random(min(count, len(samples)))
    chosen, owners = np.empty(len(draws), np.int64), np.zeros(len(samples), np.int64)
    chosen = chosen[: _draw(samples.points.T.copy(), samples.counts, draws, chosen, owners)]
    return Seeds(samples.points[chosen], samples.totals_by(owners, len(chosen)), samples.channels)


@kernel
def _draw(
    planar: Doubles, counts: Doubles, draws: Doubles, chosen: Integers, owners: Integers
) -> int:
    """How many seeds there are. `owners` gets the nearest to each sample."""
    nearest, squares = np.empty(counts.size), np.empty(counts.size)
    odds = np.empty(counts.size)
    for seed in range(draws.size):
        total = 0.0
        for i in range(counts.size):
            total += counts[i] * (nearest[i] if seed else 1.0)
            odds[i], squares[i] = total, 0
        if not total > 0:
            return seed
        pick = 0
        for i in range(counts.size):
            pick += odds[i] < draws[seed] * total
        chosen[seed] = pick
        for channel in range(len(planar)):
            centre = planar[channel, pick]
            for i in range(counts.size):
                squares[i] += (planar[channel, i] - centre) ** 2
        for i in range(counts.size):
            if seed == 0 or squares[i] < nearest[i]:
                nearest[i], owners[i] = squares[i], seed
    return int(draws.size)
