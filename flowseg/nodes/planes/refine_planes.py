from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, Ids, Mask, u64
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.label_passes import look_up
from flowseg.kernels.point_moments import (
    BLOCK,
    centre_of,
    error_at,
    moments_in,
    place_at,
    plane_in,
    scatter_along,
)
from flowseg.nodes.planes.fits import ROUGHNESS, planes_of
from flowseg.nodes.planes.measure_sensor import measure_sensor
from flowseg.nodes.planes.pixel_costs import misfit
from flowseg.nodes.planes.sight import PlaneTolerance, Sight, squared_distance_to, variance_on
from flowseg.nodes.planes.survey import aligned, survey
from flowseg.nodes.planes.sweeps import sweep
from flowseg.toolkit.shared_settings import Rounds
from flowseg.values import Labels, Points, Sensor

_SLIVER = 150


@node(rejects=True)
def refine_planes(
    points: Points,
    labels: Labels,
    sensor: Sensor | None = None,
    *,
    tolerance: PlaneTolerance = 5.0,
    rounds: Annotated[Rounds, Useful(1, 8)] = 1,
    contest: Annotated[
        bool, Field(description="If false, only pixels with no label change.")
    ] = True,
) -> Labels:
    """Fit each region's plane, and move its borders to the pixel, by distance and by slope.

    Planes shed what is off them. One that is edge-on, too small for its noise, or worn down to a
    sliver is dissolved. Without `sensor`, it is measured.
    """
    points, labels = aligned(points, labels)
    sight, ids = Sight.of(sensor or measure_sensor(points)), labels.ids.copy()
    for _ in range(rounds):
        sums, pixels, soles = survey(points, ids, labels.highest + 1, sight)
        planes = planes_of(sums, pixels, sight)
        left = pixels.copy()
        if contest:
            left[np.isnan(planes[:, 0])] = 0
            _dissolve(ids, left < pixels)
            _shed(
                points.data,
                points.block_moments,
                soles,
                planes,
                sight,
                float(tolerance) ** 2,
                ids,
                left,
            )
        gains = sweep(points, ids, planes, sight, tolerance, contest=contest)
        left += gains
        if _dissolve(ids, (left > 0) & (left < np.minimum(2 / 3 * pixels, _SLIVER))):
            sweep(points, ids, planes, sight, tolerance, contest=False)
        if not gains.any():
            break
    return Labels(ids, labels.mask)


def _dissolve(ids: Ids, is_lost: Mask) -> bool:
    """Give 0 to these ids' pixels. Returns whether there are any such ids."""
    if not is_lost.any():
        return False
    table = np.where(is_lost, 0, np.arange(len(is_lost), dtype=np.int32))
    look_up(ids.ravel(), table, ids.ravel(), 0, ids.size)
    return True


@kernel
def _shed(
    points: Floats,
    blocks: Doubles,
    soles: Ids,
    planes: Doubles,
    sight: Sight,
    limit: float,
    ids: Ids,
    pixels: Doubles,
) -> None:
    """Inside regions, where no sweep looks. A block's moments tell whether any pixel can be off."""
    table, (height, width) = blocks.reshape(-1, 10), ids.shape
    for band in range(soles.shape[0]):
        for block in range(soles.shape[1]):
            label = soles[band, block]
            if label <= 0 or not pixels[label]:
                continue
            sums, plane = moments_in(table, band * soles.shape[1] + block), plane_in(planes, label)
            centre = centre_of(sums)
            distance = squared_distance_to(centre, sight)
            variance = variance_on(plane, distance, sight)
            beyond_noise = max(scatter_along(sums, plane) - sums[0] * variance, 0.0)
            worst = error_at(centre, plane) ** 2 + beyond_noise
            if 2 * worst <= limit * variance * planes[label, ROUGHNESS]:
                continue
            for y in range(band * BLOCK, min((band + 1) * BLOCK, height)):
                for x in range(block * BLOCK, min((block + 1) * BLOCK, width)):
                    if (
                        misfit(place_at(points, y, x), distance, planes, label, sight, limit)
                        == np.inf
                    ):
                        pixels[label] -= ids[u64(y), u64(x)] == label
                        ids[u64(y), u64(x)] = 0
