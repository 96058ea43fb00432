import math
from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Ids, Mask
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.planes.agglomeration import Rule, agglomerate
from flowseg.nodes.planes.cells import Cells, flat_pieces, paint, unlabelled_quarters, whole_blocks
from flowseg.nodes.planes.fits import planes_of
from flowseg.nodes.planes.measure_sensor import measure_sensor
from flowseg.nodes.planes.sight import PlaneTolerance, Sight
from flowseg.nodes.planes.sweeps import sweep
from flowseg.values import Labels, Normals, Points, Sensor


@node
def grow_planes(
    points: Points,
    normals: Normals | None = None,
    sensor: Sensor | None = None,
    *,
    tolerance: PlaneTolerance = 4.0,
    max_angle: Annotated[
        float,
        Field(gt=0, le=90, description="Between parts of a plane, beyond noise, in degrees."),
        Useful(5, 45),
    ] = 20.0,
    min_pixels: Annotated[
        int, Field(ge=3, le=10**9, description="The smallest plane."), Useful(30, 5000, log=True)
    ] = 150,
) -> Labels:
    """Grow connected planes from flat blocks, and then narrow ones from the pixels left over.

    Blocks must agree in distance as well as direction, which parts parallel planes. With `normals`,
    pixels that face over `max_angle` from their plane are left out. Without `sensor`, it is
    measured.
    """
    sight = Sight.of(sensor or measure_sensor(points))
    rule = Rule(float(tolerance) ** 2, math.cos(math.radians(max_angle)), allows_bends=False)
    ids = np.zeros(points.shape, np.int32)

    def add_planes(cells: Cells, planes: Doubles, *, only_wide: bool) -> Doubles:
        pixels, pairs = flat_pieces(cells.grid, cells.sums, sight, rule.limit)
        owners = agglomerate(cells.sums, pixels, pairs, sight, rule)
        # Empty cells get an id of their own.
        regions = np.append(owners, len(owners)).take(cells.grid)
        is_kept = pixels >= min_pixels
        if only_wide:
            is_kept &= _holds_a_square(regions, len(owners))
        kept = np.flatnonzero(is_kept)
        found = planes_of(cells.sums[kept], pixels[kept], sight)
        is_sound = ~np.isnan(found[:, 0])
        labels = np.zeros(len(owners) + 1, np.int32)
        labels[kept[is_sound]] = len(planes) + np.arange(np.count_nonzero(is_sound))
        paint(labels.take(regions), cells.side, points.readings, ids)
        return np.concatenate([planes, found[is_sound]])

    # A chain of single blocks may only be rounding off a crease, so the wide planes go first.
    planes = add_planes(whole_blocks(points), np.full((1, 5), np.nan), only_wide=True)
    sweep(points, ids, planes, sight, tolerance, contest=False)
    planes = add_planes(unlabelled_quarters(points, ids), planes, only_wide=False)
    if normals is not None:
        points.require_same_size(normals)
        directions = planes[:, :3] / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        cosines = np.einsum("yxa,ayx->yx", directions[ids], normals.data)
        ids *= normals.valid & (np.abs(cosines) >= rule.least_cosine)
    return Labels(ids, points.mask)


def _holds_a_square(regions: Ids, count: int) -> Mask:
    """For each region, whether it has 2 × 2 cells anywhere."""
    corner = regions[1:, 1:]
    is_square = (corner == regions[:-1, 1:]) & (corner == regions[1:, :-1])
    holds = np.zeros(count + 1, np.bool_)
    holds[corner[is_square & (corner == regions[:-1, :-1])]] = True
    return holds[:count]
