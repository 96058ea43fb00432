"""Passes over label maps."""

import numpy as np

from flowseg.base.arrays import Doubles, Floats, Ids, Integers
from flowseg.base.jit import kernel


@kernel
def tally_ids(ids: Ids, tallies: Integers) -> None:
    """Tally each id in a power of two of columns by turns, so that runs do not stall on one."""
    lanes = tallies.shape[1] - 1
    for i in range(ids.size):
        tallies[np.uint32(ids[i]), i & lanes] += 1


@kernel
def look_up(ids: Ids, table: Ids, out: Ids, start: int, stop: int) -> None:
    chunk, result = ids[start:stop], out[start:stop]
    for i in range(chunk.size):
        result[i] = table[np.uint32(chunk[i])]


@kernel
def sum_by_id(
    axes: tuple[int, ...],
    planes: Floats,
    ids: Ids,
    sums: Doubles,
    start: int,
    stop: int,
) -> None:
    """Add up each id's values along every axis, and then their squares over all axes."""
    for i in range(start, stop):
        label, squares = np.uint32(ids[np.uint64(i)]), 0.0
        for channel in range(len(axes)):
            value = np.float64(planes[channel, np.uint64(i)])
            sums[label, channel] += value
            squares += value * value
        sums[label, len(axes)] += squares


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
