"""Passes over label maps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Doubles, Floats, Ids, Integers, u64
from flowseg.base.jit import kernel


@kernel
def tally_ids(ids: NDArray[Any], tallies: Integers) -> None:
    """Tally each id in a power of two of columns by turns, so that runs do not stall on one."""
    lanes = tallies.shape[1] - 1
    for i in range(ids.size):
        tallies[np.uint32(ids[i]), i & lanes] += 1


@kernel
def look_up(ids: NDArray[Any], table: Ids, out: Ids, start: int, stop: int) -> None:
    for i in range(u64(start), u64(stop)):
        out[i] = table[ids[i]]


@kernel
def sum_by_id(
    axes: tuple[int, ...],
    planes: Floats,
    ids: Ids,
    sums: Doubles,
    start: int,
    stop: int,
) -> None:
    """Add up each id's values along every axis, and then their squares over all axes.

    `sums` has a power of two of tables, which are added to by turns.
    """
    for i in range(start, stop):
        label, squares = np.uint32(ids[np.uint64(i)]), 0.0
        for channel in range(len(axes)):
            value = np.float64(planes[channel, np.uint64(i)])
            sums[i & (len(sums) - 1), label, channel] += value
            squares += value * value
        sums[i & (len(sums) - 1), label, len(axes)] += squares


@kernel
def count_pairs(rows: Ids, columns: Ids, out: Ids) -> None:
    for i in range(rows.size):
        out[np.uint32(rows[i]), np.uint32(columns[i])] += 1


@kernel
def sum_places(ids: Ids, out: Doubles) -> None:
    """Add up each id's rows, columns and pixels."""
    for y in range(ids.shape[0]):
        for x in range(ids.shape[1]):
            label = np.uint32(ids[y, x])
            out[label, 0] += y
            out[label, 1] += x
            out[label, 2] += 1


@kernel
def note_classes(regions: Ids, ids: Ids, out: Ids) -> None:
    for i in range(regions.size):
        out[np.uint32(regions[i])] = ids[i]


@kernel
def sum_along(steps: Ids, plane: Floats, out: Doubles) -> bool:
    """Add both pixels of each step to its border's sum. False if one lies outside."""
    for step in range(steps.shape[1]):
        one, other, border = u64(steps[0, step]), u64(steps[1, step]), u64(steps[2, step])
        if max(one, other) >= u64(plane.size) or border >= u64(out.size):
            return False
        out[border] += plane[one] + plane[other]
    return True


@kernel
def list_steps(ids: Ids, size: int, keys: Integers, start: int, stop: int) -> int:
    """For each step right or down to another id, the lower id × `size` + the higher. How many."""
    (height, width), count = ids.shape, 0
    for y in range(start, stop):
        for x in range(width):
            own = ids[y, x]
            for other in (ids[y, u64(min(x + 1, width - 1))], ids[u64(min(y + 1, height - 1)), x]):
                if other != own:
                    keys[u64(count)] = min(own, other) * size + max(own, other)
                    count += 1
    return count
