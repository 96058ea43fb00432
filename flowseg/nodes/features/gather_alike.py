from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.kernels.products import dots, product
from flowseg.toolkit.pixels import drawn_indices
from flowseg.values.features import F

_MOST_OTHERS = 4096


@node
def gather_alike(
    features: F,
    *,
    reach: Annotated[
        float,
        Field(ge=0.01, le=100, description="The window's σ, as a share of the features' spread."),
        Useful(0.15, 0.6, log=True),
    ] = 0.35,
) -> F:
    """Move each vector to the mean of those like it, wherever they are in the picture.

    This is one step of a random walk on their affinities, which keeps what spectral clustering
    would find. A patch that straddles two things goes over to one. It is meant for coarse features,
    and is slow at a picture's full size.
    """
    others = features.planar.take(drawn_indices(features, _MOST_OTHERS, seed=0), axis=1)
    if not others.size:
        return features
    centre = others.mean(axis=1, keepdims=True)
    spread = max(float(np.sqrt(others.var(axis=1).sum())), min(features.resolution))
    sigma = np.float32(reach * spread)
    others = (others - centre) / sigma
    own = (np.where(features.valid.ravel(), features.planar, centre) - centre) / sigma
    half_squares = np.square(others).sum(axis=0) / 2

    def moved(start: int, stop: int) -> Floats:
        parts = []
        for first in range(start, stop, 64):
            weights = product(own[:, first : min(first + 64, stop)].T, others) - half_squares
            weights -= weights.max(axis=1, keepdims=True)
            np.exp(np.maximum(weights, -30, out=weights), out=weights)
            parts.append(dots(others, weights) / weights.sum(axis=1))
        return np.hstack(parts)

    data = np.hstack(threads.over_chunks(moved, own.shape[1], least=256)) * sigma + centre
    return features.with_data(data.reshape(features.data.shape))
