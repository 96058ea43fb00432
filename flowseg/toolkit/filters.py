"""Blurs, gradients and nearest pixels."""

import math

import numpy as np
import scipy

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Floats, Ids, Mask, read_only
from flowseg.base.lanes import WIDTH
from flowseg.kernels.convolution import add_squared_gradients, convolve
from flowseg.values import Features

_AT_ONCE = 3
"""The channels that are blurred together. More would save little time, and take memory."""


def gaussian_taps(sigma: float) -> Doubles:
    """Half of a normalised Gaussian, from its centre out to four standard deviations."""
    taps = [math.exp(-0.5 * (step / sigma) ** 2) for step in range(int(4 * sigma + 0.5) + 1)]
    return np.divide(taps, 2 * sum(taps) - 1, dtype=np.float64)


def blur(planes: Floats, sigma: float, mask: Mask | None = None) -> Floats:
    """Gaussian blur of channels × rows × columns, to which masked pixels add nothing."""
    if mask is not None:
        weight = blur(mask[None].astype(np.float32), sigma)
        blurred = blur(np.where(mask, planes, np.float32(0)), sigma)
        return np.divide(blurred, weight, out=np.zeros_like(blurred), where=mask)
    if (width := planes.shape[2]) < WIDTH:  # beside its mirror image, it has the same blur
        return blur(np.concatenate([planes, planes[..., ::-1]], axis=2), sigma)[..., :width].copy()
    planes = read_only(planes, np.float32)
    taps, out = gaussian_taps(sigma).astype(np.float32), np.empty_like(planes)

    def blur_rows(start: int, stop: int) -> None:
        for plane, result in zip(planes, out):
            convolve(plane, taps, result, start, stop)

    threads.over_rows(blur_rows, planes.shape[1:])
    return out


def gradient(features: Features, sigma: float) -> Floats:
    """The length of the gradient over all channels after a blur, times sigma. 0 where masked."""
    squares = np.zeros(features.shape, np.float32)
    for first in range(0, len(features.data), _AT_ONCE):
        planes = blur(features.data[first : first + _AT_ONCE], sigma, features.mask)
        threads.over_rows(add_squared_gradients, features.shape, planes, features.mask, squares)
    np.sqrt(squares, out=squares)
    squares *= np.float32(sigma / 2)
    return squares


def nearest_in(mask: Mask) -> tuple[Ids, Ids]:
    """For each pixel, the row and column of the nearest one in a mask that has any."""
    rows, columns = scipy.ndimage.distance_transform_edt(
        ~mask, return_distances=False, return_indices=True
    )
    return rows, columns
