"""The directions in which many channels vary most."""

from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Floats
from flowseg.kernels.products import dots, product

_SPARE_AXES, _ROUNDS = 8, 3


class Projection(NamedTuple):
    centre: Floats
    axes: Floats
    """Components × channels."""

    def of(self, planar: Floats) -> Floats:
        """Components × points."""
        along = product(self.axes, planar)
        along -= product(self.axes, self.centre[:, None])
        return along


def principal_axes(planar: Floats, count: int) -> Projection:
    """Of channels × points, by subspace iteration. Each axis has its largest weight positive."""
    channels, size = planar.shape
    centre = planar.sum(axis=1) / np.float32(max(size, 1))
    shape = min(count + _SPARE_AXES, channels), channels
    axes = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(_ROUNDS):
        along = Projection(centre, axes).of(planar)
        axes = _orthonormal(dots(along, planar) - along.sum(axis=1, keepdims=True) * centre)
    along = Projection(centre, axes).of(planar)
    turns = np.linalg.eigh(dots(along, along)).eigenvectors.T[::-1][:count]
    axes = product(turns, axes)
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
    return Projection(centre, axes * np.sign(largest))


def _orthonormal(given: Floats) -> Floats:
    """By Gram and Schmidt, as LAPACK would start threads. A row that adds nothing becomes 0."""
    rows = given.astype(np.float64)
    least = 1e-9 * np.abs(rows).max()
    for index, row in enumerate(rows):
        length = np.sqrt(np.square(row).sum())
        row *= 1 / length if length > least else 0
        later = rows[index + 1 :]
        later -= np.einsum("rc,c->r", later, row)[:, None] * row
    return rows.astype(np.float32)
