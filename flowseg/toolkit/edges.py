"""Gradients at a scale."""

import numpy as np

from flowseg import kernels, threads
from flowseg.arrays import Floats
from flowseg.toolkit.pixels import blur
from flowseg.values import Features


def gradient(features: Features, sigma: float) -> Floats:
    """The length of the gradient over all channels after a blur, times sigma. 0 where masked."""
    squares = np.zeros(features.shape, np.float32)
    for index in range(len(features.data)):
        (plane,) = blur(features.data[index : index + 1], sigma, features.mask)
        threads.over_rows(
            kernels.filters.add_squared_gradient, plane.shape, plane, features.mask, squares
        )
    np.sqrt(squares, out=squares)
    squares *= np.float32(sigma / 2)
    return squares
