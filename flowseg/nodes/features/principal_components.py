from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.axes import ENOUGH_POINTS, Projection, principal_axes
from flowseg.toolkit.pixels import drawn_indices
from flowseg.toolkit.shared_settings import Basis
from flowseg.values import Features


@node
def principal_components(
    features: Features,
    *,
    count: Annotated[
        int, Field(ge=1, le=256, description="How many, at most."), Useful(2, 48, log=True)
    ] = 16,
    basis: Basis = None,
) -> Features:
    """The directions in which the features vary most, as the channels pc1, pc2 and so on.

    Without a `basis` they are each picture's own. `fit` sets one from all its pictures, so that a
    model's channels mean the same in every picture.
    """
    planar = features.planar
    if features.mask is not None:
        planar = np.where(features.mask.ravel(), planar, np.float32(0))
    if basis is None:
        drawn = drawn_indices(features, ENOUGH_POINTS, seed=0)
        is_all = len(drawn) == planar.shape[1]
        projection = principal_axes(planar if is_all else planar.take(drawn, axis=1), count)
    else:
        projection = Projection.from_lines(basis, len(planar), count)
    data = projection.of(planar)
    names = tuple(f"pc{index + 1}" for index in range(len(data)))
    resolution = (min(features.resolution),) * len(data)
    return Features(data.reshape(-1, *features.shape), names, resolution, features.mask)
