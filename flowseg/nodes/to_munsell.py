from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg import kernels, threads
from flowseg.graph.node import node
from flowseg.toolkit import lab_of
from flowseg.values import Image, Munsell

_HUE_OFFSET = 0.95


@node(store=False)
def to_munsell(
    image: Image,
    *,
    polar: Annotated[
        bool, Field(description="Give the paper's H, V, C, in which hue wraps and greys have none.")
    ] = False,
) -> Munsell:
    """Munsell colour by Miyahara and Yoshida's transform, as value and Cartesian chroma."""
    lab = lab_of(image).planar
    data = np.empty((3, *image.shape), np.float32)
    threads.over_chunks(kernels.colour.lab_to_munsell, lab.shape[1], lab, data.reshape(3, -1))
    if not polar:
        return Munsell(data, mask=image.mask)
    value, s1, s2 = data
    hue = (np.degrees(np.arctan2(0 - s2, s1 + 0)) / 3.6 - _HUE_OFFSET) % 100
    return Munsell(
        np.stack([hue, value, np.hypot(s1, s2)]), ("H", "V", "C"), (1, 0.1, 0.2), image.mask
    )
