from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from flowseg.base import srgb
from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values import Image

Box = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]

_KELVINS = np.geomspace(2700, 15_000, 64)
_LAMP_TOLERANCE = 0.025
"""In CIE 1960 u, v. It admits fluorescent tubes' green, and glowing bodies down to 2250 K."""


@node(store=False, masks=True, selective=True)
def white_balance(
    image: Image,
    *,
    patch: Annotated[
        Box,
        Field(description="The grey patch: left, top, width, height in pixels."),
        Useful(1, 4000, log=True),
    ],
    lightness: Annotated[
        float | None,
        Field(ge=1, le=100, description="Its true L*, to correct the exposure too."),
        Useful(30, 97),
    ] = None,
    hide_patch: Annotated[bool, Field(description="Mask it, so that it is not measured.")] = True,
) -> Image:
    """Scale red, green and blue in linear light so that a grey patch is neutral.

    A patch whose colour is not that of grey under a lamp or the sky is refused.
    """
    left, top, width, height = patch
    box = np.s_[top : top + height, left : left + width]
    if top + height > image.shape[0] or left + width > image.shape[1]:
        raise InputError(f"the patch runs outside the picture's {image.shape[1]}×{image.shape[0]}.")
    if not image.valid[box].any():
        raise InputError("the patch is empty or masked. Balance before masking.")
    linear = image.pixels
    if not image.linear:
        linear = srgb.decoding_table(int(np.iinfo(linear.dtype).max))[linear]
    grey = np.median(linear[box][image.valid[box]], axis=0)
    if grey.min() < 1e-3 or (not image.linear and grey.max() >= 1):
        raise InputError("the patch is black or overexposed, so its colour cannot be measured.")
    if _distance_from_lamps(grey) > _LAMP_TOLERANCE:
        raise InputError(
            f"the patch is #{srgb.encode(grey).tobytes().hex()}, a colour that no ordinary light "
            "gives to grey. Has the card moved?"
        )
    target = srgb.TO_XYZ[1] @ grey if lightness is None else srgb.linear_from_lab([lightness, 0, 0])
    balanced = Image(linear * (target / grey).astype(np.float32), image.mask, linear=True)
    outside = np.ones(image.shape, np.bool_)
    outside[box] = False
    return balanced.masked(outside) if hide_patch else balanced


def _distance_from_lamps(linear: Floats) -> float:
    """From the colours of glowing bodies, by Krystek's (1985) fit of the Planckian locus."""
    x, y, z = srgb.TO_XYZ @ linear * (0.95047, 1, 1.08883)
    powers = _KELVINS ** np.arange(3)[:, None]
    u = (0.860117757, 1.54118254e-4, 1.28641212e-7) @ powers
    u /= (1, 8.42420235e-4, 7.08145163e-7) @ powers
    v = (0.317398726, 4.22806245e-5, 4.20481691e-8) @ powers
    v /= (1, -2.89741816e-5, 1.61456053e-7) @ powers
    scale = x + 15 * y + 3 * z
    return float(np.hypot(4 * x / scale - u, 6 * y / scale - v).min())
