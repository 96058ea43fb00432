import numpy as np

from flowseg.base.arrays import Ids, Integers
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.toolkit import connected
from flowseg.toolkit.regions import classes_of
from flowseg.values import Labels, Model, Outlines


@node
def outlines(labels: Labels, model: Model | None = None) -> Outlines:
    """Each connected region's outline and holes. A polygon's area is exactly its pixel count."""
    regions = connected(labels)
    framed = np.pad(regions.ids, 1)
    tops = np.count_nonzero(framed[1:] != framed[:-1])
    # Each corner ends a side that runs across, and each pair of pixels parts two regions.
    corners, rings = np.empty((4 * tops, 2), np.int32), np.empty((tops, 2), np.int64)
    owners, ends = rings[: _trace(framed, corners, rings)].T

    order = np.argsort(owners, kind="stable")
    lengths = np.diff(ends, prepend=0)[order]
    ring_ends = np.cumsum(lengths)
    places = np.arange(lengths.sum()) + np.repeat(ends[order] - ring_ends, lengths)
    names = {} if model is None else model.legend
    return Outlines(
        corners[places],
        ring_ends,
        np.cumsum(np.bincount(owners)[1:]),
        classes_of(regions, labels)[1:],
        labels.shape[::-1],
        tuple(names.get(label, "") for label in range(1, max(names, default=0) + 1)),
    )


@kernel
def _trace(framed: Ids, corners: Ids, rings: Integers) -> int:
    """Give each ring's region and the end of its corners, and return how many rings there are.

    A region's outer ring comes first, wound as GeoJSON asks. Each starts along a pixel's top.
    """
    is_passed = np.zeros(framed.shape, np.bool_)
    count = used = 0
    for top in range(1, len(framed) - 1):
        for left in range(1, framed.shape[1] - 1):
            own = framed[top, left]
            if own == 0 or framed[top - 1, left] == own or is_passed[top, left]:
                continue
            # Walk along the sides of pixels, with the outside on the left.
            y, x, down, right = top, left, 0, 1
            while not (right == 1 and is_passed[y, x]):
                is_passed[y, x] |= right == 1
                is_inside_left = framed[y + down - right, x + right + down] == own
                if not is_inside_left and framed[y + down, x + right] == own:
                    y, x = y + down, x + right
                    continue
                corners[used, 0] = x - 1 + (right + down > 0)
                corners[used, 1] = y - 1 + (down - right > 0)
                used += 1
                # Left first, so that a hole that touches the outside at a corner is its own ring.
                if is_inside_left:
                    y, x, down, right = y + down - right, x + right + down, -right, down
                else:
                    down, right = right, -down
            rings[count, 0], rings[count, 1] = own, used
            count += 1
    return count
