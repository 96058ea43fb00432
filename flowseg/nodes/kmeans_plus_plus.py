import numpy as np

from flowseg.graph.node import node
from flowseg.toolkit.settings import ClassCount, RandomSeed
from flowseg.values import Samples, Seeds


@node
def kmeans_plus_plus(samples: Samples, *, count: ClassCount = 6, seed: RandomSeed = 0) -> Seeds:
    """Random seeds, each drawn in proportion to its squared distance from those before it.

    This is Arthur and Vassilvitskii's k-means++, for comparison with density peaks.
    """
    random = np.random.default_rng(seed)
    chosen: list[int] = []
    nearest, owners = np.full(len(samples), np.inf), np.zeros(len(samples), np.intp)
    odds = samples.counts
    while len(chosen) < count and odds.sum() > 0:
        chosen.append(int(random.choice(len(samples), p=odds / odds.sum())))
        distances = np.square(samples.points - samples.points[chosen[-1]]).sum(axis=1)
        owners[distances < nearest] = len(chosen) - 1
        nearest = np.minimum(nearest, distances)
        odds = samples.counts * nearest
    weights = samples.totals_by(owners, len(chosen))
    return Seeds(samples.points[chosen], weights, samples.channels)
