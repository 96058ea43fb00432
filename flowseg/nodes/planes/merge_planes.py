from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, Ids, Integers, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.planes.noise import noise_of
from flowseg.nodes.planes.plane_fits import PlaneFits
from flowseg.toolkit import borders
from flowseg.values import Labels, Points

_LEAST_COSINE = 0.95


@node
def merge_planes(
    points: Points,
    labels: Labels,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0, le=1000, description="The RMS distance from the joint plane, in noise."),
        Useful(1, 8, log=True),
    ] = 2.5,
    gap: Annotated[
        int,
        Field(ge=0, le=10**6, description="The widest hole or occluder to cross, in pixels."),
        Useful(0, 100),
    ] = 20,
) -> Labels:
    """Merge regions of one plane that touch, or are parted only by holes and things in front.

    Largest first, each region takes in the neighbours that fit a plane together with it.
    """
    labels.require_same_size(points)
    labels = labels.masked(points.mask)
    fits, noise = PlaneFits.of(points, labels), noise_of(points)
    counts, means, scatters = fits
    variances = np.bincount(labels.ids.ravel(), np.square(noise).ravel()) / np.maximum(counts, 1)
    equations = fits.equations()
    hidden = _pairs_across_occluders(
        points, labels, np.float32(2 * tolerance) * noise, equations, gap
    )
    pairs = np.concatenate([borders(labels)[0], hidden])

    owners, is_free = np.arange(len(counts)), counts > 0
    for large in np.argsort(-counts, kind="stable"):
        if not is_free[large]:
            continue
        is_free[large] = False
        while True:
            near = np.unique(pairs[(owners[pairs] == large).any(axis=1)])
            near = near[is_free[near]]
            joint = fits.joined(large, near)
            planes = joint.equations()
            misfit = np.maximum(
                fits.mean_squares(near, planes) / variances[near],
                fits.mean_squares(np.full_like(near, large), planes) / variances[large],
            )
            misfit[np.abs((planes * equations[near])[:, :3].sum(axis=1)) < _LEAST_COSINE] = np.inf
            if not (misfit < tolerance * tolerance).any():
                break
            best = misfit.argmin()
            counts[large], means[large], scatters[large] = (part[best] for part in joint)
            owners[near[best]], is_free[near[best]] = large, False
    return labels.relabelled(owners)


def _pairs_across_occluders(
    points: Points, labels: Labels, tolerances: Floats, planes: Doubles, gap: int
) -> Integers:
    pairs = []
    scene: list[Any] = [points.data, labels.valid, tolerances, labels.ids]
    for axis in (-2, -1):  # along the rows, then along the columns
        data, valid, limits, ids = (array.swapaxes(-2, axis).copy() for array in scene)
        beyond = np.zeros_like(ids)
        _find_continuations(data, valid, limits, planes, ids, gap, beyond)
        pairs.append(np.column_stack([ids[beyond > 0], beyond[beyond > 0]]))
    return np.unique(np.concatenate(pairs), axis=0).astype(np.int64)


@kernel
def _find_continuations(
    points: Floats, valid: Mask, tolerances: Floats, planes: Doubles, ids: Ids, reach: int, out: Ids
) -> None:
    """At each region's right-hand edge, the region in which its plane comes back into view.

    The search passes holes and whatever stands in front of the plane, and ends at anything behind.
    """
    height, width = ids.shape
    for y in range(height):
        for edge in range(width - 1):
            label = ids[y, edge]
            if label == 0 or ids[y, edge + 1] == label:
                continue
            for x in range(edge + 1, min(edge + 2 + reach, width)):
                ahead = -planes[label, 3]
                for axis in range(3):
                    ahead += planes[label, axis] * points[axis, y, x]
                if not valid[y, x] or ahead > tolerances[y, x]:
                    continue
                if ahead < -tolerances[y, x]:
                    break
                if ids[y, x]:
                    out[y, edge] = ids[y, x]
                    break
