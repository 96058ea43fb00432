from typing import Annotated, Any

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask, f32
from flowseg.base.jit import inline, kernel
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.tiling import locally
from flowseg.values.features import F


@node(store=False, prefilter=True)
def median_prefilter(
    features: F,
    *,
    contrast: Annotated[
        float,
        Field(gt=0, description="A pixel further than this from the median is kept as it is."),
        Useful(3, 100, log=True),
    ] = 15.0,
) -> F:
    """Smooth texture and keep edges, with a 5×5 median taken along rows and columns in turn.

    Taken so, it keeps corners. It is the mean of the two orders, so turning the picture changes
    nothing. Thin strokes of high contrast, such as text, are kept too.
    """

    def filtered(part: F) -> F:
        out = np.empty_like(part.data)
        threads.over_rows(_switching_median, part.shape, part.data, part.mask, float(contrast), out)
        return part.with_data(out)

    return locally(filtered, features, reach=2)


@kernel
def _switching_median(
    planes: Floats, mask: Mask | None, contrast: float, out: Floats, start: int, stop: int
) -> None:
    """The median, except where that is over `contrast` from the pixel."""
    channels, height, width = planes.shape
    ring = np.empty((channels, 5, width), f32)
    down_columns, columns_first = np.empty(width, f32), np.empty(width, f32)
    moved, limit = np.empty(width, f32), f32(contrast * contrast)
    for y in range(start - 4, stop):
        if 0 <= y + 2 < height:  # the ring holds the medians along the last five rows
            for channel in range(channels):
                _median_along_row(planes[channel, y + 2], mask, y + 2, ring[channel, (y + 2) % 5])
        if y < start:
            continue

        for x in range(width):
            moved[x] = 0
        for channel in range(channels):
            row, result = planes[channel, y], out[channel, y]
            _median_down_columns(ring[channel], mask, y, height, result)
            _median_down_columns(planes[channel], mask, y, height, down_columns)
            _median_along_row(down_columns, mask, y, columns_first)
            for x in range(width):
                result[x] = f32(0.5) * (result[x] + columns_first[x])
                moved[x] += (result[x] - row[x]) * (result[x] - row[x])

        # Put back the pixels that moved too far.
        for channel in range(channels):
            for x in range(width):
                kept, filtered = planes[channel, y, x], out[channel, y, x]
                out[channel, y, x] = kept if moved[x] > limit else filtered


@inline
def _median_down_columns(rows: Floats, mask: Mask | None, y: int, height: int, out: Floats) -> None:
    """`rows` is a plane or a ring. A neighbour that is masked or outside counts as the pixel."""
    ya, yb = y - 2 if y >= 2 else y, max(y - 1, 0)
    yd, ye = min(y + 1, height - 1), y + 2 if y + 2 < height else y
    size = len(rows)
    a, b, own = rows[ya % size], rows[yb % size], rows[y % size]
    d, e = rows[yd % size], rows[ye % size]
    for x in range(out.size):
        out[x] = _median(
            a[x] if mask is None or mask[ya, x] else own[x],
            b[x] if mask is None or mask[yb, x] else own[x],
            own[x],
            d[x] if mask is None or mask[yd, x] else own[x],
            e[x] if mask is None or mask[ye, x] else own[x],
        )


@inline
def _median_along_row(row: Floats, mask: Mask | None, y: int, out: Floats) -> None:
    """A neighbour that is masked or outside counts as the pixel itself."""
    width, x = out.size, 0
    while x < width:
        if mask is None and x == 2 and width > 4:
            inner = out[2:]
            for i in range(width - 4):
                inner[i] = _median(row[i], row[i + 1], row[i + 2], row[i + 3], row[i + 4])
            x = width - 2
        own = row[x]
        a = row[x - 2] if x >= 2 and (mask is None or mask[y, x - 2]) else own
        b = row[x - 1] if x >= 1 and (mask is None or mask[y, x - 1]) else own
        d = row[x + 1] if x + 1 < width and (mask is None or mask[y, x + 1]) else own
        e = row[x + 2] if x + 2 < width and (mask is None or mask[y, x + 2]) else own
        out[x] = _median(a, b, own, d, e)
        x += 1


@inline
def _median(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    low, high = max(min(a, b), min(d, e)), min(max(a, b), max(d, e))
    return max(min(low, high), min(max(low, high), c))
