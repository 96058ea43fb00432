import math
from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.graph.node import node
from flowseg.values import Density, Plane, Seeds


@node
def find_peaks(
    density: Density,
    *,
    floor: Annotated[
        float, Field(ge=0, le=1, description="The lowest peak, as a share of its plane's highest.")
    ] = 0.05,
    rare_distance: Annotated[
        float | None,
        Field(gt=0, description="Also keep lower peaks this far from all others; null for none."),
    ] = 30.0,
    rare_share: Annotated[
        float, Field(ge=0, le=1, description="The share of pixels that such a peak must be worth.")
    ] = 0.0002,
) -> Seeds:
    """The local maxima of each plane under a 3×3 mask (Kotera, Eq. 9), highest first.

    A plateau counts as one peak. A small object of a colour unlike all others keeps its peak.
    """
    points, weights, known = [], [], []
    for plane in density.planes:
        found = _local_maxima(plane)
        # The share of the pixels that would raise a peak of height 1 if they all lay at its top.
        unit_share = (math.sqrt(2 * math.pi) * plane.bandwidth) ** len(plane.channels)
        kept: list[list[float]] = []
        for peak, height in found:
            if height >= floor * found[0][1] or (
                rare_distance
                and height * unit_share >= rare_share
                and all(math.dist(peak, other) > rare_distance for other in kept)
            ):
                kept.append(peak)
                place = dict(zip(plane.channels, peak))
                points.append([place.get(name, 0) for name in density.channels])
                known.append([name in place for name in density.channels])
                weights.append(height * unit_share * density.pixels)
    shape = len(weights), len(density.channels)
    is_known = None if all(map(all, known)) else np.reshape(known, shape)
    return Seeds(np.reshape(points, shape), np.array(weights), density.channels, is_known)


def _local_maxima(plane: Plane) -> list[tuple[list[float], float]]:
    """The place and height of each, highest first."""
    grid = plane.heights.reshape(len(plane.heights), -1)
    summits = np.empty((grid.size, 3))
    count = kernels.cells.find_summits(grid, np.zeros(grid.shape, np.bool_), summits)
    places = plane.origin + summits[:count, : plane.heights.ndim] * plane.step
    return sorted(zip(places.tolist(), summits[:count, 2].tolist()), key=lambda peak: -peak[1])
