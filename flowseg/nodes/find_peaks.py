from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.arrays import Doubles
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
        peaks, heights = _local_maxima(plane)
        # The share of the pixels that would raise this peak if they all lay at its top.
        shares = heights * (np.sqrt(2 * np.pi) * plane.bandwidth) ** len(plane.channels)
        kept = heights >= floor * heights.max(initial=0)
        for index in np.flatnonzero(~kept & (shares >= rare_share)) if rare_distance else ():
            kept[index] = np.linalg.norm(peaks[kept] - peaks[index], axis=1).min() > rare_distance
        columns = [density.channels.index(name) for name in plane.channels]
        placed = np.zeros((kept.sum(), len(density.channels)))
        placed[:, columns] = peaks[kept]
        points.append(placed)
        weights.append(shares[kept] * density.pixels)
        known.append(
            np.broadcast_to([name in plane.channels for name in density.channels], placed.shape)
        )
    is_known = np.concatenate(known)
    return Seeds(
        np.concatenate(points),
        np.concatenate(weights),
        density.channels,
        None if is_known.all() else is_known,
    )


def _local_maxima(plane: Plane) -> tuple[Doubles, Doubles]:
    grid = plane.heights.reshape(len(plane.heights), -1)
    places = np.empty((grid.size, 3))
    places = places[: kernels.cells.find_summits(grid, places)]
    places = places[np.argsort(-places[:, 2], kind="stable")]
    return plane.origin + places[:, : plane.heights.ndim] * plane.step, places[:, 2]
