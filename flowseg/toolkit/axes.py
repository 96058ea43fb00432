"""The directions in which many channels vary most."""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Floats
from flowseg.kernels.products import dots

_SPARE_AXES, _ROUNDS = 8, 3


class Projection(NamedTuple):
    centre: Floats
    axes: Floats
    """Components × channels."""


def principal_axes(planar: Floats, count: int) -> Projection:
    """Of channels × points, by subspace iteration. Each axis has its largest weight positive."""
    channels, size = planar.shape
    centre = planar.sum(axis=1) / np.float32(max(size, 1))
    offsets = planar - centre[:, None]
    points = np.ascontiguousarray(offsets.T)
    shape = min(count + _SPARE_AXES, channels), channels
    axes = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(_ROUNDS):
        axes = np.linalg.qr(dots(offsets, dots(points, axes)).T).Q.T
    along = dots(points, axes)
    turns = np.linalg.eigh(dots(along, along)).eigenvectors.T[::-1][:count]
    axes = dots(axes.T, turns)
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
    return Projection(centre, axes * np.sign(largest))
