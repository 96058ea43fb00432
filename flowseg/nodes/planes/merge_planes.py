import math
from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.point_moments import BLOCK
from flowseg.nodes.planes.agglomeration import Rule, agglomerate
from flowseg.nodes.planes.continuations import continuations
from flowseg.nodes.planes.fits import planes_of
from flowseg.nodes.planes.measure_sensor import measure_sensor
from flowseg.nodes.planes.sight import Sight
from flowseg.nodes.planes.survey import aligned, survey
from flowseg.values import Labels, Points, Sensor

_LEAST_COSINE = math.cos(math.radians(20))


@node
def merge_planes(
    points: Points,
    labels: Labels,
    sensor: Sensor | None = None,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0, le=1000, description="The RMS distance from the joint plane, in noise."),
        Useful(1, 8, log=True),
    ] = 2.5,
    gap: Annotated[
        int | None,
        Field(
            ge=0,
            le=10**6,
            description="The widest hole or occluder to cross, in pixels. By default 20, or in "
            "perspective up to 1.5 times the regions' mean width.",
        ),
        Useful(0, 300),
    ] = None,
) -> Labels:
    """Merge regions of one plane that touch, or are parted only by holes and things in front.

    A slight, even warp is allowed for, but no crease or step. Without `sensor`, it is measured.
    """
    points, labels = aligned(points, labels)
    sight = Sight.of(sensor or measure_sensor(points))
    sums, pixels, soles = survey(points, labels.ids, labels.highest + 1, sight)
    # An orthographic view may give heights, in which the ground between two roofs seems in front.
    usual_gaps = np.maximum(1.5 * np.sqrt(pixels) * sight.w, 20)
    reaches = usual_gaps if gap is None else np.full_like(pixels, gap)
    usual_width = math.sqrt(pixels.sum() / max(np.count_nonzero(pixels), 1))
    stride = min(1 + int(usual_width / 4), BLOCK)
    scene = points.data, points.readings, labels.ids, soles
    pairs = continuations(*scene, planes_of(sums, pixels, sight), sight, reaches, stride)
    rule = Rule(float(tolerance) ** 2, _LEAST_COSINE, allows_bends=True)
    return labels.relabelled(agglomerate(sums, pixels, pairs, sight, rule))
