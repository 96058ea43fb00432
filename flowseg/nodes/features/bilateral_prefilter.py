from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Axes, Floats, Mask, axes_of, f32, u64
from flowseg.base.jit import inline, kernel, summing
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.tiling import can_be_tiled, locally
from flowseg.values import Features
from flowseg.values.features import F

_GRAIN_STEP = 3
"""The most that a step adds to the grain, in resolutions, so that edges add little."""
ABSENT = 1e15
"""Stands for a pixel that is masked or outside. It is so unlike any other that it has no weight."""


@node(store=False, prefilter=True)
def bilateral_prefilter(
    features: F,
    *,
    contrast: Annotated[
        float,
        Field(ge=0.001, le=1e6, description="Pixels that differ by this much are never mixed."),
        Useful(5, 60, log=True),
    ] = 32.0,
    grains: Annotated[
        float | None,
        Field(gt=0, description="Nor are those that differ by this many times the grain."),
        Useful(2, 30, log=True),
    ] = 16.0,
    passes: Annotated[
        int, Field(ge=1, le=8, description="Each reaches √2 times as far."), Useful(1, 6)
    ] = 3,
) -> F:
    """Average each pixel with the like ones around it, which keeps edges, thin lines and text.

    The grain is the picture's mean step between neighbours in the first channel: lightness. A
    drawing or a page has little, so it keeps even faint strokes.
    """
    if grains is not None:
        contrast = min(contrast, max(grains * _grain(features), 0.001))
    # A pass takes four neighbours: the one at its offset, and that one's quarter turns.
    gaps = [2 ** (index // 2) for index in range(passes)]
    offsets = np.array([(gap if index % 2 else 0, gap) for index, gap in enumerate(gaps)])

    def filtered(part: F) -> F:
        out = np.empty_like(part.data)
        arguments = axes_of(len(out)), part.data, part.mask, f32(contrast**-2), offsets, out
        threads.over_rows(_filter_rows, part.shape, *arguments)
        return part.with_data(out)

    return locally(filtered, features, reach=sum(gaps))


def _grain(features: Features) -> float:
    """That of a huge picture is taken from strips, in which each row stands for others."""
    (height, width), most = features.shape, f32(_GRAIN_STEP * features.resolution[0])
    if not can_be_tiled(features):
        arguments = features.data[0], features.mask, most
        totals = threads.over_chunks(_sum_steps, height, *arguments, least=1 + 500_000 // width)
        return sum(totals) / max(2 * features.area, 1)

    def steps_and_area(y: int) -> tuple[float, int]:
        strip = features.part((slice(max(y - 1, 0), y + 1), slice(0, width)))
        last = min(y, 1)
        steps = _sum_steps(strip.data[0], strip.mask, most, last, last + 1)
        return steps, int(strip.valid[last].sum())

    rows = range(height) if features.mask is None else np.flatnonzero(features.mask.any(axis=1))
    chosen = [int(y) for y in rows[min(15, len(rows) // 2) :: 31]]
    steps, area = np.sum([(0, 0), *threads.each(steps_and_area, chosen)], axis=0)
    return float(steps / max(2 * area, 1))


@kernel
def _sum_steps(plane: Floats, mask: Mask | None, most: Any, start: int, stop: int) -> float:
    total = 0.0
    for y in range(start, stop):
        total += _sum_row_steps(plane, mask, most, y, y, 1)
        total += _sum_row_steps(plane, mask, most, y, max(y - 1, 0), 0)
    return total


@summing
def _sum_row_steps(
    plane: Floats, mask: Mask | None, most: Any, y: int, other: int, shift: int
) -> Any:
    """The steps, each up to `most`, from the pixels of a row to those of another, shifted."""
    total = f32(0)
    for x in range(u64(plane.shape[1] - shift)):
        step = min(abs(plane[y, x] - plane[other, x + u64(shift)]), most)
        counts = mask is None or (mask[y, x] & mask[other, x + u64(shift)])
        total += step if counts else f32(0)
    return total


@kernel
def _filter_rows(
    axes: Axes,
    planes: Floats,
    mask: Mask | None,
    scale: Any,
    offsets: Any,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Each pass follows a few rows behind the last, through a ring of rows in the cache."""
    channels, height, width = planes.shape
    passes, margin, delay = len(offsets), offsets[-1, 1], 0
    for index in range(passes):
        delay += offsets[index, 1]
    size = 2 * margin + 1
    rings = np.full((passes + 1, size, channels, width + 2 * margin), ABSENT, f32)
    for newest in range(start - delay, stop + delay):
        row = rings[0, newest % size]
        if 0 <= newest < height:
            for x in range(u64(width)):
                is_valid = mask is None or mask[newest, x]
                for channel in range(len(axes)):
                    value = planes[channel, newest, x]
                    row[channel, x + u64(margin)] = value if is_valid else f32(ABSENT)
        else:
            row[:] = ABSENT
        y = newest
        for index in range(passes):
            y -= offsets[index, 1]
            _average_row(axes, rings[index], y, offsets[index], margin, scale, rings[index + 1])
        row = rings[passes, y % size]
        for x in range(u64(width if y >= start else 0)):
            is_valid = mask is None or mask[y, x]
            for channel in range(len(axes)):
                value = row[channel, x + u64(margin)]
                out[channel, y, x] = value if is_valid else f32(0)


@inline
def _average_row(
    axes: Axes, ring: Floats, y: int, offset: Any, margin: int, scale: Any, out: Floats
) -> None:
    size, (down, right) = len(ring), (offset[0], offset[1])
    own, result = ring[y % size], out[y % size]
    a, b = ring[(y + down) % size], ring[(y - down) % size]
    c, d = ring[(y + right) % size], ring[(y - right) % size]
    for i in range(u64(ring.shape[2] - 2 * margin)):
        x = i + u64(margin)
        xa, xb = i + u64(margin + right), i + u64(margin - right)
        xc, xd = i + u64(margin - down), i + u64(margin + down)
        # Opposite neighbours share a weight, or a soft edge would turn into a staircase.
        along = max(_squares(axes, own, x, a, xa), _squares(axes, own, x, b, xb))
        across = max(_squares(axes, own, x, c, xc), _squares(axes, own, x, d, xd))
        along, across = max(f32(1) - scale * along, f32(0)), max(f32(1) - scale * across, f32(0))
        share = f32(1) / (f32(1) + f32(2) * (along + across))
        for channel in range(len(axes)):
            centre = own[channel, x]  # differences from it keep a flat colour exactly as it is
            one_way = (a[channel, xa] - centre) + (b[channel, xb] - centre)
            other_way = (c[channel, xc] - centre) + (d[channel, xd] - centre)
            result[channel, x] = centre + share * (along * one_way + across * other_way)


@inline
def _squares(axes: Axes, row: Floats, x: Any, other_row: Floats, other_x: Any) -> Any:
    squares = f32(0)
    for channel in range(len(axes)):
        difference = other_row[channel, other_x] - row[channel, x]
        squares += difference * difference
    return squares
