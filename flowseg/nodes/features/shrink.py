from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit.resizing import shrunken
from flowseg.values.features import F


@node(store=False, resizes=True)
def shrink(
    features: F,
    *,
    pixels: Annotated[
        int,
        Field(ge=1, description="About how many to leave, at most."),
        Useful(20_000, 1_000_000, log=True),
    ] = 160_000,
) -> F:
    """Average a large picture down, so that spatial stages see every picture at a like scale."""
    height, width = features.shape
    factor = np.sqrt(pixels / (height * width))
    if factor > 0.95:
        return features
    return shrunken(features, (max(round(height * factor), 1), max(round(width * factor), 1)))
