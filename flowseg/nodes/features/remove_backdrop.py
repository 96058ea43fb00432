from typing import Annotated

import numpy as np
import scipy
from pydantic import Field

from flowseg.base import threads
from flowseg.base.arrays import Floats, Mask
from flowseg.graph.node import node
from flowseg.graph.settings import Useful
from flowseg.nodes.features.backdrop_colour import backdrop_colours, pieces_touching, ring_at
from flowseg.nodes.features.scanner_edges import scanner_edges
from flowseg.nodes.features.shrink import shrink
from flowseg.toolkit import lab_of, settle_edges
from flowseg.toolkit.resizing import places
from flowseg.values import Image, Lab


@node(store=False)
def remove_backdrop(
    image: Image,
    *,
    tolerance: Annotated[
        float,
        Field(ge=0, description="From the backdrop's colour, in ΔE."),
        Useful(3, 40, log=True),
    ] = 12.0,
    shadows: Annotated[
        bool,
        Field(description="Follow the backdrop into soft shadows. Blurred objects may go too."),
    ] = True,
    largest: Annotated[bool, Field(description="Keep only the largest object.")] = False,
    trim: Annotated[
        int, Field(ge=0, le=1000, description="Pixels to take off objects' rims."), Useful(0, 10)
    ] = 0,
) -> Image:
    """Mask the backdrop: what has the border's colour and is connected to the border.

    That colour is followed through falling light and soft shadows, and a scanner's edges go too. A
    spot of it inside an object stays. Outlines are cut half-way between the colours on their sides.
    """
    lab, keep = lab_of(image), np.array(image.valid)
    colours = backdrop_colours(shrink(lab), tolerance, shadows)
    if colours is not None:
        squares = _squares_from(colours, lab)
        is_unlike = squares > tolerance * tolerance
        is_unlike &= ~scanner_edges(is_unlike)
        keep &= ~pieces_touching(keep & ~is_unlike, ring_at(lab.shape, 0))
        _peel_halo(keep, image.valid & ~keep, squares)
        keep = settle_edges(lab, keep.astype(np.int32)).astype(np.bool_)
    if trim:
        keep = np.asarray(scipy.ndimage.binary_erosion(keep, iterations=trim, border_value=1))
    if largest and keep.any():
        objects = scipy.ndimage.label(keep, np.ones((3, 3)))[0]
        keep = objects == np.bincount(objects[keep]).argmax()
    return image.masked(keep)


def _squares_from(small: Floats, lab: Lab) -> Floats:
    """Each valid pixel's squared ΔE from its place in a smaller picture. 0 where masked."""
    rows, columns = map(places, lab.shape, small.shape[1:])
    squares = np.empty(lab.shape, np.float32)

    def measure(start: int, stop: int) -> None:
        offsets = lab.data[:, start:stop] - small[:, rows[start:stop]].take(columns, axis=2)
        squares[start:stop] = np.einsum("cyx,cyx->yx", offsets, offsets) * lab.valid[start:stop]

    threads.over_rows(measure, lab.shape)
    return squares


def _peel_halo(keep: Mask, backdrop: Mask, squares: Floats) -> None:
    """JPEG smears colour past a sharp outline. Drop pixels under half-way to the next one in."""
    for turns in range(4):
        kept, outside, far = (np.rot90(each, turns) for each in (keep, backdrop, squares))
        rows, columns = np.nonzero(outside[:-2] & kept[1:-1])
        kept[rows + 1, columns] = 4 * far[rows + 1, columns] >= far[rows + 2, columns]
