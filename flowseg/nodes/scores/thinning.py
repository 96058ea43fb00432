"""Thinning to lines one pixel wide, by Guo and Hall's first algorithm (1989)."""

import numpy as np

from flowseg.base.arrays import Integers, Mask
from flowseg.base.jit import inline, kernel


def thinned(mask: Mask) -> Mask:
    """As `skimage.morphology.thin`, but it visits only the pixels that are set."""
    padded = np.pad(mask, 1)
    _thin(padded.ravel(), np.flatnonzero(padded), padded.shape[1])
    return padded[1:-1, 1:-1]


@kernel
def _thin(pixels: Mask, places: Integers, width: int) -> None:
    doomed, count, idle, turn = np.empty(len(places), np.int64), len(places), 0, 0
    while idle < 2:
        kept = lost = 0
        for place in places[:count]:
            if _can_go(pixels, place, width, turn % 2 == 0):
                doomed[lost], lost = place, lost + 1
            else:
                places[kept], kept = place, kept + 1
        for place in doomed[:lost]:
            pixels[place] = False
        count, idle, turn = kept, 0 if lost else idle + 1, turn + 1


@inline
def _can_go(pixels: Mask, at: int, width: int, is_first_pass: bool) -> bool:
    up, down = at - width, at + width
    ring = (  # anticlockwise from the east
        pixels[at + 1], pixels[up + 1], pixels[up], pixels[up - 1],
        pixels[at - 1], pixels[down - 1], pixels[down], pixels[down + 1],
    )  # fmt: skip
    crossings = before = after = 0
    for i in (0, 2, 4, 6):
        side, corner, next_side = ring[i], ring[i + 1], ring[(i + 2) % 8]
        crossings += (not side) and (corner or next_side)
        before += side or corner
        after += corner or next_side
    i = 0 if is_first_pass else 4
    is_shielded = (ring[i + 1] or ring[i + 2] or not ring[(i + 7) % 8]) and ring[i]
    return crossings == 1 and 2 <= min(before, after) <= 3 and not is_shielded
