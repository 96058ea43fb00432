"""The sRGB colour space, and CIELAB relative to its D65 white."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flowseg.base.arrays import Bytes, Doubles, Floats

CHROMATICITIES = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
"""x and y of white, red, green and blue."""

_PRIMARIES = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
TO_XYZ = _PRIMARIES / _PRIMARIES.sum(axis=1, keepdims=True)
"""From linear RGB to XYZ divided by the white point."""


def decode(encoded: NDArray[Any]) -> Doubles:
    """Linear light, from sRGB values of 0..1."""
    curved = ((np.abs(encoded) + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(encoded > 0.04045, curved, encoded / 12.92))


def encode(linear: NDArray[Any]) -> Bytes:
    """8-bit sRGB, clipped to its gamut."""
    linear = np.clip(linear, 0, 1)
    encoded = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.asarray(np.rint(255 * encoded), np.uint8)


@cache
def decoding_table(highest: int) -> Floats:
    return decode(np.arange(highest + 1) / highest).astype(np.float32)


@cache
def encoding_table() -> Bytes:
    return encode(np.linspace(0, 1, 2**16))


def linear_from_lab(lab: ArrayLike) -> Doubles:
    """Unclipped linear RGB, from colours with L*, a*, b* along the last axis."""
    lightness, a, b = np.moveaxis(np.asarray(lab), -1, 0)
    y = (lightness + 16) / 116
    roots = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * (108 / 841))
    return np.asarray(xyz @ np.linalg.inv(TO_XYZ).T.astype(xyz.dtype))


def from_lab(lab: ArrayLike) -> Bytes:
    return encode(linear_from_lab(lab))


def to_lab(encoded: Doubles) -> Doubles:
    """One colour of 0..1. Whole pictures go through a kernel instead."""
    xyz = TO_XYZ @ decode(encoded)
    x, y, z = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * (841 / 108) + 4 / 29)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def hex_codes(lab: ArrayLike) -> NDArray[np.str_]:
    """Such as "#3a7d2c", for each row of CIELAB."""
    return np.array([f"#{colour.tobytes().hex()}" for colour in from_lab(lab)], "U7")
