from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from flowseg import drawing
from flowseg.base.arrays import Doubles, Floats, read_only
from flowseg.graph.value import Laws, Value, array_of
from flowseg.kernels.counting import measure_extent
from flowseg.values.channels import are_names, indices_of


class Extent(NamedTuple):
    low: Doubles
    high: Doubles
    variances: Doubles


class Samples(Value):
    """What fitting stages see: feature vectors as rows, each standing for a number of pixels."""

    points: Doubles = array_of(np.float64)
    counts: Doubles = array_of(np.float64)
    channels: tuple[str, ...]
    resolution: tuple[float, ...]

    @classmethod
    def none(cls, channels: tuple[str, ...]) -> "Samples":
        return cls(np.zeros((0, len(channels))), np.zeros(0), channels, (1,) * len(channels))

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def total(self) -> float:
        """The number of pixels."""
        return float(self.counts.sum())

    @cached_property
    def planar(self) -> Floats:
        """Channels × samples."""
        return read_only(self.points.T, np.float32)

    @cached_property
    def extent(self) -> Extent:
        """Of each channel; zeros if there are no samples."""
        found = np.zeros((3, len(self.channels)))
        if len(self):
            measure_extent(self.points, self.counts, found)
        found.flags.writeable = False
        return Extent(*found)

    def totals_by(self, groups: ArrayLike, count: int = 0) -> Doubles:
        """The pixels in each group, given each sample's group from 0."""
        return np.asarray(np.bincount(np.asarray(groups), self.counts, count), np.float64)

    def layout(self) -> Laws:
        yield "channels have distinct names", are_names(self.channels)
        yield "each channel has a resolution", len(self.channels) == len(self.resolution)
        yield "resolutions are positive", all(step > 0 for step in self.resolution)
        yield (
            "points are samples × channels, each with a count",
            self.points.shape == (*self.counts.shape, len(self.channels)) and self.counts.ndim == 1,
        )

    def laws(self) -> Laws:
        yield "points are finite", np.isfinite(self.points).all()
        yield "counts are positive", (np.isfinite(self.counts) & (self.counts > 0)).all()

    def select(self, channels: Sequence[str]) -> "Samples":
        """Only these channels, in this order."""
        if tuple(channels) == self.channels:
            return self
        indices = indices_of(channels, self.channels, "samples")
        resolution = tuple(self.resolution[index] for index in indices)
        return Samples(self.points.take(indices, axis=1), self.counts, tuple(channels), resolution)

    def thinned(self, count: int) -> "Samples":
        """At most `count` of the points, drawn evenly by pixel and reweighted to the same total."""
        if len(self) <= count:
            return self
        # The golden ratio's multiples jitter the draws, which could otherwise fall in step with
        # the grid of cells.
        draws = np.arange(count) + np.arange(count) * 0.6180339887 % 1
        share = self.total / count
        drawn = np.minimum(np.searchsorted(np.cumsum(self.counts), draws * share), len(self) - 1)
        chosen, times = np.unique(drawn, return_counts=True)
        return self.replace(points=self.points[chosen], counts=times * share)

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return drawing.plots.feature_space(self.points, self.counts, self.channels, self.resolution)
