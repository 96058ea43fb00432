"""How well a pixel suits a plane, in variances of the noise."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids, Mask, u64
from flowseg.base.jit import inline
from flowseg.kernels.point_moments import Plane, Vector, dot, error_at, minus, place_at, plane_in
from flowseg.nodes.planes.fits import ROUGHNESS
from flowseg.nodes.planes.sight import Sight, blur_on, loudness_at, variance_on

CLEAR_LEAD = 16.0
"""A pixel that is nearer to one plane by this much is on it, whatever lies around it."""

_PULL = 0.6
_SLOPE_WEIGHT = 1.7


@inline
def misfit(
    place: Vector, distance: float, planes: Doubles, label: int, sight: Sight, limit: float
) -> float:
    """The squared error, or infinity past the limit. A rough plane's limit is wider."""
    plane = plane_in(planes, label)
    squared = error_at(place, plane) ** 2 / variance_on(plane, distance, sight)
    return squared if squared <= limit * planes[u64(label), ROUGHNESS] else np.inf


@inline
def lead_in_slope(
    points: Floats,
    valid: Mask,
    y: int,
    x: int,
    distance: float,
    rival: Plane,
    own: Plane,
    sight: Sight,
) -> float:
    """How much better the rival suits the slope here, which waves disturb less than the depth."""
    above, below = max(y - 1, 0), min(y + 1, valid.shape[0] - 1)
    left, right = max(x - 1, 0), min(x + 1, valid.shape[1] - 1)
    down = across = (0.0, 0.0, 0.0)
    if valid[u64(above), u64(x)] & valid[u64(below), u64(x)]:
        down = minus(place_at(points, below, x), place_at(points, above, x))
    if valid[u64(y), u64(left)] & valid[u64(y), u64(right)]:
        across = minus(place_at(points, y, right), place_at(points, y, left))
    along = loudness_at(distance, sight) * (2 * sight.grain + sight.ripples / 4)
    return _twist(down, across, own, along, distance, sight) - _twist(
        down, across, rival, along, distance, sight
    )


@inline
def _twist(
    down: Vector, across: Vector, plane: Plane, along: float, distance: float, sight: Sight
) -> float:
    noise = along + 2 * blur_on(plane, distance, sight)
    squared = (dot(plane, down) ** 2 + dot(plane, across) ** 2) / noise
    return min(_SLOPE_WEIGHT * squared, CLEAR_LEAD)


@inline
def lead_in_neighbours(ids: Ids, y: int, x: int, rival: int, own: int) -> float:
    """The pull of the labels around."""
    votes = 0
    for row in (max(y - 1, 0), y, min(y + 1, ids.shape[0] - 1)):
        for column in (max(x - 1, 0), x, min(x + 1, ids.shape[1] - 1)):
            label = ids[u64(row), u64(column)]
            votes += int(label == rival) - int(label == own)
    votes += int(ids[u64(y), u64(x)] == own)
    return _PULL * votes


@inline
def doubt_of(sight: Sight) -> float:
    """How much slope and neighbours count. Without noise, a pixel's own place is all that does."""
    noise = sight.grain + sight.waves
    return (noise + 0.03 * sight.blur) / (noise + sight.blur)
