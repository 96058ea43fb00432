"""Square cells of pixels, and the pieces of planes that the flat ones make."""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids, Integers, Mask, read_only, u64
from flowseg.base.jit import kernel
from flowseg.kernels.point_moments import (
    BLOCK,
    NOTHING,
    added,
    centre_of,
    moments_in,
    moments_of,
    place_at,
    store,
)
from flowseg.nodes.planes.fits import fit
from flowseg.nodes.planes.sight import (
    EDGE_ON,
    Sight,
    blur_on,
    loudness_at,
    slant_of,
    squared_distance_to,
)
from flowseg.nodes.planes.survey import find_soles
from flowseg.values import Points

EMPTY = -1
_FEWEST = 6
"""A plane through fewer pixels tells nothing of how flat they are."""
_QUARTER = BLOCK // 2


class Cells(NamedTuple):
    side: int
    grid: Ids
    """For each cell, its row of `sums`, or EMPTY."""
    sums: Doubles


def whole_blocks(points: Points) -> Cells:
    blocks = points.block_moments
    grid = np.arange(blocks.size // 10, dtype=np.int32).reshape(blocks.shape[:2])
    return Cells(BLOCK, grid, blocks.reshape(-1, 10).copy())


def unlabelled_quarters(points: Points, ids: Ids) -> Cells:
    """Quarters of blocks, with only their readings that have no label."""
    rows, columns, _ = points.block_moments.shape
    soles, ids = np.empty((rows, columns), np.int32), read_only(ids, None)
    find_soles(ids, points.readings, soles, 0, rows)
    open_blocks = np.flatnonzero((soles <= 0) & (points.block_moments[..., 0] > 0))
    grid = np.full((2 * rows, 2 * columns), EMPTY, np.int32)
    sums = np.empty((4 * len(open_blocks), 10))
    count = _sum_unlabelled(points.data, points.readings, ids, open_blocks, grid, sums)
    return Cells(_QUARTER, grid, sums[:count])


@kernel
def _sum_unlabelled(
    points: Floats, valid: Mask, ids: Ids, blocks: Integers, grid: Ids, out: Doubles
) -> int:
    height, width = ids.shape
    count = 0
    for block in blocks:
        band, place = divmod(block, grid.shape[1] // 2)
        for quarter in range(4):
            row, column, sums = 2 * band + quarter // 2, 2 * place + quarter % 2, NOTHING
            for y in range(row * _QUARTER, min((row + 1) * _QUARTER, height)):
                for x in range(column * _QUARTER, min((column + 1) * _QUARTER, width)):
                    if valid[u64(y), u64(x)] & (ids[u64(y), u64(x)] == 0):
                        sums = added(sums, moments_of(place_at(points, y, x)), 1.0)
            if sums[0] >= _FEWEST:
                store(out, count, sums)
                grid[row, column] = count
                count += 1
    return count


@kernel
def flat_pieces(grid: Ids, sums: Doubles, sight: Sight, limit: float) -> tuple[Doubles, Ids]:
    """Each piece's pixels, and the pairs that touch. `grid` and `sums` become those of the pieces.

    A piece is a flat cell, weighted against its noise, or a square of them that lie in a plane.
    """
    pixels, squares = np.zeros(len(sums)), np.empty(len(sums))
    for cell in range(len(sums)):
        own = moments_in(sums, cell)
        plane, error = fit(own, sight)
        distance = squared_distance_to(centre_of(own), sight)
        loudness, slant = loudness_at(distance, sight), slant_of(plane, distance)
        noise = loudness * (sight.grain + 0.375 * sight.ripples) + sight.blur * slant
        if own[0] >= _FEWEST and slant < 4 * EDGE_ON and error <= limit / 3 * noise * (own[0] - 3):
            store(sums, cell, added(NOTHING, own, 1 / loudness))
            pixels[cell], squares[cell] = own[0], error / loudness
    places = grid.ravel()
    for place in range(len(places)):
        if places[place] != EMPTY and not pixels[u64(places[place])]:
            places[place] = EMPTY
    _join_squares(grid, sums, pixels, squares, sight, limit)
    return pixels, _touching(grid, len(sums))


@kernel
def _join_squares(
    grid: Ids, sums: Doubles, pixels: Doubles, squares: Doubles, sight: Sight, limit: float
) -> None:
    """Join four squares at a time, with one fit where merging them in pairs would take twenty."""
    sides = np.ones(len(sums), np.int32)
    for side in (1, 2, 4):
        for top in range(0, grid.shape[0] - 2 * side + 1, 2 * side):
            for left in range(0, grid.shape[1] - 2 * side + 1, 2 * side):
                low, right = top + side, left + side
                four = grid[top, left], grid[top, right], grid[low, left], grid[low, right]
                if min(four) == EMPTY:
                    continue
                joint, apart, count, are_whole = NOTHING, 0.0, 0.0, True
                for piece in four:
                    joint = added(joint, moments_in(sums, piece), 1.0)
                    apart, count = apart + squares[piece], count + pixels[piece]
                    are_whole &= sides[piece] == side
                if not are_whole:
                    continue
                plane, error = fit(joint, sight)
                distance = squared_distance_to(centre_of(joint), sight)
                along = min(sight.ripples * side**2, 0.3 * sight.waves) + 9 * sight.grain / count
                noise = loudness_at(distance, sight) * along + 0.1 * blur_on(plane, distance, sight)
                if error - apart <= 0.18 * limit * noise * joint[0]:
                    first = four[0]
                    pixels[four[1]] = pixels[four[2]] = pixels[four[3]] = 0
                    pixels[first], squares[first], sides[first] = count, error, 2 * side
                    store(sums, first, joint)
                    grid[top : low + side, left : right + side] = first


@kernel
def _touching(grid: Ids, cells: int) -> Ids:
    pairs, count = np.empty((2 * cells + 1, 2), np.int32), 0
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            own = grid[row, column]
            if own == EMPTY:
                continue
            for other in (grid[row, u64(max(column - 1, 0))], grid[u64(max(row - 1, 0)), column]):
                pairs[u64(count), 0], pairs[u64(count), 1] = own, other
                count += (other != own) & (other != EMPTY)
    return pairs[:count]


@kernel
def paint(labels: Ids, side: int, valid: Mask, ids: Ids) -> None:
    """Give each reading that has no label that of its cell."""
    height, width = ids.shape
    widened = np.empty(labels.shape[1] * side, np.int32)
    for band in range(len(labels)):
        if not labels[band].any():
            continue
        for cell in range(labels.shape[1]):
            for x in range(side):
                widened[u64(cell * side + x)] = labels[band, cell]
        for y in range(band * side, min((band + 1) * side, height)):
            for x in range(width):
                ids[u64(y), x] += widened[x] * (valid[u64(y), x] & (ids[u64(y), x] == 0))
