from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from flowseg import srgb
from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.values import Image

Box = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt]


@node(store=False)
def white_balance(
    image: Image,
    *,
    patch: Annotated[Box, Field(description="The grey patch: left, top, width, height in pixels.")],
    lightness: Annotated[
        float | None, Field(ge=1, le=100, description="Its true L*, to correct the exposure too.")
    ] = None,
    hide_patch: Annotated[bool, Field(description="Mask it, so that it is not measured.")] = True,
) -> Image:
    """Scale red, green and blue in linear light so that a grey patch is neutral."""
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
    target = srgb.TO_XYZ[1] @ grey if lightness is None else srgb.linear_from_lab([lightness, 0, 0])
    balanced = Image(linear * (target / grey).astype(np.float32), image.mask, linear=True)
    outside = np.ones(image.shape, np.bool_)
    outside[box] = False
    return balanced.masked(outside) if hide_patch else balanced
