from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base import threads
from flowseg.base.arrays import Floats, f32, read_only, u64
from flowseg.base.jit import kernel
from flowseg.graph.node import node
from flowseg.values import Features, Image

_FLARE = 10 / 255
"""Added to each code, so that the noise of black does not grow without bound."""
_SCALE = 50
"""Makes a step of 1 about as large as one of CIELAB's, in the middle tones."""


@node(store=False)
def log_colours(image: Image) -> Features:
    """Opponent colours from the logarithms of red, green and blue: `light`, `red` and `yellow`.

    Brighter or warmer light then adds the same to every pixel, and leaves contrasts as they are.
    """
    codes = read_only(image.in_eight_bits() if image.linear else image.pixels, None)
    levels = np.linspace(0, 1, np.iinfo(codes.dtype).max + 1)
    table = (_SCALE * np.log1p(levels / _FLARE)).astype(np.float32)
    data = np.empty((3, *image.shape), np.float32)
    threads.over_chunks(_opponents, data[0].size, codes.ravel(), table, data.reshape(3, -1))
    return Features(data, ("light", "red", "yellow"), (1.0, 1.0, 1.0), image.mask)


@kernel
def _opponents(codes: NDArray[Any], table: Floats, out: Floats, start: int, stop: int) -> None:
    for i in range(u64(start), u64(stop)):
        first = u64(3) * i
        red, green = table[codes[first]], table[codes[first + u64(1)]]
        blue = table[codes[first + u64(2)]]
        out[0, i] = (red + green + blue) * f32(1 / 3)
        out[1, i] = f32(2) * (red - green)
        out[2, i] = f32(0.5) * (red + green) - blue
