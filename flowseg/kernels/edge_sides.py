"""Finding the two sides of the edge on which a pixel lies.

From the pixel, one path climbs the edge in colour and one descends it, until the colour levels off.
Pixels go by their flat indices, and colours are in resolutions.
"""

from typing import Any, NamedTuple

import numpy as np

from flowseg.base.arrays import Axes, Floats, Ids, Mask, f32, u64
from flowseg.base.jit import inline, kernel

LEAST_RISE = 6.0
"""Between a pixel's two neighbours, on an edge. Anything gentler is shading."""
LEVEL = 0.08
"""A path ends at a step under this share of that rise."""
LEDGE = 0.7
"""Or where its steps fall to this share and then grow again, as at a thin line within an edge."""
NOISE = 3.0
"""By how much more they must fall, at least."""
DETOUR = 1.15
"""From side to side by way of a blend of them is at most this much further than directly."""
REACH = 12
"""The most steps in a path."""
NEAR = 4
"""How far to look for a level pixel of a pixel's own class."""
MARGIN = REACH + 2
"""No pixel further off than this has a say."""

RING, STEEP = 16, -2
"""The rows of marks that are kept, and the mark of a pixel that is not level."""


class Scene(NamedTuple):
    planes: Floats
    ids: Ids
    centres: Floats
    """Channels × ids from 1, or none."""


@kernel
def settle_rows(
    axes: Axes, scene: Scene, mask: Mask | None, flat_mask: Any, out: Ids, start: int, stop: int
) -> None:
    planes, ids, centres = scene
    height, width = ids.shape
    planar, flat = planes.reshape((len(axes), -1)), ids.reshape(-1)
    ring = np.full((RING, width + 2 * NEAR), -1, np.int32)
    uphill, columns = np.empty(len(axes), f32), np.empty(width + 1, np.int64)
    for y in range(start - 2 * NEAR, stop):
        if 0 <= y + NEAR < height:
            _mark_steep(axes, planes, ids, mask, y + NEAR, ring[(y + NEAR) % RING, NEAR:])
        else:
            ring[(y + NEAR) % RING] = -1
        if y < start:
            continue
        marks, count = ring[y % RING, NEAR:], 0
        for x in range(width):
            out[y, x] = ids[y, x]
        for x in range(width):
            columns[u64(count)] = x
            count += marks[x] == STEEP

        for x in columns[:count]:
            # Paths are slow. A class that lies level nearby is one of the pixel's sides, so the
            # pixel can stay in it unless another centre is nearer.
            at = y * width + x
            is_adrift = not _lies_level_near(ring, y, x + NEAR, flat[u64(at)])
            if not is_adrift and _is_nearest(axes, planar, at, centres, flat[u64(at)]):
                continue
            one, other = _sides(axes, planar, flat_mask, width, at, x, uphill)
            side = _nearer(axes, planar, flat, centres, at, one, other)
            if mask is not None and is_adrift:
                # A side on a mask's rim may itself be a blend, with what is hidden.
                is_one_cut = _is_on_rim(one, width, flat_mask)
                if is_one_cut != _is_on_rim(other, width, flat_mask):
                    side = other if is_one_cut else one
            out[y, x] = flat[u64(side)]


@inline
def _mark_steep(axes: Axes, planes: Floats, ids: Ids, mask: Mask | None, y: int, out: Ids) -> None:
    """A row's ids, or STEEP. A neighbour that is masked or outside counts as the pixel itself."""
    last = ids.shape[1] - 1
    out[0] = _mark(axes, planes, ids, mask, y, 0, 0, min(1, last))
    for x in range(u64(max(last - 1, 0))):
        out[x + u64(1)] = _mark(axes, planes, ids, mask, y, x + u64(1), x, x + u64(2))
    out[last] = _mark(axes, planes, ids, mask, y, last, max(last - 1, 0), last)


