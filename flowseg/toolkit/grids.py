"""Grids on which to estimate a density."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from flowseg import kernels
from flowseg.arrays import Doubles
from flowseg.toolkit.pixels import gaussian_taps
from flowseg.values import Plane, Samples

MAX_SIDE = 400
MARGIN = 4
"""In bandwidths, on each side of the samples."""


def planes_of(samples: Samples) -> list[Samples]:
    """The samples in each pair of channels: a*b*, a*L* and b*L* for CIELAB."""
    names = ("a", "b", "L") if samples.channels == ("L", "a", "b") else samples.channels
    return [samples.select(pair) for pair in combinations(names, min(2, len(names)))]


def adaptive_bandwidth(samples: Samples, scale: float) -> float:
    """A share of the samples' spread about their mean, and no less than their resolution."""
    return float(max(scale * np.sqrt(samples.extent.variances.mean()), min(samples.resolution)))


@dataclass(frozen=True)
class Grid:
    """Points at origin + index × step, which cover some samples and the window around them."""

    channels: tuple[str, ...]
    origin: Doubles
    step: Doubles
    shape: tuple[int, ...]
    bandwidth: float

    @classmethod
    def around(cls, samples: Samples, bandwidth: float, steps: int = 2) -> "Grid":
        """For samples in one or two channels, with up to `steps` grid steps in a bandwidth."""
        low, high = (
            samples.extent.low - MARGIN * bandwidth,
            samples.extent.high + MARGIN * bandwidth,
        )
        step = np.maximum(
            np.maximum(samples.resolution, bandwidth / steps), (high - low) / MAX_SIDE
        )
        origin = (np.floor(low / step) - 1) * step
        shape = tuple(int(size) + 3 for size in (high - origin) / step)
        return cls(samples.channels, origin, step, shape, bandwidth)

    def histogram(self, points: Doubles, weights: Doubles) -> Doubles:
        """Each weight shared among the grid points around it."""
        is_line = len(self.shape) == 1
        grid = np.zeros((self.shape[0], 2 if is_line else self.shape[1]))
        given = Samples(points, weights, self.channels, tuple(self.step))
        if not kernels.cells.spread_linearly(
            given.points, given.counts, self.origin, self.step, grid
        ):
            raise ValueError("The points lie outside the grid.")
        return grid[:, 0] if is_line else grid

    def smoothed(self, histogram: Doubles) -> Doubles:
        """A histogram convolved with the window."""
        for axis, step in enumerate(self.step):
            # Sharing among neighbours has added a variance of step²/6 already.
            taps = gaussian_taps(np.sqrt(max((self.bandwidth / step) ** 2 - 1 / 6, 1e-6)))
            lines = np.moveaxis(histogram, axis, 0)
            flat = np.ascontiguousarray(lines).reshape(len(lines), -1)
            out = np.zeros_like(flat)
            kernels.cells.smooth_rows(flat, taps, out)
            histogram = np.moveaxis(out.reshape(lines.shape), 0, axis)
        return histogram

    def plane(self, heights: Doubles) -> Plane:
        """Heights on this grid, scaled to integrate to 1."""
        mass = heights.sum() * self.step.prod()
        origin, step = tuple(self.origin.tolist()), tuple(self.step.tolist())
        return Plane(heights / (mass or 1), self.channels, origin, step, self.bandwidth)
