import numpy as np

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.toolkit.planes import PlaneFits
from flowseg.toolkit.settings import PlaneTolerance, Rounds
from flowseg.toolkit.surfaces import noise_of
from flowseg.values import Labels, Points

_NEIGHBOUR_PULL = 0.02
_STEPS_BETWEEN_FITS = 6


@node
def refine_planes(
    points: Points, labels: Labels, *, tolerance: PlaneTolerance = 5.0, rounds: Rounds = 3
) -> Labels:
    """Move each pixel to the nearest of the planes around it, and fit the planes again.

    Planes spread into the creases, where normals are unreliable, and shed pixels that are off them.
    """
    labels.require_same_size(points)
    labels = labels.masked(points.mask)
    scene = points.data, np.array(labels.valid), np.float32(tolerance) * noise_of(points)
    for _ in range(rounds):
        planes, ids = PlaneFits.of(points, labels).equations(), labels.ids.copy()
        for _ in range(_STEPS_BETWEEN_FITS):
            before, ids = ids, np.empty_like(ids)
            arguments = *scene, planes, _NEIGHBOUR_PULL, before, ids
            if not any(threads.over_rows(kernels.surfaces.nearest_planes, ids.shape, *arguments)):
                break
        labels = Labels(ids, labels.mask)
    return labels
