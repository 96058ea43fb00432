from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.values import Features, Lab


@node(store=False)
def stretch_chroma(
    lab: Lab, *, factor: Annotated[float, Field(ge=0, le=100, description="For a* and b*.")] = 1.7
) -> Features:
    """Make hue and chroma count for more than lightness, which shading changes within an object."""
    scales = np.array([1, factor, factor], np.float32)[:, None, None]
    return Features(lab.data * scales, lab.channels, lab.resolution, lab.mask)
