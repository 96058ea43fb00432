from typing import Generic, NamedTuple, TypeVar

import numpy as np

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.values import Features

F = TypeVar("F", bound=Features)


class Smoothed(NamedTuple, Generic[F]):
    features: F
    roughness: Features


@node
def peer_group_filter(features: F) -> Smoothed[F]:
    """Average each pixel with the neighbours that are like it, as JSEG does first.

    `roughness` is each pixel's distance from the furthest of them.
    """
    out, reach = np.zeros_like(features.data), np.zeros(features.shape, np.float32)
    arguments = features.data, features.mask, out, reach
    threads.over_rows(kernels.jseg.peer_groups, features.shape, *arguments)
    roughness = Features(reach[None], ("roughness",), (min(features.resolution),), features.mask)
    return Smoothed(features.with_data(out), roughness)
