from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.axes import ENOUGH_POINTS, Projection, principal_axes, projected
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
    find = partial(balanced_axes, resolution=features.resolution)
    found = projected(features, basis, count, find, 4 * ENOUGH_POINTS)
    data = np.clip(found.data, -_REACH, _REACH)
    return found.replace(data=data, resolution=(1.0,) * len(data))


def balanced_axes(planar: Floats, count: int, resolution: ArrayLike) -> Projection:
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
