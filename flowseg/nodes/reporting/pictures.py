"""Pictures, for people to look at."""

from typing import Annotated, Literal, TypeVar

import numpy as np
import scipy
from pydantic import Field

from flowseg.base import srgb
from flowseg.base.arrays import Bytes
from flowseg.drawing import rasters
from flowseg.drawing.numbers import numbered
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.toolkit import class_means, lab_of
from flowseg.toolkit.regions import centroids_of
from flowseg.values import Image, Labels, Objects, Picture
from flowseg.values.raster import Raster

R = TypeVar("R", bound=Raster)
_YELLOW, _BLUE = np.array([[255, 240, 0], [0, 70, 255]], np.uint8)


@node
def preview(
    image: Image,
    labels: Labels,
    classes: Labels | None = None,
    *,
    style: Annotated[
        Literal["mean", "distinct", "borders"],
        Field(description="Mean colours; contrasting ones; or mean colours and drawn borders."),
    ] = "mean",
) -> Picture:
    """The picture beside its classes. Rejected pixels are black and masked ones chequered.

    Objects are numbered, in contrasting colours: their own, or those of the `classes` in them.
    """
    image.require_same_size(labels)
    small = Labels(rasters.shrink(labels.ids), rasters.shrink(labels.valid))
    palette = None
    if style != "distinct" and not isinstance(labels, Objects):
        sample = Image(rasters.shrink(image.pixels), linear=image.linear)
        palette = srgb.from_lab(class_means(lab_of(sample), small)[1])
    panels = [image.thumbnail(), small.thumbnail(palette)]
    if classes is not None:
        image.require_same_size(classes)
        panels[1] = Labels(rasters.shrink(classes.ids)).masked(small.valid).thumbnail()
    if style == "borders" or isinstance(labels, Objects):
        panels[0] = np.where(rasters.outline(small.ids)[..., None], _YELLOW, panels[0])
    if isinstance(labels, Objects):
        panels = list(map(rasters.enlarged, panels))
        panels[1] = _with_numbers(panels[1], labels)
    return Picture.from_png(rasters.png(rasters.side_by_side(*panels)))


@node(reads_ids=True)
def paint_labels(labels: Labels) -> Picture:
    """The labels at full size in contrasting colours, the same in every picture. 0 is black."""
    return Picture.from_png(rasters.png(rasters.distinct_colours(labels.ids)))


@node(reads_ids=True)
def draw_borders(image: Image, labels: Labels) -> Picture:
    """The picture at full size, with the labels' borders in yellow, and objects' numbers.

    A border that would not show on its ground is blue.
    """
    image.require_same_size(labels)
    pixels = np.array(image.thumbnail(max(image.shape)))
    is_border = rasters.outline(labels.ids)
    if wider := max(image.shape) // 3000:
        is_border = scipy.ndimage.maximum_filter(is_border, wider + 1)
    red, green, blue = pixels[is_border].astype(np.int32).T
    is_yellowish = (np.minimum(red, green) > 170) & (blue < 140)
    pixels[is_border] = np.where(is_yellowish[:, None], _BLUE, _YELLOW)
    if isinstance(labels, Objects):
        pixels = _with_numbers(pixels, labels)
    return Picture.from_png(rasters.png(pixels))


def _with_numbers(pixels: Bytes, objects: Objects) -> Bytes:
    """The pixels may be of another size than the objects."""
    scale, counts = max(pixels.shape[:2]) / max(objects.shape), objects.counts()
    ids = np.flatnonzero(counts[1:]) + 1
    centres = centroids_of(objects)
    misplaced = ids[objects.ids[*np.rint(centres[ids]).astype(int).T] != ids]
    boxes = scipy.ndimage.find_objects(objects.ids) if len(misplaced) else []
    for label in misplaced:
        # The middle of a ring or a crescent may lie on another thing.
        box = boxes[label - 1]
        own = np.argwhere(objects.ids[box] == label) + np.array([span.start for span in box])
        centres[label] = own[np.square(own - centres[label]).sum(axis=1).argmin()]
    places, radii = (centres[ids] + 0.5) * scale, np.sqrt(counts[ids] / np.pi) * scale
    return numbered(pixels, zip(ids.tolist(), *places.T.tolist(), radii.tolist()))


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
