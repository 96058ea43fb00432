"""RGB pixels to planar CIELAB, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flowseg.base.arrays import Bytes, Floats, f32
from flowseg.base.jit import inline, kernel

BLOCK = 1024


@inline
def _cube_root(value: Any) -> Any:
    """A third of the exponent bits, then two of Halley's steps. Unlike libm's, it vectorises."""
    root = np.int32(f32(f32(value).view(np.int32)) * f32(1 / 3) + f32(709_921_077)).view(f32)
    for _ in range(2):
        cube = root * root * root
        root *= (cube + value + value) / (cube + cube + value)
    return root


@inline
def _compress(ratio: Any) -> Any:
    """CIELAB's f(t)."""
    knee = f32((6 / 29) ** 3)
    root = _cube_root(max(ratio, knee))
    return root if ratio > knee else ratio * f32(841 / 108) + f32(4 / 29)


@inline
def _block_to_lab(
    rgb: Floats, matrix: Floats, lightness: Floats, green_red: Floats, blue_yellow: Floats
) -> None:
    reds, greens, blues = rgb[0], rgb[1], rgb[2]
    xr, xb, yr, yb = matrix[0, 0], matrix[0, 2], matrix[1, 0], matrix[1, 2]
    zr, zb = matrix[2, 0], matrix[2, 2]
    for i in range(lightness.size):
        # Each row sums to 1. Written as differences from green, greys come out exactly neutral.
        green = greens[i]
        red, blue = reds[i] - green, blues[i] - green
        x = _compress(green + xr * red + xb * blue)
        y = _compress(green + yr * red + yb * blue)
        z = _compress(green + zr * red + zb * blue)
        lightness[i] = f32(116) * (y - f32(4 / 29))
        green_red[i] = f32(500) * (x - y)
        blue_yellow[i] = f32(200) * (y - z)


@kernel
def coded_to_lab(
    codes: NDArray[Any], decoding: Floats, matrix: Floats, lab: Floats, start: int, stop: int
) -> None:
    """Interleaved integer RGB, through a table of linear values."""
    rgb = np.empty((3, BLOCK), f32)
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        block = codes[3 * first : 3 * last]
        for i in range(last - first):
            rgb[0, i] = decoding[block[3 * i]]
            rgb[1, i] = decoding[block[3 * i + 1]]
            rgb[2, i] = decoding[block[3 * i + 2]]
        _block_to_lab(rgb, matrix, lab[0, first:last], lab[1, first:last], lab[2, first:last])


@kernel
def linear_to_lab(linear: Floats, matrix: Floats, lab: Floats, start: int, stop: int) -> None:
    """Interleaved linear RGB."""
    rgb = np.empty((3, BLOCK), f32)
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        block = linear[3 * first : 3 * last]
        for i in range(last - first):
            for channel in range(3):
                rgb[channel, i] = block[3 * i + channel]
        _block_to_lab(rgb, matrix, lab[0, first:last], lab[1, first:last], lab[2, first:last])


@inline
def _expand(root: Any) -> Any:
    return root * root * root if root > f32(6 / 29) else (root - f32(4 / 29)) * f32(108 / 841)


@kernel
def lab_to_coded(lab: Floats, matrix: Floats, encoding: Bytes, codes: Bytes) -> None:
    """The way back, to rows of RGB, through a table of even steps of light. NaN is black."""
    top = f32(len(encoding) - 1)
    for i in range(lab.shape[1]):
        root = (lab[0, i] + f32(16)) * f32(1 / 116)
        x = _expand(root + lab[1, i] * f32(1 / 500))
        y = _expand(root)
        z = _expand(root - lab[2, i] * f32(1 / 200))
        for channel in range(3):
            light = matrix[channel, 0] * x + matrix[channel, 1] * y + matrix[channel, 2] * z
            step = min(light * top + f32(0.5), top) if light > 0 else f32(0)
            codes[i, channel] = encoding[np.uint32(step)]
