from functools import cached_property

import numpy as np

from flowseg.base import threads
from flowseg.base.arrays import Doubles, Mask, read_only
from flowseg.graph.value import Laws
from flowseg.kernels.point_moments import BLOCK
from flowseg.kernels.range_passes import sum_blocks
from flowseg.values.features import Features


class Points(Features):
    """The place in space that each pixel sees. The resolution is the usual gap between pixels."""

    channels: tuple[str, ...] = ("x", "y", "z")
    resolution: tuple[float, ...] = (1.0, 1.0, 1.0)
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    """What `data` is measured from. See `Depth.origin`."""

    def layout(self) -> Laws:
        yield "channels are x, y, z", self.channels == ("x", "y", "z")
        yield "the origin is x, y, z", len(self.origin) == 3
        yield from super().layout()

    @cached_property
    def readings(self) -> Mask:
        """`valid`, as kernels take it."""
        return read_only(self.valid, None)

    @cached_property
    def block_moments(self) -> Doubles:
        """For each block of 8 × 8 pixels, the sums of 1, x, y, z, xx, xy, xz, yy, yz and zz."""
        rows, columns = (-(-side // BLOCK) for side in self.shape)
        sums = np.empty((rows, columns, 10))
        threads.over_chunks(sum_blocks, rows, self.data, self.readings, sums, least=24)
        return read_only(sums, None)
