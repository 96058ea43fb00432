from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base.arrays import Ids
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import borders, class_means, connected
from flowseg.toolkit.regions import best_in_each, classes_of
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
    sums = None if features is None else class_means(features, pieces)[1] * sizes[:, None]
    least = max(min_pixels, min_share * labels.area)
    pairs, lengths = borders(pieces)
    pairs, lengths = np.concatenate([pairs, pairs[:, ::-1]]), np.tile(lengths, 2)
    classes = classes_of(pieces, labels)
    groups: Ids = np.arange(len(sizes), dtype=np.int32)

    while (is_small := sizes[pairs[:, 0]] < least).any():
        pairs, lengths = pairs[is_small], lengths[is_small]
        # Each small piece picks its cheapest neighbour, and the chains that this makes unite.
        if features is not None and sums is not None:
            means = sums / np.maximum(sizes, 1)[:, None] / features.resolution
            costs = np.square(means[pairs[:, 0]] - means[pairs[:, 1]]).sum(axis=1)
        else:
            same = np.unique(pairs @ [len(sizes), 1], return_inverse=True)[1]
            costs = -np.bincount(same, lengths)[same]
        joins = pairs[best_in_each(pairs[:, 0], -costs)]
        graph = scipy.sparse.coo_array((np.ones(len(joins)), tuple(joins.T)), (len(sizes),) * 2)
        count, merged = scipy.sparse.csgraph.connected_components(graph, directed=False)

        classes = classes[best_in_each(merged, sizes)]  # that of the largest piece
        sizes = np.bincount(merged, sizes, count).astype(np.int64)
        if sums is not None:
            sums = np.column_stack([np.bincount(merged, column, count) for column in sums.T])
        groups, pairs = merged[groups], merged[pairs].astype(np.int64)
        is_border = pairs[:, 0] != pairs[:, 1]
        pairs, lengths = pairs[is_border], lengths[is_border]
    return pieces.relabelled(classes[groups])
