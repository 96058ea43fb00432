"""The J-image: how far the classes in each pixel's window lie apart."""

from typing import Any

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Floats, Ids, Integers, f32, u64
from flowseg.base.jit import inline, kernel
from flowseg.errors import InputError
from flowseg.values import Labels

_REACHES = (2, 3, 4, 4, 4, 4, 4, 3, 2)
"""To each side, of the rows of a disc of 9 × 9 places."""
_MIDDLE = 5
"""The column of the window's centre. A place that has just left it is then at 0 or more."""


def j_image(classes: Labels, regions: Labels, scale: int) -> Floats:
    """J = (S_T − S_W) / S_W over the places that lie in each pixel's own region, and 0 in none."""
    gap, per_region = 2**scale, classes.highest + 1
    if (regions.highest + 1) * per_region > 10**8:
        raise InputError("there are too many regions and classes for J-images.")
    # A kind is one class in one region.
    kinds = np.pad(regions.ids * per_region + classes.ids, ((4 * gap,) * 2, (9 * gap, 4 * gap)))
    j = np.empty(classes.shape, np.float32)

    def fill(start: int, stop: int) -> None:
        sums = np.zeros((regions.highest + 1) * per_region, np.int64)
        _slide(kinds, regions.ids, per_region, gap, sums, j, start, stop)

    threads.over_chunks(fill, len(j), least=16)
    return j


@inline
def _packed(count: int, rows: int, columns: int, squares: int) -> int:
    """Four sums over some places, as one number."""
    return count + (rows << 16) + (columns << 32) + (squares << 48)


@kernel
def _slide(
    kinds: Ids,
    regions: Ids,
    per_region: int,
    gap: int,
    sums: Integers,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """The window moves along each row by the gap between its places, so that few of them change."""
    present = np.empty(100, np.int32)
    for y in range(start, stop):
        for phase in range(gap):
            count = 0
            for x in range(phase - 4 * gap, out.shape[1], gap):
                centre = x + 9 * gap
                for row in range(9):
                    line, reach = u64(y + row * gap), _REACHES[row]
                    new = _MIDDLE + reach
                    kind = u64(kinds[line, u64(centre + reach * gap)])
                    present[u64(count)] = kind
                    count += sums[kind] == 0
                    sums[kind] += _packed(1, row, new, row * row + new * new)
                for row in range(9):
                    line, reach = u64(y + row * gap), _REACHES[row]
                    old = _MIDDLE - reach - 1
                    if x >= (2 * reach - 3) * gap:  # it has come in
                        kind = u64(kinds[line, u64(centre - (reach + 1) * gap)])
                        sums[kind] -= _packed(1, row, old, row * row + old * old)
                region = regions[y, x] if x >= 0 else 0
                j, count = _weigh_and_move(sums, present, count, region * per_region, per_region)
                if x >= 0:
                    out[y, x] = j if region else 0
            for index in range(count):
                sums[present[index]] = 0


@inline
def _weigh_and_move(
    sums: Integers, present: Ids, count: int, first: int, length: int
) -> tuple[Any, int]:
    """J of the kinds from `first`, and how many are still present. All then move a column left."""
    kept = own = 0
    explained = f32(0)
    for index in range(count):
        kind = np.uint32(present[u64(index)])
        packed = sums[kind]
        places, columns = packed & 0xFFFF, packed >> 32 & 0xFFFF
        present[u64(kept)] = kind
        kept += places > 0
        sums[kind] = packed + _packed(0, 0, -places, places - 2 * columns)
        is_own = u64(kind - first) < u64(length)
        own += packed * is_own
        explained += f32(_moment(packed) * is_own) / f32(max(places, 1))
    places, rows, columns = own & 0xFFFF, own >> 16 & 0xFFFF, own >> 32 & 0xFFFF
    squares = (own >> 48) - 8 * rows - 2 * _MIDDLE * columns + (16 + _MIDDLE**2) * places
    between = explained - f32(_moment(own)) / f32(max(places, 1))
    return max(between, f32(0)) / max(f32(squares) - explained, f32(1)), kept


@inline
def _moment(packed: int) -> int:
    """The squared length of the places' summed offsets from the centre."""
    places = packed & 0xFFFF
    down, right = (packed >> 16 & 0xFFFF) - 4 * places, (packed >> 32 & 0xFFFF) - _MIDDLE * places
    return down * down + right * right
