from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.values import Seeds


@node
def merge_peaks(
    seeds: Seeds,
    *,
    min_distance: Annotated[
        float, Field(ge=0, description="The paper's d_min: in ΔE, for CIELAB.")
    ] = 20.0,
) -> Seeds:
    """Unite seeds that lie close together in the same plane (Kotera, "Multiple Peaks").

    The heaviest stands for the others, and takes their weight.
    """
    known, points = seeds.known_channels, seeds.points * seeds.known_channels
    weights, is_free = seeds.weights.copy(), np.ones(len(seeds), np.bool_)
    kept = []
    for index in np.argsort(-seeds.weights, kind="stable"):
        if is_free[index]:
            is_near = np.square(points - points[index]).sum(axis=1) <= min_distance * min_distance
            united = is_free & is_near & (known == known[index]).all(axis=1)
            weights[index] = seeds.weights[united].sum()
            is_free &= ~united
            kept.append(index)
    return seeds.replace(weights=weights).take(np.array(kept, np.intp))
