from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Depth, Points

Focal = Annotated[
    float | None,
    Field(ge=0.01, le=1e7, description="Focal length in pixels, or the same as the other."),
    Useful(200, 3000, log=True),
]
Centre = Annotated[
    float | None,
    Field(ge=-1e6, le=1e6, description="Principal point, or the middle."),
    Useful(0, 2000),
]


@node(store=False)
def to_points(
    depth: Depth,
    *,
    fx: Focal = None,
    fy: Focal = None,
    cx: Centre = None,
    cy: Centre = None,
    depth_scale: Annotated[
        float,
        Field(ge=1e-9, le=1e9, description="The length of one stored unit: 0.001 for mm to m."),
        Useful(0.0001, 1, log=True),
    ] = 1.0,
    pixel_size: Annotated[
        float | None,
        Field(ge=1e-9, le=1e9, description="A pixel's width, if the view is orthographic."),
        Useful(0.001, 100, log=True),
    ] = None,
) -> Points:
    """Points in space from depth: through a pinhole of a focal length, or else orthographic.

    x runs right, y down and z away from the camera. An xyz image is only scaled.
    """
    data = np.where(depth.valid, depth.data, 0).astype(np.float64) * depth_scale
    if len(data) == 1:
        height, width = depth.shape
        across = np.arange(width) - ((width - 1) / 2 if cx is None else cx)
        down = np.arange(height)[:, None] - ((height - 1) / 2 if cy is None else cy)
        z, size = data[0], np.full(depth.shape, pixel_size or 0.0)
        focal = fx or fy
        if not (focal or pixel_size):
            raise InputError(
                "depth gives no planes without the view that it was taken from. Set fx, a camera's "
                "focal length in pixels, or pixel_size if the view is orthographic, as in "
                "--set points.fx=525."
            )
        widths, heights = (z / focal, z / (fy or focal)) if focal else (size, size)
        data = np.stack([across * widths, down * heights, z])
    if np.abs(data).max() > 1e18:
        raise InputError("the points are too far away. Check depth_scale.")
    gaps = np.linalg.norm(np.diff(data, axis=2), axis=0)[depth.valid[:, 1:] & depth.valid[:, :-1]]
    gap = float(np.median(gaps)) if gaps.size else 0.0
    return Points(data.astype(np.float32), resolution=(gap or depth_scale,) * 3, mask=depth.mask)
