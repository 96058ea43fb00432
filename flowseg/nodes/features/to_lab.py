"""CIELAB, as it is and with its chroma stretched."""

from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import lab_of
from flowseg.toolkit.tiling import locally
from flowseg.values import Features, Image, Lab


@node(store=False)
def to_lab(image: Image) -> Lab:
    """CIELAB under D65. Colours outside sRGB's gamut are kept."""
    return locally(lab_of, image, reach=0)


@node(store=False)
def stretch_chroma(
    lab: Lab,
    *,
    factor: Annotated[
        float, Field(ge=0, le=100, description="For a* and b*."), Useful(0.5, 4, log=True)
    ] = 1.7,
) -> Features:
    """Make hue and chroma count for more than lightness, which shading changes within an object."""
    scales = np.array([1, factor, factor], np.float32)[:, None, None]
    return Features(lab.data * scales, lab.channels, lab.resolution, lab.mask)
