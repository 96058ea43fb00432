from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask, f32
from flowseg.base.jit import inline, kernel
from flowseg.base.tiles import Tile
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import cells_of
from flowseg.toolkit.cells import pooled
from flowseg.toolkit.shared_settings import CellWidth, Channels
from flowseg.toolkit.tiling import over_tiles
from flowseg.values import Features, Samples


@node
def tabulate_interiors(
    features: Features,
    *,
    channels: Channels = None,
    cell: CellWidth = 1.0,
    slope: Annotated[
        float,
        Field(
            ge=0.01,
            le=1e6,
            description="A pixel counts a quarter on a slope of this many resolutions a pixel.",
        ),
        Useful(1, 20, log=True),
    ] = 4.0,
) -> Samples:
    """Count the pixels into cells, each the less the more it is a blend of its neighbours.

    So edges form no class. Only a pixel whose colour lies between those on its two sides is on a
    slope: those along a sharp border, or in the middle of a thin line, count in full.
    """
    features = features.select(channels or features.channels)
    if min(features.shape) < 5:  # it is nearly all border, where slopes are only guessed
        return cells_of(features, cell)
    scales = tuple(f32((slope * step) ** -2) for step in features.resolution)

    def count(tile: Tile) -> Samples:
        part = features.part(tile.padded)
        weights = np.empty(part.shape, np.float32)
        threads.over_rows(_weigh, part.shape, part.data, part.mask, scales, weights)
        return cells_of(part.part(tile.own_in_padded), cell, weights[tile.own_in_padded])

    return pooled(over_tiles(count, features, margin=1), cell)


@inline
def _squared_slope(before: Any, own: Any, after: Any, has_before: bool, has_after: bool) -> Any:
    """The product of the steps to and from a pixel. A step that is missing is like the other."""
    step_in = own - before if has_before else f32(0)
    step_out = after - own if has_after else step_in
    return (step_in if has_before else step_out) * step_out


@kernel
def _weigh(
    planes: Floats, mask: Mask | None, scales: tuple[Any, ...], out: Floats, start: int, stop: int
) -> None:
    """1 / (1 + g²)², for the slope g."""
    _, height, width = planes.shape
    rows, is_there = np.zeros((len(scales), width + 2), f32), np.zeros((3, width + 2), np.bool_)
    for y in range(start, stop):
        for row in range(3):
            other = y + row - 1
            is_inside = 0 <= other < height
            other = other if is_inside else y
            for x in range(width):
                is_there[row, x + 1] = is_inside & (mask is None or mask[other, x])
        for channel in range(len(scales)):
            for x in range(width):
                rows[channel, x + 1] = planes[channel, y, x]
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            across = along = f32(0)
            for channel in range(len(scales)):
                left, own, right = rows[channel, x], rows[channel, x + 1], rows[channel, x + 2]
                above, below = planes[channel, up, x], planes[channel, down, x]
                in_row = _squared_slope(left, own, right, is_there[1, x], is_there[1, x + 2])
                in_column = _squared_slope(
                    above, own, below, is_there[0, x + 1], is_there[2, x + 1]
                )
                across += scales[channel] * in_row
                along += scales[channel] * in_column
            root = f32(1) / min(f32(1) + max(across, f32(0)) + max(along, f32(0)), f32(1e6))
            out[y, x] = root * root
