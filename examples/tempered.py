"""A density of your own: Parzen's, with each colour counted by the root of its pixels."""

from typing import Annotated

from pydantic import Field

import flowseg
from flowseg import Useful
from flowseg.toolkit import Grid, planes_of
from flowseg.values import Density, Samples


@flowseg.node
def tempered_density(
    samples: Samples,
    *,
    bandwidth: Annotated[float, Field(ge=1, le=50, description="In ΔE."), Useful(1, 12)] = 3.0,
    power: Annotated[float, Field(ge=0, le=1, description="1 is Parzen's."), Useful(0, 1)] = 0.5,
) -> Density:
    """A density in which small objects stand out more than they do in Parzen's."""
    planes = []
    for flat in planes_of(samples):
        grid = Grid.around(flat, bandwidth)
        planes.append(grid.plane(grid.smoothed(grid.histogram(flat.points, flat.counts**power))))
    return Density(tuple(planes), samples.channels, samples.total)
