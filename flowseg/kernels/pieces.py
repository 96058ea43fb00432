"""Connected pieces, by union and find."""

from typing import Any

import numpy as np

from flowseg.base.arrays import Doubles, Ids, Integers, u64
from flowseg.base.jit import inline, kernel


@inline
def root_of(parents: Ids, member: Any) -> Any:
    while parents[u64(member)] != member:
        parents[u64(member)] = parents[u64(parents[u64(member)])]
        member = parents[u64(member)]
    return member


@inline
def _unite(parents: Ids, one: int, other: int) -> None:
    """Under the lower root."""
    one, other = root_of(parents, one), root_of(parents, other)
    parents[u64(max(one, other))] = min(one, other)


@inline
def _number_roots(parents: Ids, count: int) -> None:
    """Each member's parent becomes its root's place among the roots."""
    roots = 0
    for member in range(count):
        is_root = parents[member] == member
        parents[member] = roots if is_root else parents[u64(parents[member])]
        roots += is_root


@kernel
def number_pieces(ids: Ids, reach: int, out: Ids) -> None:
    """In reading order, with 0 left as it is. A `reach` of 1 lets corners connect."""
    height, width = ids.shape
    parents, count = np.empty(ids.size + 1, np.int32), 1
    # The runs of one id in this row and the last: where each starts, and its member.
    starts, members = np.empty((2, width + 1), np.int32), np.empty((2, width), np.int32)
    parents[0], runs = 0, 0
    for y in range(height):
        now, last, runs_above, runs = y % 2, 1 - y % 2, runs, 1
        starts[now, 0] = 0
        for x in range(u64(width - 1)):
            starts[now, u64(runs)] = x + u64(1)
            runs += ids[y, x + u64(1)] != ids[y, x]
        starts[now, runs], first_above = width, 0

        for run in range(runs):
            left, right = starts[now, run], starts[now, run + 1]
            own, member = ids[y, u64(left)], 0
            while first_above < runs_above and starts[last, first_above + 1] + reach <= left:
                first_above += 1
            for above in range(first_above, runs_above if own else 0):
                if starts[last, above] >= right + reach:
                    break
                if ids[y - 1, u64(starts[last, above])] == own:
                    if member:
                        _unite(parents, member, members[last, above])
                    member = members[last, above]
            if own and not member:
                member = parents[count] = count
                count += 1
            members[now, run] = member
            for x in range(u64(left), u64(right)):
                out[y, x] = member
    _number_roots(parents, count)
    for y in range(height):
        for x in range(width):
            out[y, x] = parents[u64(out[y, x])]


@kernel
def number_groups(links: Integers, groups: Ids) -> None:
    """Members that rows of `links` join get one number, in the order of their first members."""
    for member in range(groups.size):
        groups[member] = member
    for link in range(len(links)):
        _unite(groups, links[link, 0], links[link, 1])
    _number_roots(groups, groups.size)


@kernel
def find_best(groups: Integers, values: Doubles, best: Integers) -> None:
    """For each group, from -1, the index of its first largest value."""
    for index in range(groups.size):
        group = u64(groups[index])
        if best[group] < 0 or values[index] > values[best[group]]:
            best[group] = index
