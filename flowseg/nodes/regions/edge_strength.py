from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import blur
from flowseg.toolkit.filters import gradient
from flowseg.values import Features

Sigma = Annotated[
    float,
    Field(ge=0.1, le=100, description="A standard deviation, in pixels."),
    Useful(0.4, 4, log=True),
]


@node(store=False)
def edge_strength(
    features: Features,
    *,
    sigma: Sigma = 1.0,
    surround: Annotated[
        float | None,
        Field(ge=0.1, le=100, description="The σ within which edges quiet each other."),
        Useful(2, 40, log=True),
    ] = 10.0,
) -> Features:
    """The gradient at σ and 2σ, divided by 1 plus its own blur, so that texture is quiet."""
    strength = (gradient(features, sigma) + gradient(features, 2 * sigma))[None]
    strength /= np.float32(2 * min(features.resolution))
    if surround:
        strength /= 1 + blur(strength, surround, features.mask)
    return Features(strength, ("edge",), (0.01,), features.mask)
