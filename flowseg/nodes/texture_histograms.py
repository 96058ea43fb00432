from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels, threads
from flowseg.arrays import Ids
from flowseg.graph.node import node
from flowseg.toolkit import blur
from flowseg.toolkit.regions import histograms_of
from flowseg.toolkit.settings import Sigma
from flowseg.values import Features, Histograms, Labels

_BINS = 24


@node
def texture_histograms(
    regions: Labels,
    features: Features,
    *,
    sigmas: Annotated[
        tuple[Sigma, ...], Field(min_length=1, description="The scales, in pixels.")
    ] = (0.6, 1.6),
) -> Histograms:
    """Each region's shares of the first channel's gradient: 6 strengths × 4 directions a scale."""
    regions.require_same_size(features)
    regions = regions.masked(features.mask)

    def counts_at(sigma: float) -> Ids:
        (plane,), codes = (
            blur(features.data[:1], sigma, features.mask),
            np.empty(features.shape, np.int32),
        )
        unit = features.resolution[0] / (2 * sigma)
        threads.over_rows(
            kernels.filters.texture_codes, plane.shape, plane, features.mask, unit, codes
        )
        counts = histograms_of(regions, Labels(codes))
        return np.pad(counts[1:], ((1, 0), (0, _BINS - counts.shape[1])))

    return Histograms.of_counts(np.hstack(threads.each(counts_at, sigmas)))
