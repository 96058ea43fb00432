from collections.abc import Sequence

import numpy as np

from flowseg import drawing
from flowseg.base.arrays import Doubles
from flowseg.graph.value import Laws, Value, array_of
from flowseg.values.channels import are_names
from flowseg.values.mixture import Mixture
from flowseg.values.seeds import Seeds


class Plane(Value):
    """A density over two channels (or one), sampled at origin + index × step along each."""

    heights: Doubles = array_of(np.float64)
    channels: tuple[str, ...]
    origin: tuple[float, ...]
    step: tuple[float, ...]
    bandwidth: float
    """The window's standard deviation."""

    def layout(self) -> Laws:
        yield "it has one or two channels", are_names(self.channels) and len(self.channels) <= 2
        yield (
            "each channel has an axis, an origin and a step",
            self.heights.ndim == len(self.channels) == len(self.origin) == len(self.step),
        )
        yield "the grid is not empty", self.heights.size > 0

    def laws(self) -> Laws:
        yield "the bandwidth is positive", 0 < self.bandwidth < np.inf
        yield "a density is finite", np.isfinite(self.heights).all()
        yield "a density is not negative", (self.heights >= 0).all()
        mass = self.heights.sum() * np.prod(self.step)
        yield (
            "a density integrates to 1, or to 0 if no pixel is valid",
            min(mass, abs(mass - 1)) < 0.01,
        )

    def axes(self) -> list[Doubles]:
        """The coordinates of the grid points along each channel."""
        along = zip(self.origin, self.step, self.heights.shape)
        return [origin + step * np.arange(size, dtype=np.float64) for origin, step, size in along]

    def png(self, context: Sequence[Value] = ()) -> bytes:
        return Density((self,), self.channels, 0).png()


class Density(Value):
    """Densities of `pixels` feature vectors in some planes, under a Gaussian window."""

    planes: tuple[Plane, ...]
    channels: tuple[str, ...]
    pixels: float

    def layout(self) -> Laws:
        yield "channels have distinct names", are_names(self.channels)
        yield (
            "its planes cover its channels",
            {name for plane in self.planes for name in plane.channels} == set(self.channels),
        )

    def laws(self) -> Laws:
        yield "pixels are not negative", 0 <= self.pixels < np.inf

    def png(self, context: Sequence[Value] = ()) -> bytes:
        """As Kotera's Fig. 2, with the nearest seeds and centres in `context`."""
        seeds = (v.marks() for v in context if isinstance(v, Seeds) and v.channels == self.channels)
        centres = (
            v.means for v in context if isinstance(v, Mixture) and v.channels == self.channels
        )
        planes = [(plane.channels, plane.axes(), plane.heights) for plane in self.planes]
        return drawing.plots.density(planes, self.channels, next(seeds, None), next(centres, None))
