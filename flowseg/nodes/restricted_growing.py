from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.graph.node import node
from flowseg.values import Features, Labels


@node
def restricted_growing(
    features: Features,
    labels: Labels,
    *,
    threshold: Annotated[
        float, Field(ge=0, description="How far from a region's mean, in resolutions (about ΔE).")
    ] = 20.0,
) -> Labels:
    """Grow new regions inside the rejected area, and nowhere else (Ichimura, §4)."""
    labels.require_same_size(features)
    labels = labels.masked(features.mask)
    ids, scales = labels.ids.copy(), np.reciprocal(np.array(features.resolution, np.float32))
    arguments = features.data, scales, labels.rejected, float(threshold), ids, labels.highest
    kernels.refining.grow_regions(*arguments)
    return Labels(ids, labels.mask)
