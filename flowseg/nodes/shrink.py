from typing import Annotated, TypeVar

import numpy as np
import PIL.Image
from pydantic import Field

from flowseg import threads
from flowseg.arrays import Floats
from flowseg.graph.node import node
from flowseg.values import Features

F = TypeVar("F", bound=Features)


@node(store=False)
def shrink(
    features: F,
    *,
    pixels: Annotated[int, Field(ge=1, description="About how many to leave, at most.")] = 160_000,
) -> F:
    """Average a large picture down, so that spatial stages see every picture at a like scale."""
    height, width = features.shape
    factor = np.sqrt(pixels / (height * width))
    if factor > 0.95:
        return features
    size = max(round(width * factor), 1), max(round(height * factor), 1)

    def averaged(plane: Floats) -> Floats:
        plane = plane if features.mask is None else np.where(features.mask, plane, np.float32(0))
        return np.asarray(PIL.Image.fromarray(plane).resize(size, PIL.Image.Resampling.BOX))

    data, mask = np.stack(threads.each(averaged, list(features.data))), None
    if features.mask is not None:
        share = averaged(np.ones(features.shape, np.float32))
        mask = share > 0
        np.divide(data, share, out=data, where=mask)
    return features.replace(data=data, mask=mask).with_data(data)
