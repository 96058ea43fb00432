from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.arrays import axes_of
from flowseg.graph.node import node
from flowseg.toolkit import fit_classes
from flowseg.toolkit.settings import Rounds
from flowseg.values import Mixture, Samples, Seeds


@node
def kmeans(
    samples: Samples,
    seeds: Seeds,
    *,
    rounds: Rounds = 100,
    tolerance: Annotated[
        float, Field(ge=0, description="Stop when no centre moves this far, in resolutions.")
    ] = 0.25,
) -> Mixture:
    """Move seeds to the centroids of their classes by Lloyd's k-means (Kotera, Eq. 10).

    Classes keep the seeds' order. A seed that ends with no samples is dropped.
    """
    samples = samples.select(seeds.channels)
    centres, ids = seeds.starts_for(samples).copy(), np.zeros(len(samples), np.int32)
    count, size = centres.shape
    given = axes_of(size), samples.planar, samples.points, samples.counts
    sums, least_move = np.zeros((count + 1, size + 2)), float(tolerance * min(samples.resolution))
    converged = kernels.gaussians.lloyd(*given, centres, sums, ids, least_move, rounds)
    return fit_classes(samples, ids, rule="nearest").replace(converged=converged)
