import math

import numpy as np

from flowseg.graph.value import Laws, Value
from flowseg.values.table import Table


class Sensor(Value):
    """Where a range image was taken from, and its noise along the rays.

    The noise is given at `distance` from the viewpoint, and grows with the distance to `power`.
    """

    viewpoint: tuple[float, ...]
    """x, y, z from `Points.origin`, and 1; or if orthographic, the unit direction to it, and 0."""
    distance: float
    """It is 1 in an orthographic view."""
    gap: float
    """Between neighbouring rays, at that distance."""
    blur: float
    """The RMS noise across the rays, at that distance."""
    power: int
    grain: float
    """The RMS noise about a block's own plane."""
    ripples: float
    """What noise adds to that in a window of 2 × 2 blocks."""
    waves: float
    """What noise adds to it over a wide surface."""

    def layout(self) -> Laws:
        yield "the viewpoint has four coordinates", len(self.viewpoint) == 4

    def laws(self) -> Laws:
        lengths = self.distance, self.gap, self.blur, self.grain, self.ripples, self.waves
        yield "all is finite", all(map(math.isfinite, (*self.viewpoint, *lengths)))
        yield "the distance, gap and blur are positive", min(lengths[:3]) > 0
        yield "noise is not negative", min(lengths) >= 0
        yield "the power is 0, 1 or 2", self.power in (0, 1, 2)

    def _repr_html_(self) -> str:
        fields = self.contents()
        numbers = dict(zip("xyzw", fields.pop("viewpoint"))) | fields
        return Table({name: np.array([part]) for name, part in numbers.items()})._repr_html_()