@inline
def _mark(
    axes: Axes, planes: Floats, ids: Ids, mask: Mask | None, y: int, x: Any, left: Any, right: Any
) -> Any:
    up, down = max(y - 1, 0), min(y + 1, len(ids) - 1)
    squares, own_id = f32(0), ids[y, x]
    for channel in range(len(axes)):
        plane = planes[channel]
        own, a, b, c, d = plane[y, x], plane[y, left], plane[y, right], plane[up, x], plane[down, x]
        if mask is not None:
            a, b = a if mask[y, left] else own, b if mask[y, right] else own
            c, d = c if mask[up, x] else own, d if mask[down, x] else own
        squares += (a - b) * (a - b) + (c - d) * (c - d)
    is_steep = squares >= f32(LEAST_RISE**2)
    if mask is not None:
        return (STEEP if is_steep else own_id) if mask[y, x] else -1
    return STEEP if is_steep else own_id


@inline
def _lies_level_near(ring: Ids, y: int, x: int, own: Any) -> bool:
    is_near, row = False, u64(y % RING)
    for gap in (1, 2, NEAR):
        is_near |= (ring[row, u64(x - gap)] == own) | (ring[row, u64(x + gap)] == own)
        above, below = u64(y - gap) % u64(RING), u64(y + gap) % u64(RING)
        is_near |= (ring[above, u64(x)] == own) | (ring[below, u64(x)] == own)
    return is_near


@inline
def _is_nearest(axes: Axes, planar: Floats, at: int, centres: Floats, own: Any) -> bool:
    if not 0 < own <= centres.shape[1]:
        return False
    is_nearest, to_own = True, _squares(axes, planar, at, centres, own - 1)
    for other in range(centres.shape[1]):
        is_nearest &= _squares(axes, planar, at, centres, other) >= to_own
    return is_nearest


@inline
def _sides(
    axes: Axes, planar: Floats, mask: Mask | None, width: int, at: int, x: int, uphill: Floats
) -> tuple[int, int]:
    """The two ends of the edge through a pixel, or that pixel twice if it is on none."""
    size = planar.shape[1]
    left, right = _beside(at, -1, x, width, size, mask), _beside(at, 1, x, width, size, mask)
    up, down = _beside(at, -width, x, width, size, mask), _beside(at, width, x, width, size, mask)
    across = _squares(axes, planar, left, planar, right)
    along = _squares(axes, planar, up, planar, down)
    before, after, stride = (left, right, 1) if across > along else (up, down, width)
    rise = np.sqrt(max(across, along))
    for channel in range(len(axes)):
        uphill[channel] = (planar[channel, u64(after)] - planar[channel, u64(before)]) / rise
    step_in = _height(axes, planar, at, uphill) - _height(axes, planar, before, uphill)
    steps = max(step_in, rise - step_in), max(f32(LEVEL) * rise, f32(1))

    top, steepest_above = _climb(axes, planar, mask, width, at, x, stride, uphill, steps)
    for channel in range(len(axes)):
        uphill[channel] = -uphill[channel]
    bottom, steepest_below = _climb(axes, planar, mask, width, at, x, -stride, uphill, steps)
    is_on_ledge = steps[0] + NOISE < LEDGE * min(steepest_above, steepest_below)
    return (at, at) if is_on_ledge else (bottom, top)


