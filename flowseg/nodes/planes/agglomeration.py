"""Merging neighbouring pieces into planes, by their moments alone."""

from typing import Any, NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Ids, u64
from flowseg.base.jit import inline, kernel
from flowseg.kernels.pieces import root_of
from flowseg.kernels.point_moments import (
    BLOCK,
    Moments,
    added,
    centre_of,
    dot,
    error_at,
    minus,
    moments_in,
    plane_in,
    scatter_along,
    store,
)
from flowseg.nodes.planes.fits import fit
from flowseg.nodes.planes.sight import Sight, blur_on, loudness_at, squared_distance_to, variance_on

_SQUARES, _LOUDNESS, _DISTANCE, _PIXELS = 4, 5, 6, 7
Summary = Any
"""A tuple of a piece's plane and those four."""

_LASTING_WAVES = 1 / 32
"""The share of the waves that no size of piece averages away."""
_SMOOTH_BEND = 30.0
"""Joining the halves of an even curve raises their error this many times; a crease, more."""
_SEEN_SLOTS = 4096


class Rule(NamedTuple):
    limit: float
    """The tolerance, squared."""
    least_cosine: float
    allows_bends: bool


@kernel
def agglomerate(sums: Doubles, pixels: Doubles, pairs: Ids, sight: Sight, rule: Rule) -> Ids:
    """For each piece, the one that has taken it in. All three arrays are changed on the way.

    In each round, every piece joins the neighbour that raises the squared error least.
    """
    count = len(sums)
    owners, summaries = np.arange(count, dtype=np.int32), np.empty((count, 8))
    for piece in range(count):
        if pixels[piece]:
            store(summaries, piece, _summary(moments_in(sums, piece), pixels[piece], sight))
    partners, costs = np.empty(count, np.int32), np.empty(count)
    seen = np.empty(_SEEN_SLOTS, np.int64)  # it spares most repeated pairs; the rest do no harm
    length, has_merged = len(pairs), True
    while has_merged:
        costs[:], partners[:], seen[:] = np.inf, -1, -1
        kept, has_merged = 0, False
        for pair in range(length):
            small, large = _ends(pairs, pair, owners, pixels)
            key = small * count + large
            slot = (key * 2654435761 >> 12) % _SEEN_SLOTS
            if small == large or seen[slot] == key:
                continue
            seen[slot], pairs[kept, 0], pairs[kept, 1] = key, small, large
            kept += 1
            cost = _cost(sums, summaries, small, large, sight, rule)
            for one, other in ((small, large), (large, small)):
                if 1.01 * cost < costs[u64(one)]:  # or rounding would decide between equals
                    costs[u64(one)], partners[u64(one)] = cost, other
        length = kept

        for pair in range(length):
            one, other = pairs[pair, 0], pairs[pair, 1]
            if partners[u64(one)] != other and partners[u64(other)] != one:
                continue
            small, large = _ends(pairs, pair, owners, pixels)  # they may have grown meanwhile
            if small != large and _cost(sums, summaries, small, large, sight, rule) < np.inf:
                joint = added(moments_in(sums, small), moments_in(sums, large), 1.0)
                pixels[large], pixels[small] = pixels[small] + pixels[large], 0
                store(sums, large, joint)
                store(summaries, large, _summary(joint, pixels[large], sight))
                owners[small], has_merged = large, True
    for piece in range(count):
        owners[piece] = root_of(owners, np.int32(piece))
    return owners


@inline
def _ends(pairs: Ids, pair: int, owners: Ids, pixels: Doubles) -> tuple[int, int]:
    """What the two now belong to, the smaller first."""
    a, b = root_of(owners, pairs[u64(pair), 0]), root_of(owners, pairs[u64(pair), 1])
    return (a, b) if (pixels[u64(a)], a) < (pixels[u64(b)], b) else (b, a)


@inline
def _summary(sums: Moments, pixels: float, sight: Sight) -> Summary:
    plane, squares = fit(sums, sight)
    distance = squared_distance_to(centre_of(sums), sight)
    return (*plane, squares, loudness_at(distance, sight), distance, pixels)


@inline
def _summary_in(table: Doubles, row: int) -> Summary:
    i = u64(row)
    return (*plane_in(table, row), table[i, 4], table[i, 5], table[i, 6], table[i, 7])


@inline
def _cost(
    sums: Doubles, summaries: Doubles, smaller: int, larger: int, sight: Sight, rule: Rule
) -> float:
    """What merging adds to the squared error, or infinity if the two are different planes."""
    small, own = moments_in(sums, smaller), _summary_in(summaries, smaller)
    large, other = moments_in(sums, larger), _summary_in(summaries, larger)
    joint, squares = fit(added(small, large, 1.0), sight)
    rise = squares - own[_SQUARES] - other[_SQUARES]

    # How far noise would shift and tilt the small piece. Grain soon averages out. Waves do once the
    # piece is wider than they are, which is where ripples, growing with its area, would pass them.
    ripples, grain = sight.ripples * own[_PIXELS] / BLOCK**2, sight.grain / own[_PIXELS]
    waves = sight.waves * (_LASTING_WAVES + sight.waves / (sight.waves + 1.7 * ripples + 1e-300))
    blur = blur_on(joint, own[_DISTANCE], sight)
    shift = own[_LOUDNESS] * (waves + grain) + 0.6 * blur
    tilt = own[_LOUDNESS] * (min(ripples, waves) + grain) + 0.15 * blur

    is_parallel = dot(own, other) >= rule.least_cosine * np.sqrt(dot(own, own) * dot(other, other))
    allowed = rule.limit * small[0]
    if rise <= allowed * shift:
        agrees = is_parallel or scatter_along(small, minus(own, other)) <= allowed * tilt
    elif rule.allows_bends and is_parallel:
        variance = variance_on(joint, other[_DISTANCE], sight)
        is_near = squares <= rule.limit * variance * (small[0] + large[0])
        agrees = is_near and _is_one_warped_surface(small, own, large, other, rise, shift, sight)
    else:
        agrees = False
    return rise + 0.01 * blur * small[0] if agrees else np.inf  # among exact fits, the smallest


@inline
def _is_one_warped_surface(
    small: Moments,
    own: Summary,
    large: Moments,
    other: Summary,
    rise: float,
    shift: float,
    sight: Sight,
) -> bool:
    """Real sensors and tables are a little warped. Unlike a crease, that shows in each piece."""
    warp = 0.0
    for sums, summary in ((small, own), (large, other)):
        beyond_grain = summary[_SQUARES] / (sums[0] * summary[_LOUDNESS]) - sight.grain
        warp += own[_LOUDNESS] * max(beyond_grain, 0.0)

    # At a step, the same plane is in front at both centres.
    here, there = -error_at(centre_of(small), other), error_at(centre_of(large), own)
    is_step = here * there > 0 and min(here * here, there * there) > warp + shift
    return not is_step and rise <= _SMOOTH_BEND * warp * small[0]
