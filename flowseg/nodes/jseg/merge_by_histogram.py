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
    while distances.min(initial=np.inf) <= threshold:
        kept, gone = pairs[distances.argmin()]
        counts[kept] += counts[gone]
        shares[kept] = counts[kept] / max(counts[kept].sum(), 1)
        owners[owners == gone] = pairs[pairs == gone] = kept
        changed = (pairs == kept).any(axis=1)
        one, other = pairs[changed].T
        distances[changed] = np.linalg.norm(shares[one] - shares[other], axis=1)
        distances[pairs[:, 0] == pairs[:, 1]] = np.inf
    return labels.relabelled(owners)
