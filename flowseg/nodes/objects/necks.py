"""Parting a clump at its necks: the passes between the hills of its distance transform."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Ids, Mask
from flowseg.base.jit import kernel
from flowseg.nodes.objects.notches import fullness, reach_for
from flowseg.toolkit.regions import best_in_each

_LEAST_DIP = 0.3
"""In pixels. The grid alone makes smaller ones."""
_NARROW = 0.5
"""A neck this much thinner than its things needs no notches: a tip that touches makes only one."""


class _Pass(NamedTuple):
    one: int
    other: int
    depth: float
    place: int


def cut_at_necks(mask: Mask, depths: Doubles, notch: float) -> Ids:
    """Pieces with ids from 1. The mask must have a frame of False."""
    hills = np.zeros(mask.shape, np.int32)
    heights = np.zeros(mask.size // 2 + 2)
    count = _climb(depths, hills, heights)
    owners = np.arange(count + 1)

    def owner(hill: int) -> int:
        while owners[hill] != hill:
            owners[hill] = owners[owners[hill]]
            hill = owners[hill]
        return hill

    parted_from: dict[int, set[int]] = defaultdict(set)
    for each in _passes(hills, depths, count):
        lower, higher = sorted((owner(each.one), owner(each.other)), key=heights.__getitem__)
        if lower == higher or higher in map(owner, parted_from[lower]):
            continue
        is_dip = heights[lower] - each.depth > _LEAST_DIP
        is_narrow = each.depth < _NARROW * heights[lower]
        if is_dip and (is_narrow or _is_between_notches(mask, each, heights[lower], notch)):
            parted_from[lower].add(higher)
            parted_from[higher].add(lower)
        else:
            owners[lower] = higher
            parted_from[higher] |= parted_from.pop(lower)
    pieces = np.unique([owner(hill) for hill in range(count + 1)], return_inverse=True)[1]
    return pieces.astype(np.int32)[hills]


@kernel
def _climb(depths: Doubles, hills: Ids, heights: Doubles) -> int:
    """Give each pixel the id of the summit that its steepest way up leads to, and count those."""
    flat, ids, width = depths.ravel(), hills.ravel(), depths.shape[1]
    trail, count = np.empty(flat.size, np.int64), 0
    for start in range(flat.size):
        place, length = start, 0
        while flat[place] > 0 and not ids[place]:
            trail[length], length = place, length + 1
            best, steepest = place, 0.0
            for down in range(-1, 2):
                for across in range(-1, 2):
                    other = place + down * width + across
                    slope = (flat[other] - flat[place]) * (0.7071 if down and across else 1.0)
                    if slope > steepest or (slope == steepest == 0 and other < best):
                        best, steepest = other, slope
            if best == place:
                count += 1
                ids[place], heights[count] = count, flat[place]
            place = best
        for step in range(length):
            ids[trail[step]] = ids[place]
    return count


def _passes(hills: Ids, depths: Doubles, count: int) -> list[_Pass]:
    """The highest between each two hills that meet, highest first."""
    ids, flat, width = hills.ravel(), depths.ravel(), hills.shape[1]
    found = []
    for step in (1, width - 1, width, width + 1):
        here, there = ids[:-step], ids[step:]
        places = np.flatnonzero((here != there) & (here > 0) & (there > 0))
        found.append(np.stack([places, places + step]))
    ends = np.hstack(found)
    one, other = np.sort(ids[ends], axis=0).astype(np.int64)
    levels = flat[ends].min(axis=0)
    best = best_in_each(np.unique(one * (count + 1) + other, return_inverse=True)[1], levels)
    best = best[np.argsort(-levels[best], kind="stable")]
    return list(map(_Pass, *(column[best].tolist() for column in (one, other, levels, ends[0]))))


def _is_between_notches(mask: Mask, neck: _Pass, radius: float, notch: float) -> bool:
    """A leaf's or a grain's waist narrows gently, or from one side."""
    centre, reach = np.divmod(neck.place, mask.shape[1]), int(1.5 * neck.depth) + 3
    top, left = (max(each - reach, 0) for each in centre)
    window = mask[top : centre[0] + reach + 1, left : centre[1] + reach + 1]
    offsets = np.argwhere(~window) + np.subtract((top, left), centre)
    distances = np.hypot(*offsets.T)
    ways = offsets / distances[:, None]
    nearest = distances.argmin()
    opposite = np.flatnonzero((ways * ways[nearest]).sum(axis=1) < -0.3)
    if not len(opposite):
        return False
    ends = [nearest, opposite[distances[opposite].argmin()]]
    points = centre + offsets[ends] - ways[ends] / 2
    angles = 360 * (1 - fullness(mask, points, reach_for(radius))[0])
    return bool(angles.mean() <= notch and angles.max() <= notch + 20)
