import numpy as np

from flowseg.graph.node import node
from flowseg.toolkit.shared_settings import ClassCount, RandomSeed
from flowseg.values import Samples, Seeds


@node
def kmeans_plus_plus(samples: Samples, *, count: ClassCount = 6, seed: RandomSeed = 0) -> Seeds:
    """Random seeds, each drawn in proportion to its squared distance from those before it.

    This is Arthur and Vassilvitskii's k-means++, for comparison with density peaks.
    """
    random = np.random.default_rng(seed)
    chosen: list[int] = []
    planar = samples.points.T.copy()
    nearest, owners = np.full(len(samples), np.inf), np.zeros(len(samples), np.intp)
    odds = np.cumsum(samples.counts)
    while len(chosen) < count and len(odds) and odds[-1] > 0:
        chosen.append(int(np.searchsorted(odds, (1 - random.random()) * odds[-1])))
        distances = np.square(planar - planar[:, chosen[-1], None]).sum(axis=0)
        owners[distances < nearest] = len(chosen) - 1
        nearest = np.minimum(nearest, distances)
        odds = np.cumsum(samples.counts * nearest)
    weights = samples.totals_by(owners, len(chosen))
    return Seeds(samples.points[chosen], weights, samples.channels)
