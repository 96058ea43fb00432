"""Measures of what a blur averages away. Roots keep one strong edge from counting for too much."""

import numpy as np

from flowseg.base.arrays import Floats
from flowseg.nodes.taught.pyramids import halved, smoothed
from flowseg.toolkit import blur
from flowseg.values import Features

_FINEST = 0.1
"""The resolution of such a root, where that of its source is 1."""


def roughness(features: Features) -> Features:
    """The first channel's finest detail, two levels up."""
    first = features.data[:1]
    detail = blur(first, 1, features.mask)
    np.subtract(detail, first, out=detail, where=True if features.mask is None else features.mask)
    np.sqrt(np.abs(detail, out=detail), out=detail)
    resolution = _FINEST * features.resolution[0] ** 0.5
    return smoothed(halved(halved(Features(detail, ("roughness",), (resolution,), features.mask))))


def variation(features: Features, blurred: Features) -> Features:
    """Each channel's standard deviation."""
    offsets = np.zeros_like(blurred.data)
    np.subtract(features.data, blurred.data, out=offsets, where=features.valid)
    names = tuple(f"{name}_variation" for name in features.channels)
    resolution = tuple(_FINEST * step**0.5 for step in features.resolution)
    variances = smoothed(
        Features(np.square(offsets, out=offsets), names, resolution, features.mask)
    )
    return variances.with_data(_fourth_root(variances.data))


def slopes(features: Features, blurred: Features) -> list[Features]:
    """Across the main direction and along it, one and two levels up. A line has only the first.

    They are from the eigenvalues of the structure tensor of all the channels.
    """
    products = np.zeros((3, *features.shape), np.float32)
    for plane, step in zip(blurred.data, features.resolution):
        framed = np.pad(plane / np.float32(2 * step), 1, "edge")
        down, right = framed[2:, 1:-1] - framed[:-2, 1:-1], framed[1:-1, 2:] - framed[1:-1, :-2]
        for total, product in zip(products, (down * down, right * right, down * right)):
            total += product
    tensor, found = Features(products, ("yy", "xx", "xy"), (1, 1, 1), features.mask), []
    for _ in range(2):
        tensor = halved(tensor)
        yy, xx, xy = smoothed(tensor).data
        gap = np.hypot(yy - xx, 2 * xy)
        eigenvalues = np.stack([yy + xx + gap, np.maximum(yy + xx - gap, 0)])
        found.append(Features(_fourth_root(eigenvalues), ("across", "along"), (_FINEST,) * 2))
    return found


def _fourth_root(values: Floats) -> Floats:
    roots = np.sqrt(values)
    return np.sqrt(roots, out=roots)
