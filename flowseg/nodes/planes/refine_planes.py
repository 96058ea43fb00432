from typing import Annotated

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Floats, Ids, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.planes.noise import PlaneTolerance, noise_of
from flowseg.nodes.planes.plane_fits import PlaneFits, distance_from
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values import Labels, Points

_NEIGHBOUR_PULL = 0.02
_STEPS_BETWEEN_FITS = 6


@node
def refine_planes(
    points: Points,
    labels: Labels,
    *,
    tolerance: PlaneTolerance = 5.0,
    rounds: Annotated[Rounds, Useful(1, 8)] = 3,
) -> Labels:
    """Move each pixel to the nearest of the planes around it, and fit the planes again.

    Planes spread into the creases, where normals are unreliable, and shed pixels that are off them.
    """
    labels.require_same_size(points)
    labels = labels.masked(points.mask)
    cloud = points.data, np.array(labels.valid), np.float32(tolerance) * noise_of(points)
    for _ in range(rounds):
        planes, ids = PlaneFits.of(points, labels).equations(), labels.ids.copy()
        for _ in range(_STEPS_BETWEEN_FITS):
            before, ids = ids, np.empty_like(ids)
            arguments = cloud, planes, before, ids
            if not any(threads.over_rows(_move_to_nearest_planes, ids.shape, *arguments)):
                break
        labels = Labels(ids, labels.mask)
    return labels


@kernel
def _move_to_nearest_planes(
    cloud: tuple[Floats, Mask, Floats], planes: Doubles, ids: Ids, out: Ids, start: int, stop: int
) -> int:
    """One step of moving each pixel to the nearest plane around it, or 0. Returns the changes."""
    points, valid, tolerances = cloud
    height, width = ids.shape
    changed = 0
    for y in range(start, stop):
        top, bottom = max(y - 1, 0), min(y + 2, height)
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 2, width)
            winner, least, seen = 0, np.inf, 0
            for row in range(top, bottom):
                for column in range(left, right):
                    label = ids[row, column]
                    if label == 0 or label == seen or not valid[y, x]:
                        continue
                    seen = label
                    cost = (distance_from(points, y, x, planes[label]) / tolerances[y, x]) ** 2
                    if cost > 1:
                        continue
                    for other_row in range(top, bottom):
                        for other_column in range(left, right):
                            cost -= _NEIGHBOUR_PULL * (ids[other_row, other_column] == label)
                    if cost < least:
                        winner, least = label, cost
            out[y, x] = winner
            changed += winner != ids[y, x]
    return changed
