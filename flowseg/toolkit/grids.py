"""Grids on which to estimate a density."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from flowseg.base.arrays import Doubles, read_only
from flowseg.kernels.counting import smooth_rows, spread_linearly
from flowseg.toolkit.filters import gaussian_taps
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
    spread = math.sqrt(sum(samples.extent.variances.tolist()) / len(samples.channels))
    return float(max(scale * spread, min(samples.resolution)))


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
        axes = []
        extent, margin = samples.extent, MARGIN * bandwidth
        for low, high, finest in zip(extent.low.tolist(), extent.high.tolist(), samples.resolution):
            step = max(finest, bandwidth / steps, (high - low + 2 * margin) / MAX_SIDE)
            origin = (math.floor((low - margin) / step) - 1) * step
            axes.append((origin, step, int((high + margin - origin) / step) + 3))
        origins, spacings, shape = zip(*axes)
        return cls(
            samples.channels, np.array(origins, float), np.array(spacings, float), shape, bandwidth
        )

    def histogram(self, points: Doubles, weights: Doubles) -> Doubles:
        """Each weight shared among the grid points around it."""
        is_line = len(self.shape) == 1
        grid = np.zeros((self.shape[0], 2 if is_line else self.shape[1]))
        points, weights = read_only(points, np.float64), read_only(weights, np.float64)
        if points.shape != (weights.size, len(self.shape)):
            raise ValueError("Expected a row of the grid's channels for each weight.")
        if not spread_linearly(points, weights, self.origin, self.step, grid):
            raise ValueError("The points lie outside the grid.")
        return grid[:, 0] if is_line else grid

    def smoothed(self, histogram: Doubles) -> Doubles:
        """A histogram convolved with the window."""
        smoothed = histogram.reshape(self.shape[0], -1)
        for step in self.step.tolist():  # each turn smooths the rows, and transposes
            # Sharing among neighbours has added a variance of step²/6 already.
            taps = gaussian_taps(math.sqrt(max((self.bandwidth / step) ** 2 - 1 / 6, 1e-6)))
            out = np.zeros(smoothed.shape)
            smooth_rows(read_only(smoothed, np.float64), taps, out)
            smoothed = out.T
        return smoothed.reshape(self.shape)

    def plane(self, heights: Doubles) -> Plane:
        """Heights on this grid, scaled to integrate to 1."""
        origin, step = tuple(self.origin.tolist()), tuple(self.step.tolist())
        mass = heights.sum() * math.prod(step)
        return Plane(heights / (mass or 1), self.channels, origin, step, self.bandwidth)
