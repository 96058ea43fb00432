"""Planes fitted along the rays."""

import numpy as np

from flowseg.base.arrays import Doubles
from flowseg.base.jit import inline, kernel
from flowseg.kernels.point_moments import (
    Moments,
    Plane,
    centre_of,
    dot,
    moments_in,
    scatter_of,
    store,
)
from flowseg.nodes.planes.sight import (
    EDGE_ON,
    Sight,
    loudness_at,
    ray_from,
    slant_of,
    squared_distance_to,
    variance_on,
)

ROUGHNESS = 4
"""The column after a plane's own: its mean squared error in the noise's variances, at least 1."""

_LEAST_AREA = 13.0
"""In squared waves. Anything smaller is a bump of the noise, or if rough, a piece of clutter."""


@inline
def fit(sums: Moments, sight: Sight) -> tuple[Plane, float]:
    """The plane with the least squared error along the rays, and that sum of squares.

    It is scaled so that `error_at` is such an error, and is positive in front of it.
    """
    centre = centre_of(sums)
    xx, xy, xz, yy, yz, zz = scatter_of(sums)
    ridge = 1e-10 * (xx + yy + zz) + 1e-15 * (sums[4] + sums[7] + sums[9])  # for points in a line
    xx, yy, zz = xx + ridge, yy + ridge, zz + ridge

    # The normal is the scatter's inverse times the ray.
    first = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    second = first[1], xx * zz - xz * xz, xy * xz - xx * yz
    third = first[2], second[2], xx * yy - xy * xy
    ray = ray_from(centre, sight)
    x, y, z = dot(first, ray), dot(second, ray), dot(third, ray)
    scale = 1 / dot((x, y, z), ray)
    normal = x * scale, y * scale, z * scale
    return (*normal, dot(normal, centre)), dot(first, (xx, xy, xz)) * scale


@kernel
def planes_of(sums: Doubles, pixels: Doubles, sight: Sight) -> Doubles:
    """Each region's plane and roughness, or NaN where it is edge-on or too small for its noise."""
    planes = np.full((len(sums), 5), np.nan)
    for region in range(len(sums)):
        if pixels[region] < 3:
            continue
        own = moments_in(sums, region)
        plane, squares = fit(own, sight)
        distance = squared_distance_to(centre_of(own), sight)
        slant, waves = slant_of(plane, distance), loudness_at(distance, sight) * sight.waves
        roughness = squares / (own[0] * variance_on(plane, distance, sight))
        least_area = _LEAST_AREA * waves * (0.5 + roughness**2)
        if slant < EDGE_ON and pixels[region] * sight.gap >= least_area:
            store(planes, region, (*plane, max(roughness, 1.0)))
    return planes
