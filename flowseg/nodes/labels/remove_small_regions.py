from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import borders, class_means, connected
from flowseg.toolkit.regions import best_in_each, classes_of, linked_groups
from flowseg.values import Features, Labels


@node
def remove_small_regions(
    labels: Labels,
    features: Features | None = None,
    *,
    min_pixels: Annotated[
        int, Field(ge=0, description="A connected piece with fewer goes."), Useful(0, 500)
    ] = 0,
    min_share: Annotated[
        float,
        Field(ge=0, le=1, description="So does one with less of the unmasked area."),
        Useful(1e-5, 0.05, log=True),
    ] = 0.0005,
) -> Labels:
    """Merge each small connected piece into a neighbour, until none is left.

    It joins the nearest in mean features, or without features the one with the longest border.
    Pixels at 0 stay there, and so does a piece that touches no other.
    """
    if features is not None and features.mask is not None:
        labels.require_same_size(features)
        labels = labels.masked(features.mask)
    pieces = connected(labels)
    sizes = pieces.counts()
    sums = None if features is None else class_means(features, pieces)[1].T * sizes
    least = max(min_pixels, min_share * labels.area)
    pairs, lengths = borders(pieces)
    ones, others, lengths = pairs.T.ravel(), pairs.T[::-1].ravel(), np.tile(lengths, 2)
    classes = classes_of(pieces, labels)
    groups = np.arange(len(sizes))

    while len(open_borders := np.flatnonzero((sizes < least)[ones] & (ones != others))):
        ones, others, lengths = ones[open_borders], others[open_borders], lengths[open_borders]
        # Each small piece picks its cheapest neighbour, and the chains that this makes unite.
        if features is not None and sums is not None:
            means = sums / np.maximum(sizes, 1) / np.array(features.resolution)[:, None]
            costs = sum(np.square(channel[ones] - channel[others]) for channel in means)
        else:
            same = np.unique(ones * len(sizes) + others, return_inverse=True)[1]
            costs = -np.bincount(same, lengths)[same]
        joins = best_in_each(ones, np.negative(costs))
        merged = linked_groups(np.column_stack([ones[joins], others[joins]]), len(sizes)).astype(
            int
        )

        classes = classes[best_in_each(merged, sizes)]  # that of the largest piece
        sizes = np.bincount(merged, sizes).astype(np.int64)
        if sums is not None:
            sums = np.array([np.bincount(merged, channel) for channel in sums])
        groups, ones, others = merged[groups], merged[ones], merged[others]
    return pieces.relabelled(classes[groups])
