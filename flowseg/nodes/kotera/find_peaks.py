import math
from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Density, Plane, Seeds


@node
def find_peaks(
    density: Density,
    *,
    floor: Annotated[
        float,
        Field(ge=0, le=1, description="The lowest peak, as a share of its plane's highest."),
        Useful(0.001, 0.5, log=True),
    ] = 0.05,
    rare_distance: Annotated[
        float | None,
        Field(gt=0, description="Also keep lower peaks this far from all others; null for none."),
        Useful(10, 80, log=True),
    ] = 30.0,
    rare_share: Annotated[
        float,
        Field(ge=0, le=1, description="The share of pixels that such a peak must be worth."),
        Useful(1e-5, 0.01, log=True),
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
            is_high = height >= floor * found[0][1]
            is_worth_it = height * unit_share >= rare_share
            if is_high or (is_worth_it and _is_apart(peak, kept, rare_distance)):
                kept.append(peak)
                place = dict(zip(plane.channels, peak))
                points.append([place.get(name, 0) for name in density.channels])
                known.append([name in place for name in density.channels])
                weights.append(height * unit_share * density.pixels)
    shape = len(weights), len(density.channels)
    is_known = None if all(map(all, known)) else np.reshape(known, shape)
    return Seeds(np.reshape(points, shape), np.array(weights), density.channels, is_known)


def _is_apart(peak: list[float], others: list[list[float]], distance: float | None) -> bool:
    return distance is not None and all(math.dist(peak, other) > distance for other in others)


def _local_maxima(plane: Plane) -> list[tuple[list[float], float]]:
    """The place and height of each, highest first."""
    grid = plane.heights.reshape(len(plane.heights), -1)
    summits = np.empty((grid.size, 3))
    count = _find_summits(grid, np.zeros(grid.shape, np.bool_), summits)
    places = plane.origin + summits[:count, : plane.heights.ndim] * plane.step
    return sorted(zip(places.tolist(), summits[:count, 2].tolist()), key=lambda peak: -peak[1])


@kernel
def _find_summits(grid: Doubles, seen: Mask, out: Doubles) -> int:
    """The row, column and height of each level patch with no higher neighbour, at its centre."""
    height, width = grid.shape
    patch, found = np.empty(grid.size, np.int64), 0
    for top in range(height):
        for left in range(width):
            level = grid[top, left]
            lower, higher = level * (1 - 1e-9), level * (1 + 1e-9)
            rises_above = top > 0 and grid[top - 1, left] > higher
            rises_below = top + 1 < height and grid[top + 1, left] > higher
            if rises_above or rises_below or level <= 0 or seen[top, left]:
                continue
            # Spread over the level patch, looking for higher ground around it.
            patch[0] = top * width + left
            seen[top, left] = is_summit = True
            size, done, rows, columns = 1, 0, 0, 0
            while done < size:
                y, x = divmod(patch[done], width)
                done, rows, columns = done + 1, rows + y, columns + x
                for row in range(max(y - 1, 0), min(y + 2, height)):
                    for column in range(max(x - 1, 0), min(x + 2, width)):
                        if grid[row, column] > higher:
                            is_summit = False
                        elif grid[row, column] >= lower and not seen[row, column]:
                            seen[row, column] = True
                            patch[size] = row * width + column
                            size += 1
            if is_summit:
                out[found, 0], out[found, 1], out[found, 2] = rows / size, columns / size, level
                found += 1
    return found
