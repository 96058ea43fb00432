"""The levels of a pyramid, each half as wide as the one below."""

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask, f32, u64
from flowseg.base.jit import kernel
from flowseg.toolkit import blur
from flowseg.values import Features

_SIGMA = 0.8
"""With the averaging and the interpolation, this blurs a level by about its own spacing."""


def smoothed(features: Features) -> Features:
    """With no mask: it is blurred a little way into that, as far as interpolation reaches."""
    if features.mask is None:
        data = blur(features.data, _SIGMA)
    else:
        weights = blur(features.mask[None].astype(np.float32), _SIGMA)
        data = blur(np.where(features.mask, features.data, np.float32(0)), _SIGMA)
        np.divide(data, weights, out=data, where=weights > 0)
    return Features(data, features.channels, features.resolution)


def halved(features: Features) -> Features:
    """The mean of the valid pixels in each square of four."""
    shape = tuple(-(-side // 2) for side in features.shape)
    data, valid = np.empty((len(features.data), *shape), np.float32), np.empty(shape, np.bool_)
    threads.over_rows(_halve, shape, features.data, features.mask, data, valid)
    mask = None if features.mask is None else valid
    return Features(data, features.channels, features.resolution, mask)


@kernel
def _halve(
    planes: Floats, mask: Mask | None, out: Floats, valid: Mask, start: int, stop: int
) -> None:
    """Of an odd number of rows or columns, the middle one counts twice, so that none shifts."""
    _, height, width = planes.shape
    odd_row, odd_column = height % 2, width % 2
    sums, counts = np.empty(width + 1, f32), np.empty(width + 1, f32)
    middle = width // 2
    for y in range(start, stop):
        upper = 2 * y - odd_row * (2 * y > height // 2)
        lower = 2 * y + 1 - odd_row * (2 * y + 1 > height // 2)
        for channel in range(len(planes)):
            for x in range(u64(width)):
                has_upper = mask is None or mask[upper, x]
                has_lower = mask is None or mask[lower, x]
                above = planes[channel, upper, x] if has_upper else f32(0)
                below = planes[channel, lower, x] if has_lower else f32(0)
                sums[x], counts[x] = above + below, f32(has_upper) + f32(has_lower)
            for x in range(width if odd_column else middle, middle, -1):
                sums[x], counts[x] = sums[x - 1], counts[x - 1]
            for x in range(u64(out.shape[2])):
                left, right = u64(2) * x, u64(2) * x + u64(1)
                count = counts[left] + counts[right]
                out[channel, y, x] = (sums[left] + sums[right]) / max(count, f32(1))
                valid[y, x] = count > 0
