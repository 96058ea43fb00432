"""Small pictures, for people to look at."""

from typing import Annotated, Literal, TypeVar

import numpy as np
from pydantic import Field

from flowseg.base import srgb
from flowseg.drawing import rasters
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import class_means, lab_of
from flowseg.values import Image, Labels, Picture
from flowseg.values.raster import Raster

R = TypeVar("R", bound=Raster)


@node
def preview(
    image: Image,
    labels: Labels,
    *,
    style: Annotated[
        Literal["mean", "distinct", "borders"],
        Field(description="Mean colours; contrasting ones; or mean colours and drawn borders."),
    ] = "mean",
) -> Picture:
    """The picture beside its classes. Rejected pixels are black and masked ones chequered."""
    image.require_same_size(labels)
    small = Labels(rasters.shrink(labels.ids), rasters.shrink(labels.valid))
    palette = None
    if style != "distinct":
        sample = Image(rasters.shrink(image.pixels), linear=image.linear)
        palette = srgb.from_lab(class_means(lab_of(sample), small)[1])
    panels = [image.thumbnail(), small.thumbnail(palette)]
    if style == "borders":
        edge = rasters.outline(small.ids)
        panels[0] = np.where(edge[..., None], np.array([255, 240, 0], np.uint8), panels[0])
    return Picture.from_png(rasters.png(rasters.side_by_side(*panels)))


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
