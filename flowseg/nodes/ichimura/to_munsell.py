from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, f32
from flowseg.base.jit import kernel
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
    threads.over_chunks(_lab_to_munsell, lab.shape[1], lab, data.reshape(3, -1))
    if not polar:
        return Munsell(data, mask=image.mask)
    value, s1, s2 = data
    hue = (np.degrees(np.arctan2(0 - s2, s1 + 0)) / 3.6 - _HUE_OFFSET) % 100
    return Munsell(
        np.stack([hue, value, np.hypot(s1, s2)]), ("H", "V", "C"), (1, 0.1, 0.2), image.mask
    )


@kernel
def _lab_to_munsell(lab: Floats, out: Floats, start: int, stop: int) -> None:
    """V, S1 and S2. The transform's f(t) is 11.6 times CIELAB's, less 1.6."""
    lightness, green_red, blue_yellow = lab[0, start:stop], lab[1, start:stop], lab[2, start:stop]
    values, s1, s2 = out[0, start:stop], out[1, start:stop], out[2, start:stop]
    for i in range(values.size):
        m1, m2 = f32(11.6 / 500) * green_red[i], f32(-0.4 * 11.6 / 200) * blue_yellow[i]
        inverse = f32(1) / np.sqrt(m1 * m1 + m2 * m2 + f32(1e-20))
        values[i] = f32(0.1) * lightness[i]
        s1[i] = (f32(8.88) + f32(0.966) * m1 * inverse) * m1
        s2[i] = (f32(8.025) + f32(2.558) * m2 * inverse) * m2
