from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, Ids, Integers
from flowseg.base.jit import inline, kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.planes.noise import PlaneTolerance, noise_of, roughness_of
from flowseg.nodes.planes.plane_fits import distance_from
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
        Useful(5, 45),
    ] = 20.0,
    min_pixels: Annotated[
        int, Field(ge=3, le=10**9, description="The smallest plane."), Useful(30, 5000, log=True)
    ] = 150,
) -> Labels:
    """Grow connected planes, from the flattest places first.

    A pixel must agree with its plane in distance as well as direction, which parts parallel planes.
    """
    roughness, valid = roughness_of(points, normals)
    noise = noise_of(points)
    seeds = np.flatnonzero(valid & (roughness <= 2 * noise))
    seeds = seeds[np.argsort((roughness / noise).ravel()[seeds], kind="stable")]
    ids = np.where(valid, 0, -1).astype(np.int32)
    cloud = points.data, normals.data, np.float32(tolerance) * noise
    _grow(cloud, seeds, float(np.cos(np.radians(max_angle))), min_pixels, ids)
    return Labels(np.maximum(ids, 0), points.mask)


@kernel
def _grow(
    cloud: tuple[Floats, Floats, Floats],
    seeds: Integers,
    least_cosine: float,
    min_pixels: int,
    ids: Ids,
) -> None:
    """From each free seed in turn, take the connected free pixels (0) that fit its plane."""
    points, directions, tolerances = cloud
    height, width = ids.shape
    members, plane = np.empty((ids.size, 2), np.int32), np.empty(4)
    tried, label = np.zeros((height, width), np.bool_), 1
    for seed in seeds:
        top, left = seed // width, seed % width
        if ids[top, left] or tried[top, left]:
            continue
        # Start from the seed's tangent plane.
        plane[3] = 0
        for axis in range(3):
            plane[axis] = directions[axis, top, left]
            plane[3] += plane[axis] * points[axis, top, left]
        members[0, 0], members[0, 1], ids[top, left] = top, left, label

        # Spread, and fit the plane again each time that it has grown by half.
        size, done, next_fit = 1, 0, 24
        while done < size:
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                y, x = members[done, 0] + down, members[done, 1] + right
                if not (0 <= y < height and 0 <= x < width) or ids[y, x]:
                    continue
                cosine = 0.0
                for axis in range(3):
                    cosine += plane[axis] * directions[axis, y, x]
                if (
                    cosine >= least_cosine
                    and distance_from(points, y, x, plane) <= tolerances[y, x]
                ):
                    members[size, 0], members[size, 1], ids[y, x] = y, x, label
                    size += 1
            done += 1
            if size >= next_fit:  # and look again at what the old plane turned away
                _refit(points, members[:size], plane)
                done, next_fit = 0, size * 3 // 2

        # Keep it if it is large enough. Either way, none of its pixels is a seed again.
        for y, x in members[:size]:
            tried[y, x] = True
            ids[y, x] = label if size >= min_pixels else 0
        label += size >= min_pixels


@inline
def _refit(points: Floats, members: Ids, plane: Doubles) -> None:
    """Total least squares, by inverse iteration from the plane's present normal."""
    mean, scatter = np.zeros(3), np.zeros((3, 3))
    for y, x in members:
        for i in range(3):
            mean[i] += points[i, y, x] / len(members)
    for y, x in members:
        for i in range(3):
            for j in range(3):
                scatter[i, j] += (points[i, y, x] - mean[i]) * (points[j, y, x] - mean[j])
    turned = np.empty(3)
    for _ in range(3):
        for i in range(3):
            turned[i] = 0
            for j in range(3):
                a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                cofactor = scatter[a, c] * scatter[b, d] - scatter[a, d] * scatter[b, c]
                turned[i] += cofactor * plane[j]
        length = np.sqrt(turned[0] ** 2 + turned[1] ** 2 + turned[2] ** 2)
        for i in range(3):
            plane[i] = turned[i] / length if length > 0 else plane[i]
    plane[3] = plane[0] * mean[0] + plane[1] * mean[1] + plane[2] * mean[2]
