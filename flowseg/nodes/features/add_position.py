from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Features


@node(store=False)
def add_position(
    features: Features,
    *,
    weight: Annotated[
        float,
        Field(ge=0.001, le=1000, description="The longer side's length, in 100 resolutions."),
        Useful(0.1, 10, log=True),
    ] = 1.0,
) -> Features:
    """Append each pixel's coordinates as the channels `column` and `row`."""
    if {"column", "row"} & set(features.channels):
        raise InputError("the features have a position already.")
    resolution = min(features.resolution)
    step = 100 * weight * resolution / max(features.shape)
    rows, columns = np.indices(features.shape, np.float32) * np.float32(step)
    return Features(
        np.concatenate([features.data, [columns, rows]]),
        (*features.channels, "column", "row"),
        (*features.resolution, resolution, resolution),
        features.mask,
    )
