"""Iterated conditional modes, pixel by pixel."""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Floats, Ids, Mask
from flowseg.base.jit import inline, kernel


class Energy(NamedTuple):
    """What a label costs at a pixel. The first four have a row for each component."""

    means: Floats
    whitenings: Floats
    biases: Floats
    outlier_costs: Floats
    """Of rejecting a pixel whose likeliest class this is. If it is empty, none is rejected."""
    likeliest: Ids
    beta: float


@inline
def _cost(planes: Floats, y: int, x: int, means: Floats, whitenings: Floats, index: int) -> float:
    """Half the squared Mahalanobis distance."""
    total = 0.0
    for row in range(planes.shape[0]):
        along = 0.0
        for column in range(row + 1):
            along += whitenings[index, row, column] * (planes[column, y, x] - means[index, column])
        total += along * along
    return total / 2


@kernel
def settle_interiors(ids: Ids, pixelwise: Ids, unsettled: Mask, start: int, stop: int) -> None:
    """Settle the pixels whose own values and eight neighbours all speak for the class they have."""
    for y in range(max(start, 1), min(stop, len(ids) - 1)):
        above, row, below, decided = ids[y - 1], ids[y], ids[y + 1], pixelwise[y]
        inner = unsettled[y, 1:]
        for x in range(row.size - 2):
            own = row[x + 1]
            differences = own ^ decided[x + 1]
            for step in range(3):
                differences |= own ^ above[x + step] | own ^ row[x + step] | own ^ below[x + step]
            inner[x] = (differences != 0) | (own == 0)


@kernel
def icm_sweep(
    planes: Floats,
    mask: Mask | None,
    energy: Energy,
    ids: Ids,
    unsettled: Mask,
    parity: int,
    start: int,
    stop: int,
) -> int:
    """Give each unsettled pixel in every other row its cheapest label. Returns how many changed.

    Rows of one parity are not neighbours, so their order, and the threads, make no difference.
    """
    means, whitenings, biases, outlier_costs, likeliest, beta = energy
    height, width = ids.shape
    components, changed = biases.size, 0
    candidates, votes = np.empty(12, np.int32), np.zeros(components + 1, np.int32)
    for y in range(start + (start + parity) % 2, stop, 2):
        top, bottom = max(y - 1, 0), min(y + 2, height)
        for x in range(width):
            if not unsettled[y, x]:
                continue
            unsettled[y, x] = False
            own, best = ids[y, x], likeliest[y, x]
            if own > components or (mask is not None and not mask[y, x]):
                continue
            left, right = max(x - 1, 0), min(x + 2, width)

            # Count the neighbours' votes. The winner is one of theirs, or own, 0 or likeliest.
            candidates[0], candidates[1], candidates[2], count = own, 0, best, 3
            for row in range(top, bottom):
                for column in range(left, right):
                    label = ids[row, column]
                    is_valid = mask is None or mask[row, column]
                    if label <= components and is_valid and (row != y or column != x):
                        candidates[count] = label
                        count += votes[label] == 0 and label != own and label != best
                        votes[label] += 1

            # Choose the cheapest candidate.
            winner, least = own, np.inf
            for place in range(count):
                label = candidates[place]
                if label:
                    cost = _cost(planes, y, x, means, whitenings, label - 1) + biases[label - 1]
                else:
                    cost = outlier_costs[best - 1] if outlier_costs.size else np.inf
                if cost - beta * votes[label] < least - 1e-5:
                    winner, least = label, cost - beta * votes[label]
            for place in range(count):
                votes[candidates[place]] = 0

            if winner != own:  # which unsettles the neighbours
                ids[y, x] = winner
                changed += 1
                for row in range(top, bottom):
                    for column in range(left, right):
                        unsettled[row, column] = True
    return changed
