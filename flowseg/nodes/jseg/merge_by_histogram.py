from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import borders
from flowseg.toolkit.regions import histograms_of
from flowseg.values import Labels


@node
def merge_by_histogram(
    labels: Labels,
    classes: Labels,
    *,
    threshold: Annotated[
        float,
        Field(ge=0, le=2, description="The largest Euclidean distance to merge at."),
        Useful(0.1, 0.9),
    ] = 0.4,
) -> Labels:
    """Merge the adjacent regions with the nearest class histograms, as JSEG ends."""
    counts = histograms_of(labels, classes)[:, 1:].astype(np.float64)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    pairs, owners = borders(labels)[0], np.arange(len(counts))
    distances = np.linalg.norm(shares[pairs[:, 0]] - shares[pairs[:, 1]], axis=1)
    ends = np.argsort(pairs.ravel(), kind="stable")
    own_borders = np.split(ends // 2, np.searchsorted(pairs.ravel()[ends], owners[1:]))
    merges = []
    while len(pairs) and distances[nearest := distances.argmin()] <= threshold:
        kept, gone = pairs[nearest].tolist()
        merges.append((kept, gone))
        counts[kept] += counts[gone]
        shares[kept] = counts[kept] / max(counts[kept].sum(), 1)
        changed = np.concatenate([own_borders[kept], own_borders[gone]])
        one, other = np.where(pairs[changed] == gone, kept, pairs[changed]).T
        pairs[changed, 0], pairs[changed, 1] = one, other
        apart = np.linalg.norm(shares[one] - shares[other], axis=1)
        distances[changed] = np.where(one == other, np.inf, apart)
        own_borders[kept], own_borders[gone] = changed[one != other], changed[:0]
    for kept, gone in reversed(merges):
        owners[gone] = owners[kept]
    return labels.relabelled(owners)
