from typing import Annotated

import numpy as np
from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.kotera.parzen_density import Bandwidth, BandwidthScale
from flowseg.toolkit import Grid, adaptive_bandwidth, planes_of
from flowseg.values import Density, Samples


@node
def particle_density(
    samples: Samples,
    *,
    bandwidth: Bandwidth = None,
    scale: BandwidthScale = 0.15,
    particles: Annotated[
        int | None,
        Field(
            ge=1, le=10**7, description="How many pixels leave a dot. The paper uses all (null)."
        ),
        Useful(200, 20_000, log=True),
    ] = 2000,
) -> Density:
    """The particle model: a bi-level dot at each colour, smoothed (Kotera, Eq. 15 to 17).

    Stray pixels fill the plane as images grow, so only an even sample of fixed size leaves dots.
    The σ of Eq. 17 is √2 bandwidths.
    """
    chosen = np.arange(len(samples))
    if particles is not None and samples.total > particles:
        order = np.lexsort(samples.points.T[::-1])
        draws = (np.arange(particles) + 0.5) * samples.total / particles
        chosen = order[np.searchsorted(np.cumsum(samples.counts[order]), draws)]
    planes = []
    for flat in planes_of(samples):
        grid = Grid.around(flat, bandwidth or adaptive_bandwidth(flat, scale), steps=4)
        dots = np.zeros(grid.shape)
        dots[*np.rint((flat.points[chosen] - grid.origin) / grid.step).astype(np.intp).T] = 1
        planes.append(grid.plane(grid.smoothed(dots)))
    return Density(tuple(planes), samples.channels, samples.total)
