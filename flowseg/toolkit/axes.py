"""The directions in which many channels vary most."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flowseg.base.arrays import Floats
from flowseg.errors import InputError
from flowseg.kernels.products import dots, product
from flowseg.toolkit.pixels import drawn_indices
from flowseg.values import Features

ENOUGH_POINTS = 8192
_SPARE_AXES, _ROUNDS = 8, 3


class Projection(NamedTuple):
    centre: Floats
    axes: Floats
    """Components × channels."""

    @classmethod
    def from_lines(cls, lines: tuple[str, ...], channels: int, count: int) -> "Projection":
        """From a `basis` setting, with up to `count` of its axes."""
        try:
            rows = np.loadtxt(lines, np.float32, ndmin=2)
        except ValueError as error:
            raise InputError(f"`basis` is not lines of numbers: {error}") from None
        if len(rows) < 2 or rows.shape[1] != channels or not np.isfinite(rows).all():
            raise InputError(
                f"each line of `basis` needs a number for each of {channels} channels."
            )
        return cls(rows[0], rows[1 : count + 1])

    def as_lines(self) -> list[str]:
        return [" ".join(f"{number:.6g}" for number in row) for row in np.vstack(self)]

    def of(self, planar: Floats) -> Floats:
        """Components × points."""
        along = product(self.axes, planar)
        along -= product(self.axes, self.centre[:, None])
        return along


AxesFinder = Callable[[Floats, int], Projection]


def projected(
    features: Features, basis: tuple[str, ...] | None, count: int, find: AxesFinder, points: int
) -> Features:
    """As pc1, pc2 and so on: along a `basis`, or the axes found in so many of its own pixels."""
    planar = features.planar
    if features.mask is not None:
        planar = np.where(features.mask.ravel(), planar, np.float32(0))
    if basis is None:
        drawn = drawn_indices(features, points, seed=0)
        is_all = len(drawn) == planar.shape[1]
        projection = find(planar if is_all else planar.take(drawn, axis=1), count)
    else:
        projection = Projection.from_lines(basis, len(planar), count)
    data = projection.of(planar)
    names = tuple(f"pc{index + 1}" for index in range(len(data)))
    resolution = (min(features.resolution),) * len(data)
    return Features(data.reshape(-1, *features.shape), names, resolution, features.mask)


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
