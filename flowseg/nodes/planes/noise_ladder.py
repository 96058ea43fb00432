"""The noise, from how far windows of doubling size scatter about their own planes.

Its variance, in squared gaps between rays, is taken as `level × loudness + blur × slant`. A window
counts only if its four quarters were flat, so that creases and jumps are not taken for waves.
"""

import numpy as np

from flowseg.base.arrays import Doubles, Integers, u64
from flowseg.base.jit import inline, kernel
from flowseg.kernels.point_moments import BLOCK, NOTHING, added, centre_of, moments_in, store
from flowseg.nodes.planes.fits import fit
from flowseg.nodes.planes.sight import EDGE_ON, Sight, loudness_of, slant_of, squared_distance_to

LEAST_BLUR = 1 / 16
"""Not even a rendered surface is placed to under a quarter of a gap."""

_BLURS = 0.0, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2
_WINDOWS = 200
_FLAT = 7.0
"""A window with this many times the usual variance holds more than noise."""
_STEEPEST = 20.0
"""Even the smoothest noise has only 16 times the variance in a window of twice the width."""
_VARIANCE, _SLANT, _DISTANCE = range(3)


@kernel
def climb(blocks: Doubles, widest: float, sight: Sight) -> tuple[int, float, Doubles]:
    """The power of distance, the blur, and the levels in blocks, 2 × 2 and the widest windows."""
    sums, side, power = blocks.copy(), BLOCK, 0
    readings = blocks[:, :, 0]
    usual_share = (readings * readings).sum() / max(readings.sum(), 1.0) / BLOCK**2

    # Each for the powers 0, 1 and 2. Where the distances are too alike to tell, 2 is likeliest.
    losses, blurs, levels = np.array([0.002, 0.001, 0.0]), np.zeros(3), np.zeros((3, 3))
    while side <= widest:
        windows = _measured(sums, max(usual_share * side**2 / 2, 6.0), sight)
        used = np.flatnonzero(windows[_DISTANCE])
        if len(used) < (1 if side == BLOCK else 4):
            break
        used = used[:: len(used) // _WINDOWS + 1].copy()
        found, misses = np.zeros(3), np.full(3, np.inf)
        for each in range(3):
            for blur in _BLURS:
                if side == BLOCK or blur == blurs[each]:
                    level, miss = _level(windows, used, each, blur, levels[each, 0], side == BLOCK)
                    if miss < misses[each]:
                        misses[each], found[each], blurs[each] = miss, level, blur
        if side > BLOCK and found[power] > _STEEPEST * (levels[power, 2] + blurs[power] + 0.01):
            break
        for each in range(3):
            losses[each] += misses[each] * min(1, len(used) / 100)
            for rung in range(min(side // BLOCK - 1, 2), 3):
                levels[each, rung] = max(levels[each, rung], found[each])
        if found[2] > 2 * levels[2, 0]:  # smooth noise comes from triangulation, whose power is 2
            losses[2] -= 0.03
        power = int(losses.argmin())
        sums = _doubled(sums, windows, power, found[power], max(blurs[power], LEAST_BLUR))
        side *= 2
    return power, max(blurs[power], LEAST_BLUR), levels[power]


@kernel
def _measured(sums: Doubles, fewest: float, sight: Sight) -> Doubles:
    """Each window's variance, slant and relative squared distance, or 0 if it cannot tell."""
    table = sums.reshape(-1, 10)
    out = np.zeros((3, len(table)))
    for i in range(len(table)):
        window = moments_in(table, i)
        plane, squares = fit(window, sight)
        distance = squared_distance_to(centre_of(window), sight)
        slant = slant_of(plane, distance)
        if window[0] >= fewest and slant < EDGE_ON:
            out[_VARIANCE, i] = max(squares, 0.0) / ((window[0] - 3) * sight.gap)
            out[_SLANT, i], out[_DISTANCE, i] = slant, distance / sight.distance
    return out


@kernel
def _level(
    windows: Doubles, used: Integers, power: int, blur: float, grain: float, is_first: bool
) -> tuple[float, float]:
    """The usual level of the windows, and how badly the law then describes them."""
    levels = np.empty(len(used))
    for j, i in enumerate(used):
        along = windows[_VARIANCE, i] - blur * windows[_SLANT, i]
        levels[j] = along / loudness_of(windows[_DISTANCE, i], power)
    usual = _ranked(levels, int((0.5 if is_first else 0.4) * len(used)))

    # Noise leaves few windows much flatter than the usual one. Trees or stairs can fill the rest.
    flattest = max(_ranked(levels, int(0.15 * len(used))) - grain, 0.0)
    level = max(min(usual, grain + (5 if is_first else 2.5) * flattest + blur), 0.0)
    miss, too_flat = 0.0, 0
    for i in used:
        seen, slant = windows[_VARIANCE, i], windows[_SLANT, i]
        expected = level * loudness_of(windows[_DISTANCE, i], power) + blur * slant
        miss += abs(expected - seen) / (expected + seen + 0.01 * slant)
        too_flat += 10 * seen < blur * slant
    if is_first and too_flat > 0.15 * len(used):
        return level, np.inf
    return level, miss / len(used) + 0.02 * blur  # between equals, noise lies along the rays


@inline
def _ranked(values: Doubles, rank: int) -> float:
    """Quickselect, which reorders the values. NumPy's takes Numba six seconds to compile."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, below = values[rank], low
        values[rank] = values[high]
        for i in range(low, high):
            value = values[u64(i)]
            values[u64(i)], values[u64(below)] = values[u64(below)], value
            below += value < pivot
        values[high], values[below] = values[below], pivot
        if below == rank:
            break
        low, high = (below + 1, high) if below < rank else (low, below - 1)
    return values[rank]  # type: ignore[no-any-return]


@kernel
def _doubled(sums: Doubles, windows: Doubles, power: int, level: float, blur: float) -> Doubles:
    """The moments of each 2 × 2 windows that are all flat."""
    rows, columns = sums.shape[0] // 2, sums.shape[1] // 2
    table, out = sums.reshape(-1, 10), np.empty((rows * columns, 10))
    for row in range(rows):
        for column in range(columns):
            total, is_flat = NOTHING, True
            for down, right in ((0, 0), (0, 1), (1, 0), (1, 1)):
                i = (2 * row + down) * sums.shape[1] + 2 * column + right
                distance = windows[_DISTANCE, i]
                usual = level * loudness_of(distance, power) + blur * windows[_SLANT, i]
                is_flat &= distance > 0 and windows[_VARIANCE, i] < _FLAT * usual
                total = added(total, moments_in(table, i), 1.0)
            store(out, row * columns + column, total if is_flat else NOTHING)
    return out.reshape(rows, columns, 10)
