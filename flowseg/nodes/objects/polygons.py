"""Closed polygons, as rows of y, x. A picture may have thousands, so these are compiled."""

import numpy as np

from flowseg.base.arrays import Doubles, Integers, Mask
from flowseg.base.jit import inline, kernel


@inline
def is_set(mask: Mask, y: int, x: int) -> bool:
    return 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1] and mask[y, x]


@kernel
def traced(mask: Mask) -> Doubles:
    """The middles of the pixels' edges around its largest part. Corners that meet join pixels."""
    is_traced = np.zeros(mask.shape, np.bool_)
    points, best, largest = (
        np.empty((2 * (mask.size + mask.shape[0] + mask.shape[1]), 2)),
        np.empty((0, 2)),
        -1.0,
    )
    for top in range(mask.shape[0]):
        for left in range(mask.shape[1]):
            if not mask[top, left] or is_traced[top, left] or is_set(mask, top - 1, left):
                continue
            # Clockwise, with the outside at (-across, down) from the pixel.
            y, x, down, across, count = top, left, 0, 1, 0
            while count == 0 or not (y == top and x == left and across == 1):
                points[count, 0], points[count, 1] = y - across / 2, x + down / 2
                count += 1
                is_traced[y, x] |= across == 1
                if is_set(mask, y + down - across, x + across + down):
                    y, x, down, across = y + down - across, x + across + down, -across, down
                elif is_set(mask, y + down, x + across):
                    y, x = y + down, x + across
                else:
                    down, across = across, -down
            area = area_within(points[:count])
            if area > largest:
                best, largest = points[:count].copy(), area
    return best


@kernel
def area_within(polygon: Doubles) -> float:
    twice = 0.0
    for i in range(len(polygon)):
        twice += polygon[i - 1, 0] * polygon[i, 1] - polygon[i, 0] * polygon[i - 1, 1]
    return abs(twice) / 2


@kernel
def filtered(polygon: Doubles, taps: Doubles) -> Doubles:
    count, out = len(polygon), np.zeros(polygon.shape)
    for i in range(count):
        for k in range(len(taps)):
            other = (i + k - len(taps) // 2) % count
            out[i, 0] += taps[k] * polygon[other, 0]
            out[i, 1] += taps[k] * polygon[other, 1]
    return out


def convex_hull(polygon: Doubles) -> Doubles:
    return polygon[_monotone_chain(polygon, np.lexsort(polygon.T))]


@kernel
def _monotone_chain(points: Doubles, order: Integers) -> Integers:
    """Andrew's: there along one side of the sorted points, and back along the other."""
    last = len(order) - 1
    chain, count, fixed = np.empty(2 * last + 2, np.int64), 0, 1
    for step in range(2 * last + 1):
        new = order[step if step <= last else 2 * last - step]
        while count > fixed:
            a, b, c = points[chain[count - 2]], points[chain[count - 1]], points[new]
            if (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]):
                break
            count -= 1
        chain[count] = new
        count += 1
        fixed = count if step == last else fixed
    return chain[: count - 1]
