import math

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Integers, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.kernels.point_moments import dot, minus, place_at
from flowseg.kernels.range_passes import gap_to_next, some_readings
from flowseg.nodes.planes.noise_ladder import LEAST_BLUR, climb
from flowseg.nodes.planes.sight import Sight, ray_from, squared_distance_to
from flowseg.nodes.planes.terraces import disparity_step
from flowseg.nodes.planes.viewpoint import viewpoint_of
from flowseg.values import Points, Sensor

_BEYOND_THE_WINDOW = 1.4
"""A window's own plane takes up some of the waves."""


@node
def measure_sensor(points: Points) -> Sensor:
    """Find where the points were seen from, and their noise, in windows of 8 to 64 pixels and more.

    To state a sensor's noise, swap in a node that gives `measure_sensor(points).replace(...)`.
    """
    viewpoint = viewpoint_of(points)
    sight = Sight(*viewpoint)
    some = some_readings(points.readings, 500)
    spacing = np.sort(_spacing_of_rays(points.data, points.readings, *some, sight))
    if not spacing.size:
        gap = points.resolution[0]
        return Sensor(viewpoint, 1.0, gap, gap * math.sqrt(LEAST_BLUR), 0, 0.0, 0.0, 0.0)
    squared_distance, squared_angle = spacing[:, spacing.shape[1] // 2].tolist()
    sight = sight._replace(distance=squared_distance, gap=squared_angle)
    widest = max(64.0, min(points.shape) / 6)
    power, blur, (grain, in_pairs, in_widest) = climb(points.block_moments, widest, sight)
    ripples, waves = in_pairs - grain, _BEYOND_THE_WINDOW * (in_widest - grain)

    # Rounding to steps leaves most windows on a facing wall perfectly flat.
    rounding = disparity_step(points, sight) ** 2 * squared_distance / squared_angle / 12
    if rounding > grain + waves:
        power, grain, ripples, waves = 2, rounding / 2, rounding / 2, rounding
    gap = math.sqrt(squared_angle * squared_distance)
    blur, grain, ripples, waves = (gap * math.sqrt(part) for part in (blur, grain, ripples, waves))
    return Sensor(viewpoint, math.sqrt(squared_distance), gap, blur, power, grain, ripples, waves)


@kernel
def _spacing_of_rays(
    points: Floats, valid: Mask, rows: Integers, columns: Integers, sight: Sight
) -> Doubles:
    """At some readings, the squared distance, and the squared angle to the next rays."""
    found, count = np.empty((2, len(rows))), 0
    for y, x in zip(rows, columns):
        place, product = place_at(points, y, x), 1.0
        ray, distance = ray_from(place, sight), squared_distance_to(place, sight)
        for down, right in ((1, 0), (0, 1)):
            steps = gap_to_next(valid, y, x, down, right)
            way = minus(place_at(points, y + steps * down, x + steps * right), place)
            product *= (dot(way, way) - dot(way, ray) ** 2 / distance) / (distance * steps**2)
        if product > 0:  # it is NaN without both neighbours
            found[0, count], found[1, count] = distance, np.sqrt(product)
            count += 1
    return found[:, :count]
