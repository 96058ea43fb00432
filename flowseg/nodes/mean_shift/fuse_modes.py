from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Features, Labels


@node
def fuse_modes(
    features: Features,
    *,
    distance: Annotated[
        float, Field(ge=0, le=1e6, description="In ΔE, for CIELAB."), Useful(0.5, 6, log=True)
    ] = 3.0,
) -> Labels:
    """Regions of pixels that are linked by neighbours with nearly the same features."""
    data, (height, width) = np.where(features.valid, features.data, 0), features.shape
    # Pixels at the even places, and the links between them at the odd ones.
    grid = np.zeros((2 * height - 1, 2 * width - 1), np.bool_)
    grid[::2, ::2] = features.valid
    grid[1::2, ::2] = np.square(np.diff(data, axis=1)).sum(axis=0) <= distance * distance
    grid[::2, 1::2] = np.square(np.diff(data, axis=2)).sum(axis=0) <= distance * distance
    return Labels(scipy.ndimage.label(grid)[0][::2, ::2].astype(np.int32), features.mask)
