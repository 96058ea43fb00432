"""A space in which distance tells materials apart better than ΔE does.

Shading changes lightness most, and moves vivid colours much further than dull ones. So L* counts
for less, and chroma goes by its logarithm, as in CIE 1994 and DIN 99.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles
from flowseg.graph.settings import Useful
from flowseg.values import Samples

Lightness = Annotated[
    float,
    Field(ge=0.001, le=100, description="What a difference of 1 in L* counts for."),
    Useful(0.1, 1, log=True),
]
Vividness = Annotated[
    float,
    Field(ge=1, le=1e6, description="The chroma at which differences in chroma count half."),
    Useful(10, 200, log=True),
]
LIGHTNESS, VIVIDNESS = 0.25, 18.0


class Perception(NamedTuple):
    """Channels other than CIELAB's count in their resolutions."""

    scales: Doubles
    is_chroma: Doubles
    """1 for a* and b*, and otherwise 0."""
    vividness: float

    @classmethod
    def of(cls, samples: Samples, lightness: float, vividness: float) -> "Perception":
        scales = np.array([lightness if name == "L" else 1 for name in samples.channels])
        is_chroma = np.array([name in ("a", "b") for name in samples.channels], float)
        return cls(scales / samples.resolution, is_chroma, vividness)

    def seen(self, points: Doubles) -> Doubles:
        return self._with_chroma(points * self.scales, np.log1p)

    def seen_samples(self, samples: Samples) -> Samples:
        return samples.replace(points=self.seen(samples.points), resolution=(1,) * len(self.scales))

    def actual(self, points: Doubles) -> Doubles:
        """The inverse of `seen`."""
        return self._with_chroma(points.copy(), np.expm1) / self.scales

    def _with_chroma(self, points: Doubles, curve: np.ufunc) -> Doubles:
        """In place."""
        chroma = np.sqrt(np.square(points) @ self.is_chroma)
        relative = np.maximum(chroma / self.vividness, 1e-12)
        factors = curve(relative) / relative
        for channel in np.flatnonzero(self.is_chroma):
            points[:, channel] *= factors
        return points
