from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.axes import ENOUGH_POINTS, Projection, principal_axes
from flowseg.toolkit.pixels import drawn_indices
from flowseg.toolkit.resolutions import SPREAD
from flowseg.toolkit.shared_settings import Basis, Channels
from flowseg.values import Features

_REACH = 25 * SPREAD
"""Hot pixels are brought in to here, so that cells can be counted."""


@node(store=False)
def scale_bands(
    features: Features,
    *,
    channels: Channels = None,
    others: Annotated[
        bool, Field(description="Allow other channels besides those. If not, they are refused.")
    ] = True,
    count: Annotated[
        int, Field(ge=1, le=6, description="How many components, at most."), Useful(1, 6)
    ] = 6,
    basis: Basis = None,
) -> Features:
    """Any channels as a few principal components, about as large as a photograph's CIELAB.

    Each channel counts in its resolutions, so its unit does not matter. Without a `basis` the
    components are each picture's own. `fit` sets one from all its pictures, and the `channels` too.
    """
    if not others and channels and (unknown := set(features.channels) - set(channels)):
        raise InputError(f'it has a band "{min(unknown)}", which the fitted pictures did not have.')
    features = features.select(channels or features.channels)
    planar = features.planar
    if features.mask is not None:
        planar = np.where(features.mask.ravel(), planar, np.float32(0))
    if basis is None:
        drawn = planar.take(drawn_indices(features, 4 * ENOUGH_POINTS, seed=0), axis=1)
        projection = balanced_axes(drawn, features.resolution, count)
    else:
        projection = Projection.from_lines(basis, len(planar), count)
    data = projection.of(planar)
    np.clip(data, -_REACH, _REACH, out=data)
    names = tuple(f"pc{index + 1}" for index in range(len(data)))
    return Features(data.reshape(-1, *features.shape), names, (1.0,) * len(data), features.mask)


def balanced_axes(planar: Floats, resolution: ArrayLike, count: int) -> Projection:
    """Of channels × points. What many bands repeat does not drown what a few of them show.

    The largest component is shrunk to the usual spread, and the others by less. None is enlarged,
    which would enlarge its noise.
    """
    steps = np.asarray(resolution, np.float32)
    if not planar.size:
        planar = np.zeros((len(steps), 1), np.float32)
    middle = np.median(planar, axis=1)
    scaled = np.clip((planar - middle[:, None]) / steps[:, None], -_REACH, _REACH)
    found = principal_axes(scaled, count)
    spreads = np.maximum(found.of(scaled).std(axis=1), 1e-6)
    factors = np.minimum(SPREAD / np.sqrt(spreads * spreads.max()), 1)
    return Projection(middle + found.centre * steps, found.axes * factors[:, None] / steps)
