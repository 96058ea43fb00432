from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.taught.pyramids import halved, smoothed
from flowseg.nodes.taught.textures import roughness, slopes, variation
from flowseg.values import Features, Layered


@node(store=False)
def surroundings(
    features: Features,
    more: Features | None = None,
    *,
    levels: Annotated[
        int,
        Field(ge=0, le=12, description="How many blurs: of 2 pixels, 4, 8 and so on."),
        Useful(0, 8),
    ] = 5,
    texture: Annotated[
        bool, Field(description="Add roughness, variation and slopes, at some of the levels.")
    ] = True,
) -> Layered:
    """The features with their blurs at several scales, named such as `light@8`.

    `more` are added as they are, and may be of any size, as a backbone's patches are.
    """
    pyramid = [features]
    for _ in range(levels):
        pyramid.append(halved(pyramid[-1]))
    blurs = [smoothed(each) for each in pyramid[1:]]
    layers = [_at(level, each) for level, each in enumerate(blurs, 1)]
    of_edges = []
    for level in range(0, levels - 1, 2) if texture else ():
        layers.append(_at(level + 2, roughness(pyramid[level])))
        of_edges.append(_at(level + 1, variation(pyramid[level + 1], blurs[level])))
    if texture and levels >= 3:
        of_edges += map(_at, (2, 3), slopes(pyramid[1], blurs[0]))
    layers += of_edges
    if more is not None:
        layers.append(_apart_from(features, more))
    # Each blur lies as many channels after the one before it as there are features.
    blurred, added = levels * len(features.channels), sum(len(each.channels) for each in layers)
    finer = (*range(blurred), *[-1] * (added - blurred))
    own = features.data, features.channels, features.resolution, features.mask
    return Layered(*own, tuple(layers), finer, tuple(n for each in of_edges for n in each.channels))


def _at(level: int, layer: Features) -> Features:
    return layer.replace(channels=tuple(f"{name}@{2**level}" for name in layer.channels))


def _apart_from(features: Features, more: Features) -> Features:
    """With no mask, and under other names."""
    is_taken = set(more.channels) & set(features.channels)
    names = tuple(f"{name}_2" if is_taken else name for name in more.channels)
    data = more.data if more.mask is None else np.where(more.mask, more.data, smoothed(more).data)
    return Features(data, names, more.resolution)
