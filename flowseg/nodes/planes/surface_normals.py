from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Normals, Points


@node(masks=True)
def surface_normals(
    points: Points,
    *,
    radius: Annotated[
        int, Field(ge=1, le=30, description="Of the square window, in pixels."), Useful(1, 10)
    ] = 3,
) -> Normals:
    """Unit normals towards the camera, from the least-squares tangents in a window.

    Holes take no part. A pixel is masked if its valid neighbours all lie in a line.
    """
    data, mask = np.zeros_like(points.data), np.zeros(points.shape, np.bool_)
    arguments = points.data, np.array(points.valid), radius, data, mask
    threads.over_rows(_regress_normals, points.shape, *arguments)
    return Normals(data, mask=None if mask.all() else mask)


@kernel
def _regress_normals(
    points: Floats, valid: Mask, radius: int, out: Floats, found: Mask, start: int, stop: int
) -> None:
    """The cross product of the points' regressions on column and on row."""
    height, width = valid.shape
    across, down = np.empty(3), np.empty(3)
    for y in range(start, stop):
        for x in range(width):
            if not valid[y, x]:
                continue
            top, bottom = max(y - radius, 0), min(y + radius + 1, height)
            left, right = max(x - radius, 0), min(x + radius + 1, width)

            # The scatter of the valid pixels' columns u and rows v.
            n = su = sv = suu = suv = svv = 0
            for row in range(top, bottom):
                for column in range(left, right):
                    if valid[row, column]:
                        u, v = column - x, row - y
                        n, su, sv = n + 1, su + u, sv + v
                        suu, suv, svv = suu + u * u, suv + u * v, svv + v * v
            uu, vv = float(n * suu - su * su), float(n * svv - sv * sv)
            uv = float(n * suv - su * sv)
            if uu * vv <= uv * uv:
                continue

            # The tangents across and down, each up to a common factor.
            for axis in range(3):
                with_u = with_v = 0.0
                for row in range(top, bottom):
                    for column in range(left, right):
                        if valid[row, column]:
                            offset = points[axis, row, column] - points[axis, y, x]
                            with_u += offset * (n * (column - x) - su)
                            with_v += offset * (n * (row - y) - sv)
                across[axis], down[axis] = vv * with_u - uv * with_v, uu * with_v - uv * with_u

            nx = down[1] * across[2] - down[2] * across[1]
            ny = down[2] * across[0] - down[0] * across[2]
            nz = down[0] * across[1] - down[1] * across[0]
            length = np.sqrt(nx * nx + ny * ny + nz * nz)
            if length > 0:
                out[0, y, x], out[1, y, x], out[2, y, x] = nx / length, ny / length, nz / length
                found[y, x] = True
