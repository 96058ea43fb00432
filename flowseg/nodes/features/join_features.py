import math
from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.interpolation import interpolate
from flowseg.values import Features

Weight = Annotated[
    float,
    Field(ge=0, le=1000, description="What each of its resolutions counts for."),
    Useful(0.1, 3, log=True),
]
_MOST_CHANNELS_ENLARGED = 64


@node(store=False)
def join_features(
    first: Features, second: Features, *, first_weight: Weight = 1.0, second_weight: Weight = 1.0
) -> Features:
    """The channels of both, all at the first's finest resolution. A name that is taken gets "_2".

    If one is coarser, as a backbone's patches are, it is enlarged smoothly to span the other.
    """
    shape = max(first.shape, second.shape, key=math.prod)
    if any(f.shape != shape and len(f.data) > _MOST_CHANNELS_ENLARGED for f in (first, second)):
        raise InputError(
            f"over {_MOST_CHANNELS_ENLARGED} channels are too many to enlarge. "
            "Take their principal_components first."
        )
    names, resolution = list(first.channels), min(first.resolution)
    for name in second.channels:
        while name in names:
            name += "_2"
        names.append(name)
    data = np.empty((len(names), *shape), np.float32)
    joined = Features(data, tuple(names), (resolution,) * len(names))
    parts = np.split(data, [len(first.data)])
    for features, weight, part in zip((first, second), (first_weight, second_weight), parts):
        joined = joined.masked(interpolate(features, part))
        part *= (weight * resolution / np.array(features.resolution, np.float32))[:, None, None]
    return joined
