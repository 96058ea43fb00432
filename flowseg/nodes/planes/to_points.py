from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles, Floats, f32
from flowseg.base.jit import kernel
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.range_passes import some_readings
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


@node(store=False, masks=True)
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
    height, width = depth.shape
    focal = fx or fy
    if len(depth.data) == 3:
        data = depth.data * np.float32(depth_scale)
    elif focal or pixel_size:
        across = np.arange(width) - ((width - 1) / 2 if cx is None else cx)
        down = np.arange(height) - ((height - 1) / 2 if cy is None else cy)
        sizes = (1 / focal, 1 / (fy or focal)) if focal else (pixel_size or 0.0,) * 2
        data = np.empty((3, height, width), np.float32)
        _project(depth.data[0], depth_scale, across * sizes[0], down * sizes[1], bool(focal), data)
        if focal and depth.data.min() < 0 < depth.data.max(initial=0, where=depth.valid):
            depth = depth.masked(depth.data[0] > 0)  # a camera sees nothing behind it
    else:
        raise InputError(
            "depth gives no planes without the view that it was taken from. Set fx, a camera's "
            "focal length in pixels, or pixel_size if the view is orthographic, as in "
            "--set points.fx=525."
        )
    rows, columns = some_readings(depth.valid, 300)
    beside = np.minimum(columns + 1, width - 1)
    pairs = depth.valid[rows, beside] & (beside > columns)
    steps = data[:, rows[pairs], beside[pairs]] - data[:, rows[pairs], columns[pairs]]
    gaps = np.sort(np.linalg.norm(steps.astype(np.float64), axis=0))
    gap = float(gaps[len(gaps) // 2]) if gaps.size else 0.0
    origin = tuple(depth_scale * part for part in depth.origin)
    return Points(data, resolution=(gap or depth_scale,) * 3, mask=depth.mask, origin=origin)


@kernel
def _project(
    depth: Floats, scale: float, across: Doubles, down: Doubles, is_pinhole: bool, out: Floats
) -> None:
    sideways = across.astype(np.float32)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column] * f32(scale)
            spread = z if is_pinhole else f32(1)
            out[0, row, column] = sideways[column] * spread
            out[1, row, column] = f32(down[row]) * spread
            out[2, row, column] = z
