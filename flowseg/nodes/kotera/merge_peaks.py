import math
from typing import Annotated

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Seeds


@node
def merge_peaks(
    seeds: Seeds,
    *,
    min_distance: Annotated[
        float,
        Field(ge=0, description="The paper's d_min: in ΔE, for CIELAB."),
        Useful(4, 50, log=True),
    ] = 20.0,
) -> Seeds:
    """Unite seeds that lie close together in the same plane (Kotera, "Multiple Peaks").

    The heaviest stands for the others, and takes their weight.
    """
    known, weights = seeds.known_channels.tolist(), seeds.weights.tolist()
    points = (seeds.points * seeds.known_channels).tolist()
    kept: list[int] = []
    for index in sorted(range(len(seeds)), key=lambda index: -weights[index]):
        for other in kept:
            is_near = math.dist(points[index], points[other]) <= min_distance
            if is_near and known[index] == known[other]:
                weights[other] += weights[index]
                break
        else:
            kept.append(index)
    return seeds.replace(weights=weights).take(kept)
