from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.shared_settings import ClassCount
from flowseg.values import Samples, Seeds


@node
def box_seeds(
    samples: Samples,
    *,
    count: ClassCount = 6,
    divisions: Annotated[
        int, Field(ge=1, le=256, description="Boxes along each channel."), Useful(2, 12)
    ] = 4,
) -> Seeds:
    """Seeds at the centroids of the most populated colour boxes: Kotera's earlier method."""
    if not len(samples):
        return Seeds(samples.points, samples.counts, samples.channels)
    low = samples.points.min(axis=0)
    width = np.maximum(np.ptp(samples.points, axis=0) / divisions, samples.resolution)
    places = np.minimum((samples.points - low) // width, divisions - 1)
    boxes = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    totals = samples.totals_by(boxes)
    sums = np.column_stack([np.bincount(boxes, samples.counts * x) for x in samples.points.T])
    fullest = np.argsort(-totals, kind="stable")[:count]
    return Seeds(sums[fullest] / totals[fullest, None], totals[fullest], samples.channels)
