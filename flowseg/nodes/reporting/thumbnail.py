from typing import Annotated, TypeVar

from pydantic import Field

from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.values.raster import Raster

R = TypeVar("R", bound=Raster)


@node(resizes=True)
def thumbnail(
    raster: R,
    *,
    side: Annotated[
        int, Field(ge=1, description="The most pixels a side."), Useful(32, 1024, log=True)
    ] = 256,
) -> R:
    """Every nth row and column of any pixel-sized value."""
    step = -(-max(raster.shape) // side)
    return raster.with_planes(lambda planes: planes[..., ::step, ::step].copy())
