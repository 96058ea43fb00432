from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.base.arrays import Doubles
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import Grid, adaptive_bandwidth, planes_of
from flowseg.values import Density, Samples

Bandwidth = Annotated[
    float | None,
    Field(ge=0.001, le=1e4, description="The window's standard deviation, or adapt to the image."),
    Useful(1, 8, log=True),
]


BandwidthScale = Annotated[
    float,
    Field(gt=0, le=10, description="The adaptive window, as a share of each plane's spread."),
    Useful(0.04, 0.5, log=True),
]


@node
def parzen_density(
    samples: Samples,
    *,
    bandwidth: Bandwidth = None,
    scale: BandwidthScale = 0.15,
    h1: Annotated[
        float | None,
        Field(gt=0, le=1e5, description="Without a bandwidth, use the paper's h₁/√n for n pixels."),
        Useful(300, 3000, log=True),
    ] = None,
    direct: Annotated[
        bool, Field(description="Sum Eq. 8 at each grid point, rather than convolve a histogram.")
    ] = False,
) -> Density:
    """The Parzen-window density in each plane of two channels (Kotera, Eq. 8).

    The window is the Gaussian of Eq. 6, normalised to integrate to 1.
    """
    if bandwidth is None and h1 is not None:
        bandwidth = float(max(h1 / np.sqrt(max(samples.total, 1)), min(samples.resolution)))
    planes = []
    for flat in planes_of(samples):
        grid = Grid.around(flat, bandwidth or adaptive_bandwidth(flat, scale))
        if direct:
            planes.append(grid.plane(_direct_sum(grid, flat)))
        else:
            planes.append(grid.plane(grid.smoothed(grid.histogram(flat.points, flat.counts))))
    return Density(tuple(planes), samples.channels, samples.total)


def _direct_sum(grid: Grid, samples: Samples) -> Doubles:
    heights = np.zeros(grid.shape)
    axes = grid.plane(heights).axes()
    widths = np.maximum(grid.bandwidth, grid.step / 4)  # or the grid would miss the windows
    for start in range(0, len(samples), 1024):
        points, counts = samples.points[start : start + 1024], samples.counts[start : start + 1024]
        windows = [
            np.exp(-0.5 * np.square((axis - column[:, None]) / width))
            for axis, column, width in zip(axes, points.T, widths)
        ]
        weighted = windows[0] * counts[:, None]
        if len(windows) == 2:
            heights += np.einsum("ni,nj->ij", weighted, windows[1])
        else:
            heights += weighted.sum(axis=0)
    return heights
