from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Floats, Ids
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import connected
from flowseg.toolkit.watershed import flooded
from flowseg.values import Features, Labels


@node
def watershed_superpixels(
    edges: Features,
    *,
    count: Annotated[
        int, Field(ge=1, le=10**6, description="About how many."), Useful(200, 5000, log=True)
    ] = 1200,
    least_side: Annotated[
        int,
        Field(ge=3, le=10_000, description="The least spacing, in pixels."),
        Useful(3, 10),
    ] = 3,
    compactness: Annotated[
        float,
        Field(ge=0, le=1000, description="The resolutions of edge that a pixel's distance costs."),
        Useful(0, 3),
    ] = 0.5,
) -> Labels:
    """Small connected regions that do not cross edges: a compact watershed of the first channel."""
    relief = np.where(edges.valid, edges.data[0], 0) * np.float32(2 / edges.resolution[0])
    spacing = max(round(np.sqrt(edges.area / count)), least_side)
    markers = np.subtract(edges.valid, 1, dtype=np.int32)
    planted = _plant_markers(relief, spacing, markers)
    ids = flooded(relief, np.maximum(markers, 0), edges.valid, 2 * compactness)
    if edges.mask is not None:  # islands that got no marker
        islands = connected(Labels((edges.mask & (ids == 0)).astype(np.int32))).ids
        ids = np.where(islands, islands + planted, ids)
    return Labels(ids, edges.mask)


@kernel
def _plant_markers(relief: Floats, spacing: int, ids: Ids) -> int:
    """One id in each square of a grid, at its lowest free pixel away from its sides."""
    height, width = ids.shape
    count = 0
    for top in range(0, height, spacing):
        for left in range(0, width, spacing):
            lowest, at_y, at_x = np.inf, -1, -1
            for y in range(top, min(top + spacing, height)):
                for x in range(left, min(left + spacing, width)):
                    off_centre = max(
                        abs(2 * (y - top) + 1 - spacing), abs(2 * (x - left) + 1 - spacing)
                    )
                    level = relief[y, x] + 0.02 * off_centre
                    if 2 * off_centre > spacing:  # only if the middle is masked
                        level += 1e6
                    if level < lowest and ids[y, x] == 0:
                        lowest, at_y, at_x = level, y, x
            if at_y >= 0:
                count += 1
                ids[at_y, at_x] = count
    return count
