"""Matching two sets of boundary pixels one to one."""

import heapq
from typing import Any

import numpy as np

from flowseg.base.arrays import Doubles, Ids, Integers, Mask
from flowseg.base.jit import kernel

_UNMATCHED = 200.0
"""What leaving a pair out costs, in radii: so much, that as many as possible are matched."""


def matched(found: Mask, true: Mask, radius: float) -> Mask:
    """Which pixels of `found`, in reading order, have partners in `true` within the radius.

    Of the matchings with the most pairs, it is one with the least distance in all.
    """
    reach = int(radius)
    down, across = np.indices((2 * reach + 1, 2 * reach + 1)) - reach
    distances = np.hypot(down, across)
    is_near = distances <= radius
    padded = np.pad(found, reach)
    count = int(np.count_nonzero(found))
    numbers = np.full(padded.size, -1, np.int32)
    numbers[padded.ravel()] = np.arange(count)
    offsets = (down * padded.shape[1] + across)[is_near]
    edges = _edges(np.flatnonzero(np.pad(true, reach)), numbers, offsets, distances[is_near])
    return _assign(*edges, count, _UNMATCHED * max(radius, 1.0)) >= 0


@kernel
def _edges(
    places: Integers, numbers: Ids, offsets: Integers, distances: Doubles
) -> tuple[Integers, Ids, Doubles]:
    """Where each row's edges start, and each edge's column and cost."""
    starts = np.zeros(len(places) + 1, np.int64)
    for row, place in enumerate(places):
        starts[row + 1] = starts[row]
        for offset in offsets:
            starts[row + 1] += numbers[place + offset] >= 0
    columns, costs, edge = np.empty(starts[-1], np.int32), np.empty(starts[-1]), 0
    for place in places:
        for offset, distance in zip(offsets, distances):
            if numbers[place + offset] >= 0:
                columns[edge], costs[edge], edge = numbers[place + offset], distance, edge + 1
    return starts, columns, costs


@kernel
def _assign(starts: Integers, columns: Ids, costs: Doubles, count: int, penalty: float) -> Integers:
    """Each column's row, or -1, by shortest augmenting paths. A row can stay out, at a penalty."""
    rows = len(starts) - 1
    row_of, column_of = np.full(count, -1), np.full(rows, -1)
    prices, paid = np.zeros(count), np.zeros(rows)  # `paid` is the cost of a row's edge
    reached, via, via_cost = np.full(count, np.inf), np.zeros(count, np.int64), np.zeros(count)
    is_settled = np.zeros(count, np.bool_)
    for first in range(rows):
        queue, touched = [(0.0, 0)][:0], [0][:0]
        row, base, end, leaving, length = first, 0.0, -1, first, np.inf
        while True:  # Dijkstra's search, from row to column, and back to the row that holds it
            if base + penalty < length:
                leaving, length = row, base + penalty
            for edge in range(starts[row], starts[row + 1]):
                column: Any = np.int64(columns[edge])
                total = base + costs[edge] + prices[column]
                if total < min(reached[column], length) and not is_settled[column]:
                    if reached[column] == np.inf:
                        touched.append(column)
                    reached[column], via[column], via_cost[column] = total, row, costs[edge]
                    heapq.heappush(queue, (total, column))
            while queue and is_settled[queue[0][1]]:
                heapq.heappop(queue)
            if not queue or queue[0][0] >= length:
                break
            total, column = heapq.heappop(queue)
            is_settled[column] = True
            if row_of[column] < 0:
                end, length = column, total
                break
            row = row_of[column]
            base = total - paid[row] - prices[column]

        for column in touched:
            if is_settled[column]:
                prices[column] += length - reached[column]
            reached[column], is_settled[column] = np.inf, False
        if end < 0:
            end, column_of[leaving] = column_of[leaving], -1
        while end >= 0:
            row = via[end]
            row_of[end], paid[row] = row, via_cost[end]
            column_of[row], end = end, column_of[row]
    return row_of
