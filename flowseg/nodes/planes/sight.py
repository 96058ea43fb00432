"""The sensor's noise, as kernels use it.

Noise lies along the rays, so every error here is measured along one, as a share of the way to the
viewpoint. In an orthographic view that way has length 1. Lengths are kept squared, so `distance`
in a kernel is a squared one.
"""

from typing import Annotated, NamedTuple

from pydantic import Field

from flowseg.base.jit import inline
from flowseg.graph.settings import Useful
from flowseg.kernels.point_moments import Plane, Vector, dot
from flowseg.values import Sensor

PlaneTolerance = Annotated[
    float,
    Field(ge=0.1, le=1000, description="How far off a plane, in the sensor's measured noise."),
    Useful(1.5, 12, log=True),
]

EDGE_ON = 600.0
"""The slant at nearly 88°. What lies more nearly along the rays is a smeared jump in depth."""


class Sight(NamedTuple):
    """A Sensor, with its distance squared and its other lengths as squared shares of that."""

    x: float
    y: float
    z: float
    w: float
    distance: float = 1.0
    power: float = 1.0
    gap: float = 0.0
    blur: float = 0.0
    grain: float = 0.0
    ripples: float = 0.0
    waves: float = 0.0

    @classmethod
    def of(cls, sensor: Sensor) -> "Sight":
        lengths = sensor.gap, sensor.blur, sensor.grain, sensor.ripples, sensor.waves
        shares = ((length / sensor.distance) ** 2 for length in lengths)
        return cls(*map(float, (*sensor.viewpoint, sensor.distance**2, sensor.power, *shares)))


@inline
def ray_from(place: Vector, sight: Sight) -> Vector:
    """The way to the viewpoint."""
    x, y, z = place
    return sight.x - sight.w * x, sight.y - sight.w * y, sight.z - sight.w * z


@inline
def squared_distance_to(place: Vector, sight: Sight) -> float:
    ray = ray_from(place, sight)
    return dot(ray, ray)


@inline
def loudness_at(distance: float, sight: Sight) -> float:
    """The factor on grain, ripples and waves at a squared distance."""
    return loudness_of(distance * (1 / sight.distance), sight.power)


@inline
def loudness_of(relative_distance: float, power: float) -> float:
    if power == 2:
        return relative_distance
    return 1.0 if power == 1 else 1 / relative_distance


@inline
def slant_of(plane: Plane, distance: float) -> float:
    """1 / cos² of the angle at which a ray meets a plane, at a squared distance."""
    return dot(plane, plane) * distance


@inline
def blur_on(plane: Plane, distance: float, sight: Sight) -> float:
    """What noise across the rays adds along them."""
    return sight.blur * min(slant_of(plane, distance), EDGE_ON)


@inline
def variance_on(plane: Plane, distance: float, sight: Sight) -> float:
    """Of one pixel's error."""
    along = loudness_at(distance, sight) * (sight.grain + sight.waves)
    return along + blur_on(plane, distance, sight)
