"""Moving the borders of planes, pixel by pixel. The insides of regions are only scanned."""

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Bytes, Doubles, Floats, Ids, Integers, Mask, u64
from flowseg.base.jit import inline, kernel
from flowseg.kernels.point_moments import place_at, plane_in
from flowseg.nodes.planes.pixel_costs import (
    CLEAR_LEAD,
    doubt_of,
    lead_in_neighbours,
    lead_in_slope,
    misfit,
)
from flowseg.nodes.planes.sight import Sight, squared_distance_to
from flowseg.values import Points

_WIDEST_HOLE = 4
_ROWS_FOR_A_THREAD = 200


def sweep(
    points: Points, ids: Ids, planes: Doubles, sight: Sight, tolerance: float, *, contest: bool
) -> Integers:
    """Let each plane take the pixels beside it that suit it, and return what each id gained.

    It sweeps down and to the right, and then back, so a border can move any distance. Without
    `contest`, only pixels with no label change.
    """
    rules = planes, sight, float(tolerance) ** 2, contest

    def swept(top: int, bottom: int, first: int, step: int, until_still: bool) -> Integers:
        gains = np.zeros(len(planes), np.int64)
        scene = points.data, points.readings, ids[top:bottom], top
        _sweep(*scene, *rules, first - top, step, until_still, gains)
        return gains

    def both_ways(top: int, bottom: int) -> tuple[int, Integers]:
        return top, swept(top, bottom, top, 1, False) + swept(top, bottom, bottom - 1, -1, False)

    # Bands see nothing of each other, so that threads cannot change the result.
    seams, gains = zip(*threads.over_chunks(both_ways, len(ids), least=_ROWS_FOR_A_THREAD))
    total = np.asarray(sum(gains))
    for seam in seams[1:]:
        total += swept(0, len(ids), seam, 1, True) + swept(0, len(ids), seam - 1, -1, True)
    return total


@kernel
def _sweep(
    points: Floats,
    valid: Mask,
    ids: Ids,
    top: int,
    planes: Doubles,
    sight: Sight,
    limit: float,
    contest: bool,
    first: int,
    step: int,
    until_still: bool,
    gains: Integers,
) -> None:
    """One way over a band of ids, whose row 0 is row `top` of the points."""
    height, width = ids.shape
    words = np.zeros(width // 8 + 1, np.uint64)
    flags = words.view(np.uint8)
    for y in range(first, height if step > 0 else -1, step):
        before = min(max(y - step, 0), height - 1)
        _flag_borders(ids, valid, top, y, before, step, contest, flags)
        is_still, has_moved = True, False
        word = 0 if step > 0 else len(words) - 1
        while True:
            while u64(word) < u64(len(words)) and not (has_moved or words[u64(word)]):
                word += step
            if u64(word) >= u64(len(words)):
                break
            for place in range(8):
                x = 8 * word + (place if step > 0 else 7 - place)
                if not (flags[u64(x)] or has_moved) or x >= width:
                    continue
                held, has_moved = ids[u64(y), u64(x)], False
                if not valid[u64(top + y), u64(x)] or (held and not contest):
                    continue
                label = _choice(points, valid, ids, top, y, x, step, planes, sight, limit, contest)
                if label != held:
                    ids[u64(y), u64(x)], has_moved, is_still = label, True, False
                    gains[u64(label)] += 1
                    gains[u64(held)] -= 1
            word += step
        if until_still and is_still:
            break


@inline
def _flag_borders(
    ids: Ids, valid: Mask, top: int, y: int, before: int, step: int, contest: bool, out: Bytes
) -> None:
    """In one row, the readings that the sweep reaches from another label or from a hole."""
    width, ahead, behind = ids.shape[1], u64(step > 0), u64(step < 0)
    for i in range(width - 1):
        x, beside = u64(i) + ahead, u64(i) + behind
        own = ids[u64(y), x]
        differs = (own != ids[u64(before), x]) | (own != ids[u64(y), beside])
        differs |= not (valid[u64(top + before), x] & valid[u64(top + y), beside])
        out[x] = differs & valid[u64(top + y), x] & (contest | (own == 0))
    edge = 0 if step > 0 else width - 1
    out[edge] = ids[y, edge] != ids[before, edge]


@inline
def _choice(
    points: Floats,
    valid: Mask,
    ids: Ids,
    top: int,
    y: int,
    x: int,
    step: int,
    planes: Doubles,
    sight: Sight,
    limit: float,
    contest: bool,
) -> int:
    """The best of a pixel's own plane and the two that the sweep has just left, or 0."""
    above = _last_label(ids, valid, top, y, x, step, 0)
    beside = _last_label(ids, valid, top, y, x, 0, step)
    own, place = int(ids[u64(y), u64(x)]), place_at(points, top + y, x)
    distance, doubt = squared_distance_to(place, sight), doubt_of(sight)
    least = misfit(place, distance, planes, own, sight, limit) if own else np.inf
    own = own if least < np.inf else 0
    for rival in (above, beside if beside != above else 0):
        if not rival or rival == own:
            continue
        cost = misfit(place, distance, planes, rival, sight, limit)
        lead = least - cost
        if lead == np.inf and not contest:
            return rival
        if abs(lead) < doubt * CLEAR_LEAD:
            rivals = plane_in(planes, rival), plane_in(planes, own)
            lead += doubt * lead_in_slope(
                points, valid, top + y, x, distance, rivals[0], rivals[1], sight
            )
            lead += doubt * lead_in_neighbours(ids, y, x, rival, own)
        if lead > 0.01:  # or rounding would decide between equals
            own, least = rival, cost
    return own


@inline
def _last_label(ids: Ids, valid: Mask, top: int, y: int, x: int, down: int, right: int) -> int:
    """That of the reading before this one, across a small hole if need be."""
    for _ in range(_WIDEST_HOLE + 1):
        y, x = y - down, x - right
        if u64(y) >= u64(ids.shape[0]) or u64(x) >= u64(ids.shape[1]):
            break
        if valid[u64(top + y), u64(x)]:
            return int(ids[u64(y), u64(x)])
    return 0
