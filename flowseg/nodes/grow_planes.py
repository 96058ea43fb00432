from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels
from flowseg.graph.node import node
from flowseg.toolkit.settings import PlaneTolerance
from flowseg.toolkit.surfaces import noise_of, roughness_of
from flowseg.values import Labels, Normals, Points


@node
def grow_planes(
    points: Points,
    normals: Normals,
    *,
    tolerance: PlaneTolerance = 4.0,
    max_angle: Annotated[
        float,
        Field(gt=0, le=90, description="Between a pixel's normal and its plane's, in degrees."),
    ] = 20.0,
    min_pixels: Annotated[int, Field(ge=3, le=10**9, description="The smallest plane.")] = 150,
) -> Labels:
    """Grow connected planes, from the flattest places first.

    A pixel must agree with its plane in distance as well as direction, which parts parallel planes.
    """
    roughness, valid = roughness_of(points, normals)
    noise = noise_of(points)
    seeds = np.flatnonzero(valid & (roughness <= 2 * noise))
    seeds = seeds[np.argsort((roughness / noise).ravel()[seeds], kind="stable")]
    ids = np.where(valid, 0, -1).astype(np.int32)
    limits = np.float32(tolerance) * noise, seeds, float(np.cos(np.radians(max_angle))), min_pixels
    kernels.surfaces.grow_planes(points.data, normals.data, *limits, ids)
    return Labels(np.maximum(ids, 0), points.mask)