@inline
def _climb(
    axes: Axes,
    planar: Floats,
    mask: Mask | None,
    width: int,
    at: int,
    x: int,
    stride: int,
    uphill: Floats,
    steps: tuple[Any, Any],
) -> tuple[int, Any]:
    """Where a path ends, and its steepest step. `steps` are the pixel's own, and a level one."""
    size, (steepest, level) = planar.shape[1], steps
    height, gentlest, ledge = _height(axes, planar, at, uphill), steepest, at
    for _ in range(REACH):
        ahead = _beside(at, stride, x, width, size, mask)
        step = _height(axes, planar, ahead, uphill) - height
        is_level = not step > level  # as NaN is, so that no path leaves the picture
        if is_level and ahead != at:
            # Noise may have taken one step of a soft edge, but hardly two.
            beyond = _beside(ahead, stride, x + _across(stride, width), width, size, mask)
            is_level = not _height(axes, planar, beyond, uphill) - height > 2 * level
        if is_level:
            stride, step = _turned(axes, planar, mask, width, at, x, stride, uphill, level)
            if stride == 0:
                break
            gentlest = steepest = max(steepest, step)
        if gentlest + max(level, NOISE) < LEDGE * min(steepest, step):
            return ledge, steepest
        if step > steepest:
            steepest = gentlest = step
        elif step < gentlest:
            gentlest, ledge = step, at
        x += _across(stride, width)
        at, height = at + stride, height + step
    return at, steepest


@inline
def _turned(
    axes: Axes,
    planar: Floats,
    mask: Mask | None,
    width: int,
    at: int,
    x: int,
    stride: int,
    uphill: Floats,
    level: Any,
) -> tuple[int, Any]:
    """Round a corner, a path is still on the other edge. The stride up that and its step, or 0."""
    size, aside = planar.shape[1], 1 if abs(stride) == width else width
    height = _height(axes, planar, at, uphill)
    one = _height(axes, planar, _beside(at, aside, x, width, size, mask), uphill) - height
    other = _height(axes, planar, _beside(at, -aside, x, width, size, mask), uphill) - height
    if one > level and other < -level:
        return aside, one
    if other > level and one < -level:
        return -aside, other
    return 0, f32(0)


@inline
def _nearer(
    axes: Axes, planar: Floats, ids: Ids, centres: Floats, at: int, one: int, other: int
) -> int:
    """The side whose id a pixel takes, or the pixel itself if it is no blend of them."""
    to_one = _squares(axes, planar, at, planar, one)
    to_other = _squares(axes, planar, at, planar, other)
    directly = np.sqrt(_squares(axes, planar, one, planar, other))
    if np.sqrt(to_one) + np.sqrt(to_other) > DETOUR * directly:
        return at
    if 0 < ids[one] <= centres.shape[1]:
        to_one = _squares(axes, planar, at, centres, ids[one] - 1)
    if 0 < ids[other] <= centres.shape[1]:
        to_other = _squares(axes, planar, at, centres, ids[other] - 1)
    is_first = ids[one] < ids[other] if to_one == to_other else to_one < to_other
    return one if is_first else other


@inline
def _beside(at: int, stride: int, x: int, width: int, size: int, mask: Mask | None) -> int:
    """The neighbour of a pixel in column x, or the pixel itself if that is masked or outside."""
    other = at + stride
    is_inside = 0 <= other < size if abs(stride) == width else 0 <= x + stride < width
    return other if is_inside and (mask is None or mask[u64(other)]) else at


@inline
def _across(stride: int, width: int) -> int:
    """The columns that a stride moves."""
    return 0 if abs(stride) == width else stride


@inline
def _is_on_rim(at: int, width: int, mask: Mask) -> bool:
    x = at % width
    is_beside = (x > 0 and not mask[at - 1]) or (x + 1 < width and not mask[at + 1])
    is_below = at >= width and not mask[at - width]
    return is_beside or is_below or (at + width < mask.size and not mask[at + width])


@inline
def _height(axes: Axes, planar: Floats, at: int, uphill: Floats) -> Any:
    height = f32(0)
    for channel in range(len(axes)):
        height += planar[channel, u64(at)] * uphill[channel]
    return height


@inline
def _squares(axes: Axes, one: Floats, i: Any, other: Floats, j: Any) -> Any:
    """The squared distance between columns of two planar arrays."""
    squares = f32(0)
    for channel in range(len(axes)):
        difference = one[channel, u64(i)] - other[channel, u64(j)]
        squares += difference * difference
    return squares
