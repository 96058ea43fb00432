from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.toolkit.watershed import flooded
from flowseg.values import Features, Labels


@node
def watershed_superpixels(
    edges: Features,
    *,
    count: Annotated[int, Field(ge=1, le=10**6, description="About how many.")] = 1200,
    compactness: Annotated[
        float,
        Field(ge=0, le=1000, description="The resolutions of edge that a pixel's distance costs."),
    ] = 0.5,
) -> Labels:
    """Small connected regions that do not cross edges: a compact watershed of the first channel."""
    relief = np.where(edges.valid, edges.data[0], 0) * np.float32(2 / edges.resolution[0])
    spacing = max(round(np.sqrt(edges.area / count)), 3)
    markers = np.where(edges.valid, 0, -1).astype(np.int32)
    planted = kernels.flooding.plant_markers(relief, spacing, markers)
    ids = flooded(relief, np.maximum(markers, 0), edges.valid, 2 * compactness)
    if edges.mask is not None:  # islands that got no marker
        islands = connected(Labels((edges.mask & (ids == 0)).astype(np.int32))).ids
        ids = np.where(islands, islands + planted, ids)
    return Labels(ids, edges.mask)
